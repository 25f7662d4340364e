//! Settings given by name, as in a job file, a sweep or a Python call. They are turned into command-line arguments,
//! so that every interface has the same names, the same checks and the same messages.

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command};
use std::error::Error as _;
use toml::{Table, Value};

/// Options are named as the command line has them, such as `--lags`.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("there is no option {option}{}", .similar.iter().map(|name| format!("; did you mean {name}?")).collect::<String>())]
    Unknown { option: String, similar: Option<String> },
    #[error("{option} cannot be '{value}': {reason}")]
    Value { option: String, value: String, reason: String },
    #[error("{name} takes one value, and not a list. Write {name} = {spelling}")]
    List { name: String, spelling: String },
    #[error("{option} cannot be used with {other}")]
    Conflict { option: String, other: String },
    #[error("{0} must be given too")]
    Missing(String),
}

/// `fdr = 0.1` becomes `--fdr=0.1`. A list repeats its option, `true` sets a flag, and `_` may stand for `-`.
pub fn arguments(settings: &Table, command: &Command) -> Result<Vec<String>, Error> {
    let mut arguments = Vec::new();
    for (name, value) in settings {
        let (long, values) =
            (name.replace('_', "-"), value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let is_named = |arg: &&Arg| {
            arg.get_long().into_iter().chain(arg.get_all_aliases().into_iter().flatten()).any(|known| known == long)
        };
        let arg = command.get_arguments().find(is_named);
        if let Some(arg) = arg.filter(|arg| values.len() > 1 && !matches!(arg.get_action(), ArgAction::Append)) {
            return Err(Error::List { name: name.clone(), spelling: as_one_value(values, arg) });
        }
        let is_flag = arg.is_some_and(|arg| !arg.get_action().takes_values());
        arguments.extend(values.iter().filter_map(|value| match value {
            Value::Boolean(set) if is_flag => set.then(|| format!("--{long}")),
            value => Some(format!("--{long}={}", plain(value))),
        }));
    }
    Ok(arguments)
}

/// Parses `settings` as the options `A`.
pub fn parse<A: clap::Args>(settings: &Table) -> Result<A, Error> {
    let command = A::augment_args(Command::new("settings").no_binary_name(true).disable_help_flag(true));
    let arguments = arguments(settings, &command)?;
    Ok(command.try_get_matches_from(arguments).and_then(|matches| A::from_arg_matches(&matches))?)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// What a list was likely meant to say.
fn as_one_value(values: &[Value], arg: &Arg) -> String {
    let has = |mark| arg.get_value_names().into_iter().flatten().any(|name| name.contains(mark));
    match values {
        [first, .., last] if has("..") => format!("\"{}..{}\"", plain(first), plain(last)),
        _ if has(",") => format!("\"{}\"", values.iter().map(plain).collect::<Vec<_>>().join(",")),
        _ => values[0].to_string(),
    }
}

impl From<clap::Error> for Error {
    fn from(error: clap::Error) -> Self {
        let context = |kind| error.get(kind).map(ToString::to_string).filter(|text| !text.is_empty());
        // An option comes with the name of its value, as in `--lags <A..B>`.
        let named = |kind| context(kind).map(|text| text.split([' ', '=']).next().unwrap_or_default().to_owned());
        let option = named(ContextKind::InvalidArg).unwrap_or_default();
        match error.kind() {
            ErrorKind::UnknownArgument => Self::Unknown { option, similar: named(ContextKind::SuggestedArg) },
            ErrorKind::ArgumentConflict => {
                Self::Conflict { option, other: named(ContextKind::PriorArg).unwrap_or_default() }
            }
            ErrorKind::MissingRequiredArgument => Self::Missing(option),
            kind => {
                let choices = context(ContextKind::ValidValue).map(|choices| format!("expected one of {choices}"));
                let reason = error.source().map(ToString::to_string).or(choices).unwrap_or_else(|| match kind {
                    ErrorKind::TooManyValues => "expected true or false".to_owned(),
                    _ => "expected a value".to_owned(),
                });
                Self::Value { option, value: context(ContextKind::InvalidValue).unwrap_or_default(), reason }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use reslink_inference::{AskedLags, Lags, Options};

    #[test]
    fn settings_parse_as_the_command_line_does() {
        let options: Options = parse(&toml::toml! { lags = "2..4" fdr = 0.1 seed = 7 }).unwrap();
        assert_eq!((options.lags, options.fdr), (Some(AskedLags::Rows(Lags::Range { first: 2, last: 4 })), Some(0.1)));
        let options: Options = parse(&toml::toml! { standardise = false }).unwrap();
        assert_eq!(options.methods.jacobian.standardise, Some(false));
    }

    #[test]
    fn each_mistake_is_named() {
        let cases = [
            ("surogates = 9", "there is no option --surogates; did you mean --surrogates?"),
            ("lags = [1, 5]", "lags takes one value, and not a list. Write lags = \"1..5\""),
            ("fdr = [0.1, 0.2]", "fdr takes one value, and not a list. Write fdr = 0.1"),
            ("seed = 'x'", "--seed cannot be 'x': invalid digit found in string"),
            ("entries = 'odd'", "--entries cannot be 'odd': expected one of signed, positive"),
            ("bits = 3", "--bits cannot be '3': expected true or false"),
            ("conditional = true\nmultivariate = true", "--conditional cannot be used with --multivariate"),
            ("max_parents = 2", "--multivariate must be given too"),
        ];
        for (settings, message) in cases {
            assert_eq!(parse::<Options>(&settings.parse().unwrap()).unwrap_err().to_string(), message);
        }
    }
}
