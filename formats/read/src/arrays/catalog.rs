//! The arrays of a file by name, and which of them belong together.

use super::array::Array;
use super::node::{Leaf, Node};
use crate::error::{Problem, quote};
use crate::table::key;
use reslink_common::list_names;

pub(crate) struct Catalog(pub Vec<Entry>);

pub(crate) struct Entry {
    /// As MATLAB or h5py would write it: `worms(5).traces`, `data.trial{2}`, `run/signal`.
    pub name: String,
    path: Path,
    pub leaf: Leaf,
}

/// A name's fields apart from its indices. `s(5).x` and `s.x{5}` are two ways to store the same thing.
#[derive(Clone, Default, PartialEq)]
struct Path {
    fields: Vec<String>,
    indices: Vec<String>,
}

impl Path {
    fn parse(name: &str) -> Self {
        let parts = name.split(['.', '/', '(', ')', '{', '}']).filter(|part| !part.is_empty()).map(str::to_owned);
        let (indices, fields) = parts.partition(|part| part == ":" || part.bytes().all(|byte| byte.is_ascii_digit()));
        Self { fields, indices }
    }

    /// Whether `self`, as the user wrote it, means `full`. Outer fields may be left out, and `:` is any index.
    fn means(&self, full: &Self) -> bool {
        let same = |(wanted, index): (&String, &String)| wanted == ":" || wanted == index;
        let indexed = self.indices.len() == full.indices.len() && self.indices.iter().zip(&full.indices).all(same);
        full.fields.ends_with(&self.fields) && (indexed || self.indices.is_empty())
    }

    fn parent(&self) -> &[String] {
        &self.fields[..self.fields.len().saturating_sub(1)]
    }
}

impl Entry {
    pub fn array(&self) -> Option<&Array> {
        if let Leaf::Numbers(array) = &self.leaf { Some(array) } else { None }
    }

    pub fn texts(&self) -> Option<&[String]> {
        if let Leaf::Texts(texts) = &self.leaf { Some(texts) } else { None }
    }

    /// The name without its last part, and with the mark before that.
    pub fn prefix(&self) -> &str {
        &self.name[..self.name.rfind(['/', '.']).map_or(0, |mark| mark + 1)]
    }

    /// The last part of the name.
    pub fn field(&self) -> &str {
        self.path.fields.last().unwrap_or(&self.name)
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        self.path.parent() == other.path.parent() && self.path.indices == other.path.indices
    }

    pub fn description(&self) -> String {
        match &self.leaf {
            Leaf::Numbers(array) if array.count() == 0 => "empty".into(),
            Leaf::Numbers(array) if array.count() == 1 => {
                array.number().map_or("a number".into(), |one| one.to_string())
            }
            Leaf::Numbers(array) => {
                format!("{} numbers", Vec::from_iter(array.shape.iter().map(usize::to_string)).join(" x "))
            }
            Leaf::Texts(texts) if texts.len() <= 1 => quote(texts.first().map_or("", String::as_str)),
            Leaf::Texts(texts) => format!("{} names, from {}", texts.len(), quote(&texts[0])),
            Leaf::Unreadable(what) => format!("unreadable: {what}"),
        }
    }
}

impl Catalog {
    /// `joint` stands between a struct and its field.
    pub fn new(variables: Vec<(String, Node)>, joint: char) -> Self {
        let mut catalog = Self(Vec::new());
        variables.into_iter().for_each(|(name, node)| catalog.add(name, node, joint));
        catalog
    }

    fn add(&mut self, name: String, node: Node, joint: char) {
        match node {
            Node::Leaf(leaf) => self.0.push(Entry { path: Path::parse(&name), name, leaf }),
            Node::Fields(fields) => {
                fields.into_iter().for_each(|(field, node)| self.add(format!("{name}{joint}{field}"), node, joint))
            }
            Node::Records(mut records) if records.len() == 1 => self.add(name, records.remove(0), joint),
            Node::Records(records) => {
                (1..).zip(records).for_each(|(at, node)| self.add(format!("{name}({at})"), node, joint))
            }
            Node::Cells(cells) => match names_in(&cells) {
                Some(names) => self.add(name, Node::texts(names), joint),
                None => (1..).zip(cells).for_each(|(at, node)| self.add(format!("{name}{{{at}}}"), node, joint)),
            },
        }
    }

