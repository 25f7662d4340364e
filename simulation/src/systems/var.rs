//! `x_k(t) = memory x_k(t-1) + sum_l w[l][k] x_l(t - d[l][k]) + size(t) (own noise + shared noise)`.

use crate::coupling::{Coupling, History};
use crate::draws::add_noise;
use crate::dynamics::{Dynamics, add_force};
use crate::settings::Settings;
use rand::RngExt;
use rand_distr::StandardNormal;
use reslink_common::Stream;

/// How much of its last value the drift of the noise's size keeps, so that it forgets in about 50 steps.
const PERSISTENCE: f64 = 0.98;

pub(super) struct Var {
    links: Coupling,
    memory: f64,
    own_kick: f64,
    shared_kick: f64,
    volatility: f64,
    /// Of variance 1.
    drift: f64,
    x: History,
    next: Vec<f64>,
}

impl Var {
    pub fn new(settings: &Settings, links: Coupling, stream: &mut Stream) -> Self {
        let (noise, shared) = (settings.noise.unwrap_or_default(), settings.shared_noise.unwrap_or_default());
        Self {
            memory: settings.memory.unwrap_or_default(),
            own_kick: (noise * (1.0 - shared)).sqrt(),
            shared_kick: (noise * shared).sqrt(),
            volatility: settings.volatility.unwrap_or_default(),
            drift: stream.sample(StandardNormal),
            x: History::new(settings.nodes, links.depth),
            next: vec![0.0; settings.nodes],
            links,
        }
    }
}

impl Dynamics for Var {
    fn advance(&mut self, force: &[f64], stream: &mut Stream) {
        let [push, shared]: [f64; 2] = [(); 2].map(|()| stream.sample(StandardNormal));
        self.drift = PERSISTENCE * self.drift + (1.0 - PERSISTENCE * PERSISTENCE).sqrt() * push;
        // The second term keeps the mean of the squared size at 1.
        let size = libm::exp(self.volatility * (self.drift - self.volatility));
        self.links.gather(self.x.past(), &mut self.next);
        for (next, last) in self.next.iter_mut().zip(self.x.past()) {
            *next += self.memory * last + size * self.shared_kick * shared;
        }
        add_force(&mut self.next, force, 1.0);
        add_noise(&mut self.next, size * self.own_kick, stream);
        self.x.push(&self.next);
    }

    fn read(&self, variables: &mut [f64]) {
        variables.copy_from_slice(&self.next);
    }
}
