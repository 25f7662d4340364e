//! Spectral lines, such as those of seasons and mains hum.
//!
//! A cycle that is imposed from outside keeps its phase, so the spectrum is flat once a sinusoid is subtracted. The
//! phase of a system's own oscillation wanders, which leaves skirts on both sides of its peak.

use super::constants::CONSTANTS;
use super::sinusoid::Sinusoid;
use super::trace::{Trace, autocorrelation, is_significant, mean, prewhitened, quantile};
use crate::linear::innovations;
use realfft::{RealFftPlanner, RealToComplex};
use reslink_common::Segment;
use reslink_numerics::vectors::{dot, largest_of};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// A line that only supports another's may be so many times likelier by chance, or a long recording would be full of them.
const MOST_LENIENCE: f64 = 100.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Line {
    /// In cycles a row.
    pub(super) frequency: f64,
    /// Its power over that around it.
    prominence: f64,
    /// It is the system's own oscillation.
    pub(super) own: bool,
    /// It is significant among all variables and frequencies, without the support of another.
    sure: bool,
}

/// A line that several variables have.
pub(super) struct Cycle {
    pub frequency: f64,
    pub variables: Vec<usize>,
}

/// The mean periodogram of a recording's longer segments.
pub(super) struct Periodogram {
    pieces: Vec<Range<usize>>,
    /// The width of a Fourier bin, in cycles a row.
    pub bin: f64,
    /// Single precision will do, since a line is subtracted in double before fainter ones are looked for.
    transform: Arc<dyn RealToComplex<f32>>,
}

impl Periodogram {
    pub fn new(segments: &[Segment]) -> Option<Self> {
        let longest = segments.iter().map(|segment| segment.rows.len()).max().filter(|&n| n >= CONSTANTS.cycle_rows)?;
        // Much shorter ones would blur the lines.
        let pieces = Vec::from_iter(segments.iter().map(|s| s.rows.clone()).filter(|rows| 2 * rows.len() >= longest));
        let bin = mean(pieces.iter().map(|rows| rows.len() as f64)).recip();
        Some(Self { pieces, bin, transform: RealFftPlanner::new().plan_fft_forward((2 * longest).next_power_of_two()) })
    }

    /// The lines of one variable. `level` is about the chance of one that is sure by accident.
    pub fn lines(&self, trace: &Trace, level: f64) -> Vec<Line> {
        let memory = autocorrelation(&trace.values, trace.segments, 1);
        let mut values = prewhitened(&trace.values, trace.segments, memory);
        let (mut power, mut lines, mut misses) = (self.power(&values), Vec::new(), Vec::new());
        let freedom = 2.0 * self.pieces.len() as f64;
        // A median has about half the degrees of freedom of a mean.
        let floor_freedom = freedom * CONSTANTS.floor_bins.min(0.25 / self.bin);
        let lenient = level * self.bin.sqrt().min(MOST_LENIENCE * self.bin);
        let is_line = |ratio| is_significant(ratio, freedom, floor_freedom, lenient);
        while lines.len() < CONSTANTS.most_lines && misses.len() < CONSTANTS.most_misses {
            let Some((peak, _)) = self.highest_peak(&power, &misses).filter(|peak| is_line(peak.1)) else { break };
            let (frequency, mut rest) = (self.refine(&values, peak), values.clone());
            for rows in &self.pieces {
                Sinusoid::fit(&values[rows.clone()], frequency).subtract_from(&mut rest[rows.clone()]);
            }
            let left = self.power(&rest);
            let notch = self.around(frequency, 0.75);
            let skirts = mean(
                self.around(frequency, CONSTANTS.skirt_bins + 0.5).filter(|at| !notch.contains(at)).map(|at| left[at]),
            );
            let floor = self.floor(&left, frequency);
            // At two rows a cycle there is no sine, and chance alone makes peaks twice as high.
            let chance = if notch.end == left.len() { 2.0 } else { 1.0 };
            let prominence = notch.clone().map(|at| power[at]).fold(0.0, f64::max) / (chance * skirts.max(floor));
            let own = is_significant(
                skirts / floor,
                2.0 * CONSTANTS.skirt_bins * freedom,
                floor_freedom,
                CONSTANTS.skirt_level,
            );
            let stands_out = is_line(prominence) && prominence.is_finite();
            let sure = is_significant(prominence, freedom, floor_freedom, level * self.bin);
            lines.extend((stands_out || own).then_some(Line { frequency, prominence, own, sure }));
            if stands_out && !own {
                (values, power) = (rest, left);
            } else {
                misses.push(frequency);
            }
        }
        let steady = Vec::from_iter(lines.iter().filter(|line| !line.own).map(|line| line.frequency));
        if !steady.is_empty() && breaks_own_law(trace, &steady) {
            lines.iter_mut().for_each(|line| line.own = true);
        }
        lines
    }

