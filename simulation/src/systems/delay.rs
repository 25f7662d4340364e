//! Optoelectronic oscillators: light is modulated by x, filtered into y, and fed back after a delay.
//! ```text
//! x_k(t) = y_k(t-d) + sum_l w[l][k] (y_l(t-d[l][k]) - y_k(t-d)) + sqrt(2 noise) N(0,1)
//! y_k(t) = -a1 y_k(t-1) - a2 y_k(t-2) - 3.8 b0 (g(x_k(t)) - g(x_k(t-2)))        g(x) = cos^2(x + pi/4)
//! ```

use crate::coupling::{Coupling, History};
use crate::draws::{add_noise, uniform};
use crate::dynamics::{Dynamics, add_force};
use crate::settings::Settings;
use reslink_common::Stream;
use std::f64::consts::PI;

const FEEDBACK: f64 = 3.8;
const PASS_BAND_HERTZ: [f64; 2] = [100.0, 2500.0];
const SAMPLING_HERTZ: f64 = 24_000.0;
/// Round trips that each oscillator makes alone, so that it is chaotic by the time that the links open.
const LOOPS_ALONE: usize = 50;

pub(super) struct Delay {
    links: Coupling,
    loop_delay: usize,
    kick: f64,
    filter: [f64; 3],
    x: Vec<f64>,
    y: History,
    light: History,
    next: Vec<f64>,
}

/// b0, a1 and a2 of the first-order Butterworth band-pass, by the bilinear transform.
fn band_pass() -> [f64; 3] {
    let [low, high] = PASS_BAND_HERTZ.map(|hertz| libm::tan(PI * hertz / SAMPLING_HERTZ));
    let (width, centre) = (high - low, high * low);
    [width, 2.0 * (centre - 1.0), 1.0 - width + centre].map(|term| term / (1.0 + width + centre))
}

impl Delay {
    pub fn new(settings: &Settings, links: Coupling, stream: &mut Stream) -> Self {
        let (nodes, loop_delay) = (settings.nodes, settings.loop_delay.unwrap_or(1));
        let depth = links.depth.max(loop_delay).max(2);
        let mut y = History::new(nodes, depth);
        (0..depth).for_each(|_| y.push(&uniform(nodes, -1.0..1.0, stream)));
        let kick = (2.0 * settings.noise.unwrap_or_default()).sqrt();
        let (x, light, next) = (vec![0.0; nodes], History::new(nodes, 3), vec![0.0; nodes]);
        let mut delay = Self { links, loop_delay, kick, filter: band_pass(), x, y, light, next };
        (0..LOOPS_ALONE * depth).for_each(|_| delay.step(false, &[], stream));
        delay
    }

    fn step(&mut self, linked: bool, force: &[f64], stream: &mut Stream) {
        let (nodes, y) = (self.x.len(), self.y.past());
        let own = &y[(self.loop_delay - 1) * nodes..][..nodes];
        if linked {
            self.links.gather(y, &mut self.x);
            self.x.iter_mut().zip(own).zip(&self.links.strength).for_each(|((x, own), sum)| *x += own * (1.0 - sum));
        } else {
            self.x.copy_from_slice(own);
        }
        add_force(&mut self.x, force, 1.0);
        add_noise(&mut self.x, self.kick, stream);
        self.next.iter_mut().zip(&self.x).for_each(|(light, x)| *light = 0.5 - 0.5 * libm::sin(2.0 * x));
        self.light.push(&self.next);
        let ([b0, a1, a2], light) = (self.filter, self.light.past());
        for (k, next) in self.next.iter_mut().enumerate() {
            *next = -a1 * y[k] - a2 * y[nodes + k] - FEEDBACK * b0 * (light[k] - light[2 * nodes + k]);
        }
        self.y.push(&self.next);
    }
}

impl Dynamics for Delay {
    fn advance(&mut self, force: &[f64], stream: &mut Stream) {
        self.step(true, force, stream);
    }

    fn read(&self, variables: &mut [f64]) {
        variables.copy_from_slice(&self.x);
    }
}
