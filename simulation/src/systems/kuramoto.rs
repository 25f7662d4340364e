//! `d phase_k = 2 (1 + h_k) + sum_l w[l][k] sin(phase_l - phase_k)`, seen as its sine and cosine.

use crate::coupling::Coupling;
use crate::draws::{scattered, uniform};
use crate::flow::{Field, Flow};
use crate::settings::Settings;
use reslink_common::Stream;
use std::f64::consts::TAU;

const FREQUENCY: f64 = 2.0;

pub(super) struct Kuramoto {
    links: Coupling,
    frequencies: Vec<f64>,
    waves: Vec<f64>,
    received: Vec<f64>,
}

impl Kuramoto {
    pub fn new(settings: &Settings, links: Coupling) -> Self {
        let (waves, received) = (vec![0.0; 2 * settings.nodes], vec![0.0; settings.nodes]);
        Self { links, frequencies: scattered(FREQUENCY, settings), waves, received }
    }
}

/// The C library's sine differs between CPUs, and workers must agree to the bit.
fn sines_and_cosines(phases: &[f64], waves: &mut [f64]) {
    for (k, &phase) in phases.iter().enumerate() {
        (waves[k], waves[phases.len() + k]) = libm::sincos(phase);
    }
}

impl Field for Kuramoto {
    fn slope(&mut self, phases: &[f64], slope: &mut [f64]) {
        // sin(a - b) = sin a cos b - cos a sin b, which takes one sine for each node and none for each link.
        sines_and_cosines(phases, &mut self.waves);
        let (sin, cos) = self.waves.split_at(phases.len());
        self.links.gather(sin, slope);
        self.links.gather(cos, &mut self.received);
        for k in 0..phases.len() {
            slope[k] = self.frequencies[k] + slope[k] * cos[k] - self.received[k] * sin[k];
        }
    }
}

impl Flow for Kuramoto {
    fn initial(&self, stream: &mut Stream) -> Vec<f64> {
        uniform(self.links.nodes(), 0.0..TAU, stream)
    }

    fn read(&self, phases: &[f64], variables: &mut [f64]) {
        sines_and_cosines(phases, variables);
    }
}
