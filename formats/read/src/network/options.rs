use crate::cell::number::Decimal;

pub(super) const DECIMAL_OPTION: &str = "--truth-decimal";

/// What a network's file cannot say for itself.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Reading the network", about = None, long_about = None)]
pub struct NetworkOptions {
    /// Keep only links of these types, such as chemical or electrical [default: all]
    #[arg(long, value_delimiter = ',', value_name = "TYPES")]
    pub truth_type: Vec<String>,
    /// The end of a link that a matrix's row, or the first column of a list without a header, stands for
    /// [default: source, but a matrix without names must say]
    #[arg(long, value_name = "END")]
    pub truth_rows: Option<End>,
    /// The number of the first node, where links give positions and not names [default: seen from the file]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1))]
    pub truth_base: Option<u8>,
    /// The array or sheet to read; inspect lists them
    #[arg(long, value_name = "NAME")]
    pub truth_variable: Option<String>,
    /// The array of names that belongs to it, or none [default: the one beside it that has the right length]
    #[arg(long, value_name = "NAME|none")]
    pub truth_names_from: Option<String>,
    /// What a table of bare numbers is [default: a matrix if it is square]
    #[arg(long, value_name = "FORM")]
    pub truth_form: Option<Form>,
    /// What the third column of a list without a header is [default: weight]
    #[arg(long, value_name = "COLUMN")]
    pub truth_third: Option<Third>,
    /// The decimal mark [default: seen from the file]
    #[arg(long, value_name = "DECIMAL")]
    pub truth_decimal: Option<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum End {
    Source,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    List,
    Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Third {
    Weight,
    Lag,
}
