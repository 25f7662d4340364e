//! The random draws that the systems share.

use crate::settings::Settings;
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::{Seed, Stream};
use std::ops::Range;

pub(crate) fn add_noise(values: &mut [f64], deviation: f64, stream: &mut Stream) {
    if deviation > 0.0 {
        values.iter_mut().for_each(|value| *value += deviation * normal(stream));
    }
}

pub(crate) fn normal(stream: &mut Stream) -> f64 {
    stream.sample(StandardNormal)
}

/// A factor for one node or sensor, since a condition affects no two alike.
pub(crate) fn gain(stream: &mut Stream) -> f64 {
    stream.random_range(0.5..1.5)
}

pub(crate) fn uniform(count: usize, range: Range<f64>, stream: &mut Stream) -> Vec<f64> {
    (0..count).map(|_| stream.random_range(range.clone())).collect()
}

/// `centre` times 1 + h for each node, with h uniform within the heterogeneity. All trials share them.
pub(crate) fn scattered(centre: f64, settings: &Settings) -> Vec<f64> {
    let draws = uniform(settings.nodes, -1.0..1.0, &mut Seed(settings.network_seed).stream("heterogeneity", &[]));
    draws.iter().map(|draw| centre * (1.0 + settings.heterogeneity.unwrap_or_default() * draw)).collect()
}
