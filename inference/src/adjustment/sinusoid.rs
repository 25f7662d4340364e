//! Least squares for one frequency in one segment.

use nalgebra::Complex;
use std::f64::consts::TAU;

/// The real part of `amplitude * exp(2 pi i frequency row)`.
pub(super) struct Sinusoid {
    frequency: f64,
    amplitude: Complex<f64>,
    /// The sum of squares that it explains.
    pub energy: f64,
}

impl Sinusoid {
    /// `frequency` is in cycles a row. Gaps are passed over.
    pub fn fit(values: &[f64], frequency: f64) -> Self {
        let (mut along, mut doubled, mut count) = (Complex::new(0.0, 0.0), Complex::new(0.0, 0.0), 0.0);
        for (value, phasor) in values.iter().zip(phasors(frequency)).filter(|(value, _)| !value.is_nan()) {
            (along, doubled, count) = (along + phasor * value, doubled + phasor * phasor, count + 1.0);
        }
        // At two rows a cycle the sine vanishes, and the ridge then gives it no weight.
        let count = count * (1.0 + 1e-9) + 1e-9;
        let amplitude = (along * count - doubled * along.conj()).conj() * (2.0 / (count * count - doubled.norm_sqr()));
        Self { frequency, amplitude, energy: (amplitude * along).re }
    }

    /// The sinusoid that prewhitening with this memory turns into this one.
    pub fn before_prewhitening(&self, memory: f64) -> Self {
        Self { amplitude: self.amplitude / (1.0 - turn(-self.frequency) * memory), ..*self }
    }

    pub fn subtract_from(&self, values: &mut [f64]) {
        for (value, phasor) in values.iter_mut().zip(phasors(self.frequency)) {
            *value -= (self.amplitude * phasor).re;
        }
    }
}

fn turn(share: f64) -> Complex<f64> {
    Complex::new((TAU * share).cos(), (TAU * share).sin())
}

fn phasors(frequency: f64) -> impl Iterator<Item = Complex<f64>> {
    let step = turn(frequency);
    std::iter::successors(Some(Complex::new(1.0, 0.0)), move |phasor| Some(phasor * step))
}
