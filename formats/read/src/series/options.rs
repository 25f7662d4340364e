use crate::cell::number::Decimal;
use crate::error::Problem;
use crate::text::Separator;

/// What a series file cannot say for itself.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading the series", about = None, long_about = None)]
pub struct SeriesOptions {
    /// Use only these columns, in this order: names with commas between them, in which * stands for any text
    #[arg(long, value_name = "NAMES")]
    pub select: Vec<String>,
    /// Columns to read besides those, which may hold labels. Only an inference has them, and so the option is its own.
    #[arg(skip)]
    pub covariates: Vec<String>,
    /// The array or sheet to read, such as ts or 'WT_NoStim(5).deltaFOverF_bc'; inspect lists them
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
    /// Cut the rows into trials of this length
    #[arg(long, value_name = "ROWS")]
    pub trial_length: Option<std::num::NonZeroUsize>,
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

impl SeriesOptions {
    /// `arrays` may have an axis of trials, which a table cannot.
    pub(crate) fn check(&self, arrays: bool) -> Result<(), Problem> {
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
