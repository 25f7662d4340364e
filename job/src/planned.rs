use reslink_tasks::Plan;
use serde_json::Value;

/// A job that has been checked, and is ready to run.
pub struct Planned<T> {
    pub plan: Plan<T>,
    /// Jobs with the same digest have the same task results. File names and the truth play no part.
    pub digest: blake3::Hash,
    /// What the user should hear before the run.
    pub warnings: Vec<String>,
    /// The memory that it takes to put the result together and write it.
    pub result_bytes: u64,
}

impl<T: 'static> Planned<T> {
    pub(crate) fn map<U: 'static>(self, convert: fn(Box<T>) -> U) -> Planned<U> {
        let Self { plan, digest, warnings, result_bytes } = self;
        Planned { plan: plan.map(move |output| Ok(convert(output.into()))), digest, warnings, result_bytes }
    }
}

/// Of some data, and of what is to be done with them.
pub(crate) fn digest(data: &[u8; 32], mut settings: Value) -> blake3::Hash {
    drop_unset(&mut settings);
    blake3::keyed_hash(data, settings.to_string().as_bytes())
}

/// So that a job keeps its digest when a later version gains options.
fn drop_unset(settings: &mut Value) {
    if let Value::Object(fields) = settings {
        fields.values_mut().for_each(drop_unset);
        let unset = |value: &Value| {
            matches!(value, Value::Null | Value::Bool(false))
                || value.as_object().is_some_and(serde_json::Map::is_empty)
                || value.as_array().is_some_and(Vec::is_empty)
        };
        fields.retain(|_, value| !unset(value));
        fields.sort_keys();
    }
}
