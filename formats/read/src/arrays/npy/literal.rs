//! The Python literals that an npy header is written in.

/// Far more than any array's fields nest, and far less than the stack holds.
const DEEPEST: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Literal {
    Text(String),
    Count(usize),
    Flag(bool),
    Tuple(Vec<Self>),
    List(Vec<Self>),
    Dict(Vec<(Self, Self)>),
}

impl Literal {
    /// `None` unless `text` is one literal.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser(text);
        parser.literal(0).filter(|_| parser.0.trim_start().is_empty())
    }
}

/// The text that is left.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn literal(&mut self, depth: usize) -> Option<Literal> {
        let inner = |parser: &mut Self| parser.literal(depth + 1);
        if depth > DEEPEST {
            None
        } else if self.takes("(") {
            self.items(")", inner).map(Literal::Tuple)
        } else if self.takes("[") {
            self.items("]", inner).map(Literal::List)
        } else if self.takes("{") {
            let pair = |parser: &mut Self| Some((inner(parser).filter(|_| parser.takes(":"))?, inner(parser)?));
            self.items("}", pair).map(Literal::Dict)
        } else if self.takes("True") {
            Some(Literal::Flag(true))
        } else if self.takes("False") {
            Some(Literal::Flag(false))
        } else if self.takes("'") || self.takes("u'") {
            self.text('\'').map(Literal::Text)
        } else if self.takes("\"") {
            self.text('"').map(Literal::Text)
        } else {
            self.count().map(Literal::Count)
        }
    }

    fn items<T>(&mut self, closing: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(closing) {
            items.push(item(self)?);
            if !self.takes(",") {
                return self.takes(closing).then_some(items);
            }
        }
        Some(items)
    }

    fn count(&mut self) -> Option<usize> {
        let text = self.0.trim_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        // Python 2 marked its long integers.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        digits.parse().ok()
    }

    /// With the escapes that `repr` writes.
    fn text(&mut self, quote: char) -> Option<String> {
        let mut text = String::new();
        loop {
            text.push(match self.character()? {
                '\\' => match self.character()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'x' => self.code_point(2)?,
                    'u' => self.code_point(4)?,
                    'U' => self.code_point(8)?,
                    itself @ ('\\' | '\'' | '"') => itself,
                    _ => return None,
                },
                closing if closing == quote => return Some(text),
                other => other,
            });
        }
    }

    fn character(&mut self) -> Option<char> {
        let first = self.0.chars().next()?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn code_point(&mut self, digits: usize) -> Option<char> {
        let (code, rest) = self.0.split_at_checked(digits)?;
        self.0 = rest;
        char::from_u32(u32::from_str_radix(code, 16).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::Literal::{self, Count, Dict, Flag, List, Text, Tuple};

    #[test]
    fn literals_read_as_python_reads_them() {
        let parsed = Literal::parse(r#"{u'a\'\\\xb5\u200b': [(3L,), (), True], "it's": False, }  "#);
        let list = List(vec![Tuple(vec![Count(3)]), Tuple(vec![]), Flag(true)]);
        assert_eq!(parsed, Some(Dict(vec![(Text("a'\\µ\u{200b}".into()), list), (Text("it's".into()), Flag(false))])));
    }

    #[test]
    fn broken_literals_are_refused() {
        let deep = "(".repeat(100_000);
        for text in
            ["", "(1 2)", "(1,,)", "(-1,)", "[1)", "{'a' 1}", "'open", r"'\xb'", "() ()", &"9".repeat(30), &deep]
        {
            assert_eq!(Literal::parse(text), None, "{text}");
        }
    }
}
