//! `Pr[x_k(t) = 1] = epsilon (1 + sum_l w[l][k] x_l(t - d[l][k]))` (Goodman and Porfiri, 2020).

use crate::coupling::{Coupling, History};
use crate::dynamics::Dynamics;
use crate::settings::Settings;
use rand::RngExt;
use reslink_common::Stream;

pub(super) struct Boolean {
    links: Coupling,
    epsilon: f64,
    x: History,
    next: Vec<f64>,
}

impl Boolean {
    pub fn new(settings: &Settings, links: Coupling) -> Self {
        let (x, next) = (History::new(settings.nodes, links.depth), vec![0.0; settings.nodes]);
        Self { links, epsilon: settings.epsilon.unwrap_or_default(), x, next }
    }
}

impl Dynamics for Boolean {
    fn advance(&mut self, _force: &[f64], stream: &mut Stream) {
        // A node whose probability was impossible stays undefined, which the recorder reports.
        self.links.gather(self.x.past(), &mut self.next);
        for (next, last) in self.next.iter_mut().zip(self.x.past()) {
            let chance = self.epsilon * (1.0 + *next);
            let possible = (0.0..=1.0).contains(&chance) && !last.is_nan();
            *next = if possible { f64::from(stream.random::<f64>() < chance) } else { f64::NAN };
        }
        self.x.push(&self.next);
    }

    fn read(&self, variables: &mut [f64]) {
        variables.copy_from_slice(&self.next);
    }
}