    /// The lines that at least two variables have, and that are not the own oscillation of as many.
    pub fn shared(&self, lines: &[(Line, usize)]) -> Vec<Cycle> {
        let pool = |alike: &[(Line, usize)]| {
            let (own, alike): (Vec<_>, Vec<(Line, usize)>) = alike.iter().partition(|(line, _)| line.own);
            let weight = mean(alike.iter().map(|(line, _)| line.prominence));
            let frequency = mean(alike.iter().map(|(line, _)| line.frequency * line.prominence)) / weight;
            // A frequency's error falls with the root of its prominence. Paces of the nodes' own differ by more.
            let agrees = |line: &Line| (line.frequency - frequency).abs() <= self.bin * 2.0 / line.prominence.sqrt();
            let variables = Vec::from_iter(alike.iter().filter(|(line, _)| agrees(line)).map(|&(_, at)| at));
            // Variables with common noise have their chance peaks in common too.
            let sure = alike.iter().any(|(line, _)| line.sure);
            (sure && variables.len() > own.len() && variables.iter().any(|&at| at != variables[0]))
                .then_some(Cycle { frequency, variables })
        };
        lines.chunk_by(|a, b| b.0.frequency - a.0.frequency < self.bin / 2.0).filter_map(pool).collect()
    }

    /// The peaks with skirts that enough variables have to tell whether they are a rhythm.
    pub fn wandering(&self, lines: &[(Line, usize)]) -> Vec<Cycle> {
        let pool = |alike: &[(Line, usize)]| {
            let mut variables = Vec::from_iter(alike.iter().map(|&(_, at)| at));
            variables.sort_unstable();
            variables.dedup();
            (variables.len() >= CONSTANTS.rhythm_variables && alike.iter().any(|(line, _)| line.own))
                .then(|| Cycle { frequency: mean(alike.iter().map(|(line, _)| line.frequency)), variables })
        };
        lines
            .chunk_by(|a, b| b.0.frequency - a.0.frequency < self.bin * CONSTANTS.rhythm_bins)
            .filter_map(pool)
            .collect()
    }

    fn power(&self, values: &[f64]) -> Vec<f64> {
        let (mut input, mut output) = (self.transform.make_input_vec(), self.transform.make_output_vec());
        let mut power = vec![0.0; output.len()];
        for rows in &self.pieces {
            let known = values[rows.clone()].iter().map(|&value| if value.is_nan() { 0.0 } else { value as f32 });
            input.iter_mut().zip(known).for_each(|(cell, value)| *cell = value);
            input[rows.len()..].fill(0.0);
            self.transform.process(&mut input, &mut output).expect("the buffers are the transform's own");
            power
                .iter_mut()
                .zip(&output)
                .for_each(|(sum, term)| *sum += f64::from(term.re).powi(2) + f64::from(term.im).powi(2));
        }
        power
    }

    /// The places in a periodogram within so many bins of a frequency.
    fn around(&self, frequency: f64, bins: f64) -> Range<usize> {
        let place = |frequency: f64| (frequency * self.transform.len() as f64).ceil() as usize;
        place(frequency - bins * self.bin).max(1)..place(frequency + bins * self.bin).min(self.transform.complex_len())
    }

    /// The mean power about a frequency, from the median so that other lines do not raise it.
    fn floor(&self, power: &[f64], frequency: f64) -> f64 {
        let mut near = Vec::from_iter(power[self.around(frequency, CONSTANTS.floor_bins)].iter().copied().step_by(2));
        quantile(&mut near, 0.5) / self.median_over_mean()
    }

    fn median_over_mean(&self) -> f64 {
        (1.0 - 1.0 / (9.0 * self.pieces.len() as f64)).powi(3)
    }

    /// Whether the floor is above `level`, which is quicker to tell than where it lies.
    fn has_floor_above(&self, power: &[f64], frequency: f64, level: f64) -> bool {
        let (near, level) = (&power[self.around(frequency, CONSTANTS.floor_bins)], level * self.median_over_mean());
        near.chunks(2).filter(|pair| pair[0] <= level).count() <= near.len().div_ceil(2) / 2
    }

