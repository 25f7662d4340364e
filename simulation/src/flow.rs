//! Systems in continuous time: the classical Runge-Kutta step, with forces and noise added after it.

use crate::draws::add_noise;
use crate::dynamics::{Dynamics, add_force};
use crate::settings::Settings;
use reslink_common::Stream;
use reslink_numerics::with_simd;

/// A differential equation.
pub(crate) trait Field {
    fn slope(&mut self, state: &[f64], slope: &mut [f64]);
}

/// A differential equation that can be recorded. Its state holds one variable of all nodes, then the next.
pub(crate) trait Flow: Field {
    fn initial(&self, stream: &mut Stream) -> Vec<f64>;

    /// The part of the state that noise drives. Forces act on its first variable.
    fn driven<'a>(&self, state: &'a mut [f64]) -> &'a mut [f64] {
        state
    }

    fn read(&self, state: &[f64], variables: &mut [f64]) {
        variables.copy_from_slice(state);
    }
}

pub(crate) struct RungeKutta {
    pub state: Vec<f64>,
    step: f64,
    probe: Vec<f64>,
    slope: Vec<f64>,
    next: Vec<f64>,
}

impl RungeKutta {
    pub fn new(state: Vec<f64>, step: f64) -> Self {
        Self { probe: state.clone(), slope: state.clone(), next: state.clone(), state, step }
    }

    pub fn advance(&mut self, field: &mut impl Field) {
        let Self { state, step, probe, slope, next } = self;
        with_simd(
            #[inline(always)]
            || {
                probe.copy_from_slice(state);
                next.copy_from_slice(state);
                for (weight, reach) in [(1.0 / 6.0, 0.5), (1.0 / 3.0, 0.5), (1.0 / 3.0, 1.0), (1.0 / 6.0, 0.0)] {
                    field.slope(probe, slope);
                    let (weight, reach) = (weight * *step, reach * *step);
                    for (((next, probe), state), slope) in next.iter_mut().zip(&mut *probe).zip(&*state).zip(&*slope) {
                        *next += weight * slope;
                        *probe = state + reach * slope;
                    }
                }
            },
        );
        std::mem::swap(state, next);
    }
}

pub(crate) struct Integrated<F> {
    flow: F,
    integrator: RungeKutta,
    kick: f64,
}

impl<F: Flow> Integrated<F> {
    pub fn new(flow: F, settings: &Settings, stream: &mut Stream) -> Self {
        let kick = (2.0 * settings.noise.unwrap_or_default() * settings.step).sqrt();
        Self { integrator: RungeKutta::new(flow.initial(stream), settings.step), flow, kick }
    }
}

impl<F: Flow> Dynamics for Integrated<F> {
    fn advance(&mut self, force: &[f64], stream: &mut Stream) {
        self.integrator.advance(&mut self.flow);
        let driven = self.flow.driven(&mut self.integrator.state);
        add_force(driven, force, self.integrator.step);
        add_noise(driven, self.kick, stream);
    }

    fn read(&self, variables: &mut [f64]) {
        self.flow.read(&self.integrator.state, variables);
    }
}
