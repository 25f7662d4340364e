use super::error::Error;
use super::file::{self, Variant};
use super::outcome::Swept;
use super::plan::Runs;
use crate::planned::{Planned, digest};
use reslink_common::Network;
use reslink_tasks::{Fault, Plan};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A sweep file, with the networks that it names, since workers share no file system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepJob {
    /// The settings stay TOML, so that a sweep keeps its digest when a later version gains options.
    settings: String,
    networks: BTreeMap<String, Network>,
}

impl SweepJob {
    /// `read` is asked once for each network file that the sweep names.
    pub fn new<E: From<Error>>(
        file: toml::Table,
        variant: &Variant,
        mut read: impl FnMut(&str) -> Result<Network, E>,
    ) -> Result<Self, E> {
        let settings = file::resolve(file, variant)?.to_string();
        let mut networks = BTreeMap::new();
        for case in file::studies(&settings)?.iter().flat_map(|study| &study.cases) {
            if let Some(name) = case.options.network_file().filter(|&name| !networks.contains_key(name)) {
                networks.insert(name.to_owned(), read(name)?);
            }
        }
        Ok(Self { settings, networks })
    }

    pub(crate) fn plan(&self) -> Result<Planned<Swept>, Fault> {
        let runs = Runs::new(self.settings.clone(), self.networks.clone())?;
        let (digest, warnings) = (digest(&[0; 32], serde_json::json!(self)), runs.warnings.clone());
        Ok(Planned { plan: Plan::new(runs), digest, warnings, result_bytes: 0 })
    }
}
