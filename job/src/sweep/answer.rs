use reslink_common::Group;
use reslink_inference::Link;

/// What a method made of one recording.
pub(super) struct Answer {
    pub nodes: Vec<Group>,
    pub links: Vec<Link>,
    /// Whether the links' strengths are estimates of the true weights, in their units.
    pub weighs: bool,
    /// Whether p-values were asked for.
    pub tests: bool,
    pub warnings: Vec<String>,
}
