use crate::cell::number::Decimal;
use crate::error::Problem;
use crate::text::Separator;
use reslink_common::Span;

/// What a series file cannot say for itself.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading the series", about = None, long_about = None)]
pub struct SeriesOptions {
    /// Use only these columns, in this order: names with commas between them, in which * stands for any text
    #[arg(long, value_name = "NAMES")]
    pub select: Vec<String>,
    /// Leave these columns out: names as for --select
    #[arg(long, value_name = "NAMES")]
    pub exclude: Vec<String>,
    /// The file is one of several, so it need not have every column that is named.
    #[arg(skip)]
    pub partial: bool,
    /// Columns to read besides those, which may hold labels. Only an inference has them, and so the option is its own.
    #[arg(skip)]
    pub covariates: Vec<String>,
    /// The array, series or sheet to read, such as ts or 'WT_NoStim(5).deltaFOverF_bc'; inspect lists them
    #[arg(long, value_name = "NAME")]
    pub variable: Option<String>,
    /// The array of names that belongs to it, or none [default: the one beside it that has the right length]
    #[arg(long, value_name = "NAME|none")]
    pub names_from: Option<String>,
    /// Time runs along the columns, and each row is a variable
    #[arg(long, conflicts_with = "axes")]
    pub transpose: bool,
    /// What an array's axes are, in order, without those of length 1: for example trial,variable,time
    #[arg(long, value_delimiter = ',', value_name = "AXES")]
    pub axes: Vec<Axis>,
    /// The column of times, or none [default: one named like time or index, or one that rises in equal steps]
    #[arg(long, value_name = "NAME|none")]
    pub time_column: Option<String>,
    /// The column that tells trials apart, or none [default: one named like trial]
    #[arg(long, value_name = "NAME|none")]
    pub trial_column: Option<String>,
    /// Cut the rows into trials of this length: rows, or a time such as 2s
    #[arg(long, value_name = "LENGTH", value_parser = positive)]
    pub trial_length: Option<Span>,
    /// The time between rows, such as 4ms, 1d or 250Hz [default: seen from the file]
    #[arg(long, value_name = "TIME", value_parser = positive)]
    pub interval: Option<Span>,
    /// A code for a missing value, such as -999 or M; none takes every number as it is [default: numbers that are plainly codes]
    #[arg(long, value_name = "VALUE|none", allow_negative_numbers = true)]
    pub missing: Vec<String>,
    /// The table is long, with a row for each time and variable: its three columns
    #[arg(long, value_delimiter = ',', value_name = "TIME,NAME,VALUE", conflicts_with_all = ["events", "bin"])]
    pub long: Vec<String>,
    /// The table lists events, such as spikes or alarms: its two columns
    #[arg(long, value_delimiter = ',', value_name = "TIME,NAME", requires = "bin")]
    pub events: Vec<String>,
    /// Count events, or the spikes in an NWB file, in rows of this width, such as 1ms
    #[arg(long, value_name = "TIME", value_parser = positive)]
    pub bin: Option<Span>,
    /// Whether the first row holds names [default: seen from the file]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// What stands between cells [default: seen from the file]
    #[arg(long)]
    pub separator: Option<Separator>,
    /// The decimal mark [default: seen from the file]
    #[arg(long)]
    pub decimal: Option<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Axis {
    Time,
    #[value(alias = "node", alias = "channel")]
    Variable,
    Trial,
}

fn positive(text: &str) -> Result<Span, String> {
    text.parse().and_then(|span: Span| if span.size > 0.0 { Ok(span) } else { Err("it must be more than 0".into()) })
}

impl SeriesOptions {
    /// The column of a long table or a list of events that holds the variables' names.
    pub(crate) fn name_column(&self) -> Option<&String> {
        self.long.get(1).or(self.events.get(1))
    }

    /// `arrays` may have an axis of trials, which a table cannot.
    pub(crate) fn check(&self, arrays: bool) -> Result<(), Problem> {
        for (option, given, wanted) in
            [("--long TIME,NAME,VALUE", &self.long, 3), ("--events TIME,NAME", &self.events, 2)]
        {
            if !given.is_empty() && given.len() != wanted {
                return Err(Problem::unsuitable(format!("{option} names {wanted} columns, not {}", given.len())));
            }
        }
        let times = |axis: Axis| self.axes.iter().filter(|&&named| named == axis).count();
        let fits = match (times(Axis::Time), times(Axis::Variable), times(Axis::Trial)) {
            (0, 0, 0) | (1, 1, 0) => true,
            (1, 0 | 1, 0 | 1) => arrays,
            _ => false,
        };
        let rule =
            if arrays { "time once, and variable and trial at most once" } else { "time and variable, for a table" };
        if fits { Ok(()) } else { Err(Problem::unsuitable(format!("--axes must name {rule}"))) }
    }

    pub(crate) fn time_along_columns(&self) -> bool {
        self.transpose || self.axes == [Axis::Variable, Axis::Time]
    }

    /// Whether the user has said which way time runs.
    pub(crate) fn oriented(&self) -> bool {
        self.transpose || !self.axes.is_empty()
    }
}
