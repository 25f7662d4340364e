use super::infer::{Infer, Recording};
use super::sweep::Sweep;
use super::weights::Weights;
use crate::error::{Error, ErrorKind, Result};
use crate::prepared::Prepared;
use reslink_inference::{Options, weights};
use reslink_job::sweep::Variant;
use reslink_tasks::Observer;
use std::num::NonZeroUsize;

/// A job of any kind: an inference, a sweep if the one file named is TOML, or weights.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct AnyJob {
    #[command(flatten)]
    infer: Infer,
    #[command(flatten)]
    variant: Variant,
    /// Estimate a Boolean network's weights, as the command weights does
    #[arg(long, help_heading = "Model")]
    weights: bool,
    #[command(flatten)]
    model: weights::Options,
}

impl AnyJob {
    pub fn prepare(&self, threads: Option<NonZeroUsize>, observer: &dyn Observer) -> Result<Prepared> {
        let Self { infer, variant, weights, model } = self;
        let for_infer = infer.options != Options::default()
            || infer.asked != Default::default()
            || infer.groups.is_some()
            || infer.forbid.is_some()
            || !infer.covariates.is_empty()
            || infer.truth.truth.is_some();
        let for_sweep = variant.quick || variant.repeats.is_some() || !variant.study.is_empty();
        let misplaced = |message| Err(Error::new(ErrorKind::Option, message));
        match infer.files() {
            _ if !weights && *model != weights::Options::default() => {
                misplaced("--epsilon and --layers need --weights")
            }
            [file] if file.extension().is_some_and(|extension| extension == "toml") => match for_infer || *weights {
                true => misplaced("a sweep takes the options of infer from its file, not from the command line"),
                false => Sweep { file: file.clone(), variant: variant.clone() }.prepare(observer),
            },
            _ if for_sweep => misplaced("--quick, --repeats and --study need a sweep file, whose name ends in .toml"),
            [_, ..] if *weights && for_infer => misplaced("--weights takes none of the options of an analysis"),
            files @ [_, ..] if *weights => {
                let (series_reading, network_reading) = (infer.reading.clone(), infer.truth.reading.clone());
                Weights { series: files.to_vec(), exact: None, options: model.clone(), series_reading, network_reading }
                    .prepare(threads, observer)
            }
            _ => infer.prepare(Recording::default(), threads, observer),
        }
    }
}
