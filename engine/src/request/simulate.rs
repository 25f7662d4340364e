use crate::error::{Error, ErrorKind, Result};
use crate::finished::Output;
use reslink_common::Network;
use reslink_read::NetworkOptions;
use reslink_simulation::{Options, Simulated, Simulator, System};
use reslink_write::{Kind, simulated_bundle};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The options of a simulation, and how to read its network file.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Simulate {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    reading: NetworkOptions,
}

impl Simulate {
    pub fn run(&self, system: System) -> Result<Simulated> {
        Ok(self.simulator(system)?.run()?)
    }

    /// Also writes the files, and returns their summary.
    pub fn store(&self, system: System, output: &Output) -> Result<(Simulated, Value)> {
        let simulator = self.simulator(system)?;
        let digest = blake3::hash(simulator.identity().as_bytes()).to_string();
        let inputs = Vec::from_iter(self.options.network_file().map(PathBuf::from));
        let folder = output.claim(Kind::Simulation, &[digest], &inputs)?;
        let simulated = simulator.run()?;
        let summary = folder.store(simulated_bundle(&simulated))?;
        Ok((simulated, summary))
    }

    fn simulator(&self, system: System) -> Result<Simulator> {
        let file = self.options.network_file().map(|name| network(Path::new(name), &self.reading)).transpose()?;
        Ok(Simulator::new(system, &self.options, file.as_ref())?)
    }
}

/// Reads the value of `--network` that is no kind of network.
pub(super) fn network(path: &Path, reading: &NetworkOptions) -> Result<Network> {
    if !path.exists() {
        let kinds = "random, barabasi-albert, ring or four-node";
        return Err(Error::new(ErrorKind::Input, format!("--network: {} is no file, nor {kinds}", path.display())));
    }
    Ok(reslink_read::network(path, &[], reading)?)
}
