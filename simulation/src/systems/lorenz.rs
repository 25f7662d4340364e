//! ```text
//! dx_k = 10 (y_k - x_k) + input_k      dy_k = 28 (1 + h_k) x_k - y_k - x_k z_k      dz_k = x_k y_k - 8/3 z_k
//! ```
//! The input is `10 sum_l w[l][k] (y_l - y_k)`, or in the weighted form `sum_l w[l][k] y_l`.

use crate::coupling::Coupling;
use crate::draws::{scattered, uniform};
use crate::flow::{Field, Flow};
use crate::settings::Settings;
use crate::system::System;
use reslink_common::{Edge, Network, Stream};

const PRANDTL: f64 = 10.0;
const RAYLEIGH: f64 = 28.0;
const BETA: f64 = 8.0 / 3.0;

pub(crate) struct Lorenz {
    links: Coupling,
    /// What multiplies the weighted sum of the others' y, and each node's own y, in dx.
    gain: f64,
    own: Vec<f64>,
    rayleigh: Vec<f64>,
}

impl Lorenz {
    pub fn new(settings: &Settings, network: &Network) -> Self {
        let links = Coupling::new(network);
        let (gain, own) = match settings.system {
            System::LorenzWeighted => (1.0, vec![PRANDTL; settings.nodes]),
            _ => (PRANDTL, links.strength.iter().map(|strength| PRANDTL * (1.0 - strength)).collect()),
        };
        Self { links, gain, own, rayleigh: scattered(RAYLEIGH, settings) }
    }

    pub fn tangent(self, network: &Network) -> Tangent<'_> {
        Tangent { lorenz: self, edges: &network.edges }
    }
}

#[inline(always)]
fn thirds(values: &[f64], size: usize) -> [&[f64]; 3] {
    [0, 1, 2].map(|third| &values[third * size..][..size])
}

#[inline(always)]
fn thirds_mut(values: &mut [f64], size: usize) -> [&mut [f64]; 3] {
    let (first, rest) = values.split_at_mut(size);
    let (second, third) = rest.split_at_mut(size);
    [first, second, &mut third[..size]]
}

impl Field for Lorenz {
    #[inline(always)]
    fn slope(&mut self, state: &[f64], slope: &mut [f64]) {
        let nodes = self.own.len();
        let ([x, y, z], [dx, dy, dz]) = (thirds(state, nodes), thirds_mut(slope, nodes));
        self.links.gather(y, dx);
        for k in 0..nodes {
            dx[k] = self.gain * dx[k] + self.own[k] * y[k] - PRANDTL * x[k];
            dy[k] = x[k] * (self.rayleigh[k] - z[k]) - y[k];
            dz[k] = x[k] * y[k] - BETA * z[k];
        }
    }
}

impl Flow for Lorenz {
    fn initial(&self, stream: &mut Stream) -> Vec<f64> {
        [-1.0..1.0, -1.0..1.0, 20.0..25.0].map(|range| uniform(self.own.len(), range, stream)).concat()
    }
}

/// The network together with small displacements of it, laid out as [`crate::lyapunov::exponents`] needs.
pub(crate) struct Tangent<'a> {
    lorenz: Lorenz,
    edges: &'a [Edge],
}

impl Field for Tangent<'_> {
    #[inline(always)]
    fn slope(&mut self, state: &[f64], slope: &mut [f64]) {
        let nodes = self.lorenz.own.len();
        let size = 3 * nodes;
        self.lorenz.slope(state, slope);
        let Lorenz { gain, own, rayleigh, .. } = &self.lorenz;
        let [x, y, z] = thirds(state, nodes);
        let ([u, v, w], [du, dv, dw]) =
            (thirds(&state[size..], nodes * size), thirds_mut(&mut slope[size..], nodes * size));
        for k in 0..nodes {
            for i in k * size..(k + 1) * size {
                du[i] = own[k] * v[i] - PRANDTL * u[i];
                dv[i] = (rayleigh[k] - z[k]) * u[i] - v[i] - x[k] * w[i];
                dw[i] = y[k] * u[i] + x[k] * v[i] - BETA * w[i];
            }
        }
        for edge in self.edges {
            let (moved, weight) = (&v[edge.source * size..][..size], gain * edge.weight);
            du[edge.target * size..].iter_mut().zip(moved).for_each(|(du, v)| *du += weight * v);
        }
    }
}
