//! The choices that shape a result. A summary records them, and `python -m bench.ablation` shows what each is worth.

use serde::Serialize;
use serde_json::{Value, json};

/// Declares a module's `CONSTANTS`.
macro_rules! constants {
    ($($(#[$meaning:meta])* $name:ident: $kind:ty = $value:expr,)*) => {
        #[derive(serde::Serialize)]
        #[cfg_attr(feature = "ablation", derive(serde::Deserialize))]
        pub(super) struct Constants {
            $($(#[$meaning])* pub $name: $kind,)*
        }
        const CHOSEN: Constants = Constants { $($name: $value,)* };

        #[cfg(not(feature = "ablation"))]
        pub(super) static CONSTANTS: Constants = CHOSEN;
        #[cfg(feature = "ablation")]
        pub(super) static CONSTANTS: std::sync::LazyLock<Constants> =
            std::sync::LazyLock::new(|| crate::constants::changed(CHOSEN));

        /// Adds them to the `constants` in the `settings` of a summary.
        pub(crate) fn record_constants(settings: &mut serde_json::Value) {
            crate::constants::record::<Constants>(&CONSTANTS, settings);
        }
    };
}
pub(crate) use constants;

pub(crate) fn record<T: Serialize>(set: &T, settings: &mut Value) {
    if let Value::Object(set) = json!(set) {
        set.into_iter().for_each(|(name, value)| settings["constants"][name] = value);
    }
}

/// With the changes that `RESLINK_CONSTANTS` gives as a JSON object.
#[cfg(feature = "ablation")]
pub(crate) fn changed<T: Serialize + serde::de::DeserializeOwned>(chosen: T) -> T {
    let changes = std::env::var("RESLINK_CONSTANTS").unwrap_or("{}".into());
    let changes: serde_json::Map<_, _> = serde_json::from_str(&changes).expect("the changes are a JSON object");
    let mut all = json!(chosen);
    changes.into_iter().for_each(|(name, value)| all[name] = value);
    serde_json::from_value(all).expect("the changes have the constants' types")
}