    /// By its whole name.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.name == name)
    }

    pub fn array(&self, name: &str) -> Option<&Array> {
        self.get(name)?.array()
    }

    /// The entries that `name` means. There are several only if it has a `:` for an index.
    pub fn find(&self, name: &str, option: &str) -> Result<Vec<&Entry>, Problem> {
        if let Some(entry) = self.get(name) {
            return Ok(vec![entry]);
        }
        let wanted = Path::parse(name);
        let found: Vec<&Entry> = self.0.iter().filter(|entry| wanted.means(&entry.path)).collect();
        match found.len() {
            0 => Err(self.lacks(&format!("no variable named {}", quote(name)))),
            2.. if !wanted.indices.iter().any(|index| index == ":") => Err(several(&found, option)),
            _ => Ok(found),
        }
    }

    /// The error for a file that has `what`, such as no series.
    pub fn lacks(&self, what: &str) -> Problem {
        Problem::Absent(format!("there is {what}; the variables are {}", listed(self.0.iter())))
    }

    /// The list of names that goes with `entry`: the chosen one, or one nearby that has one of these lengths.
    pub fn names_for(
        &self,
        entry: &Entry,
        lengths: &[usize],
        chosen: Option<&str>,
        option: &str,
    ) -> Result<Option<(&str, &[String])>, Problem> {
        const NAME_WORDS: [&str; 6] = ["name", "label", "id", "chan", "neuron", "items"];
        let texts = self.0.iter().filter_map(|list| match &list.leaf {
            Leaf::Texts(texts) if lengths.contains(&texts.len()) && texts.iter().any(|text| !text.is_empty()) => {
                Some((list, &texts[..]))
            }
            _ => None,
        });
        let mut lists: Vec<(&Entry, &[String])> = match chosen {
            Some("none") => return Ok(None),
            Some(name) => texts.filter(|(list, _)| list.name == name || Path::parse(name).means(&list.path)).collect(),
            None => {
                let above = |list: &Entry| {
                    entry.path.fields.starts_with(list.path.parent())
                        && entry.path.indices.starts_with(&list.path.indices)
                };
                texts.filter(|(list, _)| above(list)).collect()
            }
        };
        let fitness =
            |list: &Entry| (list.is_beside(entry), NAME_WORDS.iter().any(|word| key(list.field()).contains(word)));
        let best = lists.iter().map(|(list, _)| fitness(list)).max();
        lists.retain(|(list, _)| Some(fitness(list)) == best);
        match (&lists[..], chosen) {
            ([], Some(name)) => Err(self.lacks(&format!("no list of names {} that fits {}", quote(name), entry.name))),
            ([], None) => Ok(None),
            ([(list, names), rest @ ..], _) if rest.iter().all(|(_, other)| other == names) => {
                Ok(Some((&list.name, names)))
            }
            _ => Err(several(&Vec::from_iter(lists.iter().map(|(list, _)| *list)), option)),
        }
    }

    /// The only one of `candidates`. `what` is wanted of it, and `option` would pick one.
    pub fn only<'a>(&self, candidates: &[&'a Entry], what: &str, option: &str) -> Result<&'a Entry, Problem> {
        match candidates {
            [] => Err(self.lacks(&format!("no {what}"))),
            [entry] => Ok(entry),
            _ => Err(several(candidates, option)),
        }
    }
}

fn several(entries: &[&Entry], option: &str) -> Problem {
    let doubt = format!("several variables could be meant: {}", listed(entries.iter().copied()));
    Problem::ambiguous(doubt, format!("pick one, as with {option} '{}'", entries[0].name))
}

fn listed<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    let listed = Vec::from_iter(entries.map(|entry| format!("{} ({})", entry.name, entry.description())));
    if listed.is_empty() { "none".into() } else { list_names(&listed) }
}

/// A cell array as a list of names. An unidentified neuron has an empty cell or a number, and one with several
/// possible identities has a cell array of its own.
fn names_in(cells: &[Node]) -> Option<Vec<String>> {
    const MOST_IDENTITIES: usize = 4;
    fn text(node: &Node) -> Option<String> {
        match node {
            Node::Leaf(Leaf::Texts(texts)) if texts.len() <= 1 => Some(texts.concat()),
            Node::Leaf(Leaf::Numbers(array)) if array.count() <= 1 => {
                Some(array.values().ok()?.iter().filter(|number| number.is_finite()).map(f64::to_string).collect())
            }
            _ => None,
        }
    }
    let name = |node: &Node| match node {
        Node::Cells(identities) if identities.len() <= MOST_IDENTITIES => {
            let identities: Vec<String> = identities.iter().map(text).collect::<Option<_>>()?;
            Some(Vec::from_iter(identities.into_iter().filter(|name| !name.is_empty())).join("/"))
        }
        _ => text(node),
    };
    let several = |node: &&Node| matches!(node, Node::Cells(inner) if inner.len() > 1);
    let numbers_only = cells.iter().all(|node| matches!(node, Node::Leaf(Leaf::Numbers(_))));
    // Short lists of names, one for each recording, are not one list of doubtful names.
    if numbers_only || cells.iter().filter(several).count() == cells.len() {
        return None;
    }
    cells.iter().map(name).collect()
}