    /// The frequency that stands highest above its floor, away from `misses`, and that ratio.
    fn highest_peak(&self, power: &[f64], misses: &[f64]) -> Option<(f64, f64)> {
        let size = self.transform.len() as f64;
        let missed =
            Vec::from_iter(misses.iter().map(|&miss| self.around(miss, CONSTANTS.floor_bins.min(0.05 / self.bin))));
        let (first, width) =
            ((CONSTANTS.fewest_periods * self.bin * size) as usize, (CONSTANTS.floor_bins * self.bin * size) as usize);
        let mut open = Cow::Borrowed(power);
        missed.into_iter().filter(|near| !near.is_empty()).for_each(|near| open.to_mut()[near].fill(f64::NEG_INFINITY));
        let mut best = None::<(f64, f64)>;
        for (start, part) in (first..).step_by(width).zip(open.get(first..)?.chunks(width)) {
            let peak = largest_of(part, |value| value);
            let Some(at) = part.iter().rposition(|&value| value == peak).filter(|_| peak >= 0.0) else { continue };
            let frequency = (start + at) as f64 / size;
            if !best.is_some_and(|(_, ratio)| self.has_floor_above(power, frequency, peak / ratio)) {
                best = Some((frequency, peak / self.floor(power, frequency)));
            }
        }
        best
    }

    /// The best fitting frequency near a peak, from two parabolas through the logarithm of its energy.
    fn refine(&self, values: &[f64], peak: f64) -> f64 {
        let energy =
            |at| self.pieces.iter().map(|rows| Sinusoid::fit(&values[rows.clone()], at).energy).sum::<f64>().ln();
        [0.25, 0.02].into_iter().fold(peak, |frequency, bins| {
            let step = bins * self.bin;
            let [below, here, above] = [frequency - step, frequency, frequency + step].map(energy);
            let bend = 2.0 * here - below - above;
            if bend > 0.0 { frequency + step * ((above - below) / (2.0 * bend)).clamp(-2.0, 2.0) } else { frequency }
        })
    }
}

/// Each line with its variable, the slowest first.
pub(super) fn in_order<'a>(variables: impl Iterator<Item = &'a Vec<Line>>) -> Vec<(Line, usize)> {
    let mut lines = Vec::from_iter(variables.zip(0..).flat_map(|(own, at)| own.iter().map(move |line| (*line, at))));
    lines.sort_by(|a, b| a.0.frequency.total_cmp(&b.0.frequency));
    lines
}

/// Whether a variable is harder to predict from its past without these lines. A nonlinear oscillator with little noise
/// has sharp lines too, but they are part of its law.
fn breaks_own_law(trace: &Trace, frequencies: &[f64]) -> bool {
    let error = |values: &[f64]| {
        let left = innovations(values, trace.segments, CONSTANTS.own_law.0, CONSTANTS.own_law.1);
        dot(&left, &left)
    };
    let mut rest = trace.clone();
    remove(&mut rest, frequencies);
    error(&rest.values) > error(&trace.values)
}

/// Subtracts a sinusoid of each frequency, with an amplitude and a phase for each segment. They are fitted after
/// prewhitening, or slow changes would leak into them.
pub(super) fn remove(trace: &mut Trace, frequencies: &[f64]) {
    // A second round fits each line with the others gone, and with the memory of what is left.
    for _ in 0..if frequencies.is_empty() { 0 } else { 2 } {
        let memory = autocorrelation(&trace.values, trace.segments, 1);
        let mut whitened = prewhitened(&trace.values, trace.segments, memory);
        for Segment { rows, .. } in trace.segments.iter().filter(|s| 2 * s.rows.len() >= CONSTANTS.cycle_rows) {
            let pairs = whitened[rows.clone()].iter().filter(|value| !value.is_nan()).count();
            for &frequency in frequencies.iter().filter(|&frequency| frequency * pairs as f64 >= 1.0) {
                let sinusoid = Sinusoid::fit(&whitened[rows.clone()], frequency);
                sinusoid.subtract_from(&mut whitened[rows.clone()]);
                sinusoid.before_prewhitening(memory).subtract_from(&mut trace.values[rows.clone()]);
            }
        }
    }
}
