//! `dx_k = (x_{k+1} - x_{k-2}) x_{k-1} - x_k + F`, around a ring.

use crate::draws::uniform;
use crate::flow::{Field, Flow};
use crate::settings::Settings;
use reslink_common::Stream;

pub(super) struct Lorenz96 {
    nodes: usize,
    forcing: f64,
}

impl Lorenz96 {
    pub fn new(settings: &Settings) -> Self {
        Self { nodes: settings.nodes, forcing: settings.forcing.unwrap_or_default() }
    }
}

impl Field for Lorenz96 {
    #[inline(always)]
    fn slope(&mut self, x: &[f64], slope: &mut [f64]) {
        let of = |near: &[f64]| (near[3] - near[0]) * near[1] - near[2] + self.forcing;
        slope[2..].iter_mut().zip(x.windows(4)).for_each(|(slope, near)| *slope = of(near));
        let last = self.nodes - 1;
        let seam = [x[last - 2], x[last - 1], x[last], x[0], x[1], x[2]];
        [last, 0, 1].into_iter().zip(seam.windows(4)).for_each(|(node, near)| slope[node] = of(near));
    }
}

impl Flow for Lorenz96 {
    fn initial(&self, stream: &mut Stream) -> Vec<f64> {
        uniform(self.nodes, -1.0..1.0, stream)
    }
}
