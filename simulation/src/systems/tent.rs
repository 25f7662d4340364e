//! `x_k(t+1) = F(x_k) + sum_l w[l][k] (F(x_l) - F(x_k)) + noise`, with `F(x) = 1 - |2x - 1|`, reflected into [0, 1].

use crate::coupling::{Coupling, History};
use crate::draws::{add_noise, uniform};
use crate::dynamics::{Dynamics, add_force};
use crate::settings::Settings;
use reslink_common::Stream;

/// Doubling shifts one bit out of an `f64` at each step, so a map without any noise would reach 0 and stay there.
const LEAST_KICK: f64 = 1e-15;

pub(super) struct Tent {
    links: Coupling,
    kick: f64,
    x: Vec<f64>,
    folded: History,
}

impl Tent {
    pub fn new(settings: &Settings, links: Coupling, stream: &mut Stream) -> Self {
        let kick = settings.noise.unwrap_or_default().sqrt().max(LEAST_KICK);
        let folded = History::new(settings.nodes, links.depth);
        Self { links, kick, x: uniform(settings.nodes, 0.0..1.0, stream), folded }
    }
}

impl Dynamics for Tent {
    fn advance(&mut self, force: &[f64], stream: &mut Stream) {
        self.x.iter_mut().for_each(|x| *x = 1.0 - (2.0 * *x - 1.0).abs());
        self.folded.push(&self.x);
        let past = self.folded.past();
        self.links.gather(past, &mut self.x);
        self.x.iter_mut().zip(past).zip(&self.links.strength).for_each(|((x, own), sum)| *x += own * (1.0 - sum));
        add_force(&mut self.x, force, 1.0);
        add_noise(&mut self.x, self.kick, stream);
        self.x
            .iter_mut()
            .filter(|x| !(0.0..=1.0).contains(*x))
            .for_each(|x| *x = 1.0 - (x.rem_euclid(2.0) - 1.0).abs());
    }

    fn read(&self, variables: &mut [f64]) {
        variables.copy_from_slice(&self.x);
    }
}
