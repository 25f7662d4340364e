//! The methods. To add one, write a module with its `Options` and a function `prepare`, and give it a line at the end of
//! this file.

pub mod granger;
pub mod jacobian;
pub mod reservoir;
pub mod te;

use crate::{Error, Lags, Prepared, Result, Study};
use serde::{Deserialize, Serialize};

macro_rules! register {
    ($($(#[$doc:meta])* $method:ident in $module:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
        #[serde(rename_all = "kebab-case")]
        pub enum MethodName {
            $($(#[$doc])* $method,)+
        }

        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
        #[serde(default)]
        #[group(skip)]
        pub struct MethodOptions {
            $(#[command(flatten)] pub $module: $module::Options,)+
        }

        impl MethodOptions {
            /// The methods for which some option was given, each with the first such option.
            pub fn addressed(&self) -> Vec<(MethodName, String)> {
                let given = [$((MethodName::$method, first_given(&self.$module)),)+];
                given.into_iter().filter_map(|(name, option)| Some((name, option?))).collect()
            }

            pub(crate) fn prepare(&self, name: MethodName, study: &mut Study) -> Result<Prepared> {
                if name != MethodName::Reservoir && matches!(study.lags, Some(Lags::Range { first: 0, .. })) {
                    return Err(Error::setting("lags", format!("{name} finds no links at lag 0; the default method does")));
                }
                match name {
                    $(MethodName::$method => $module::prepare(study, &self.$module),)+
                }
            }
        }
    };
}

impl MethodOptions {
    /// The method to run. An option of any other would be ignored, so it is refused.
    pub(crate) fn choose(&self, named: Option<MethodName>) -> Result<MethodName> {
        let addressed = self.addressed();
        let chosen = named.or(addressed.first().map(|first| first.0)).unwrap_or(MethodName::Reservoir);
        match addressed.into_iter().find(|(other, _)| *other != chosen) {
            Some((other, option)) => {
                Err(Error::setting("method", format!("{option} belongs to {other}, but {chosen} runs")))
            }
            None => Ok(chosen),
        }
    }
}

fn first_given<Options: Serialize + Default + PartialEq>(options: &Options) -> Option<String> {
    if *options == Options::default() {
        return None;
    }
    let (given, unset) = (serde_json::json!(options), serde_json::json!(Options::default()));
    // JSON cannot tell NaN from no value, and then there is no name.
    let name = given.as_object()?.iter().find(|&(name, value)| unset[name] != *value);
    Some(name.map_or("an option".to_owned(), |(name, _)| format!("--{}", name.replace('_', "-"))))
}

crate::display_as_option_value!(MethodName);

register! {
    /// Small reservoirs for each target, with conditional tests. Needs no tuning
    Reservoir in reservoir,
    /// The Jacobian of one reservoir on all variables (Banerjee and others)
    Jacobian in jacobian,
    /// Linear Granger causality
    Granger in granger,
    /// Transfer entropy
    Te in te,
}
