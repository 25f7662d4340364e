//! Every choice that decides what is taken out of a recording.

use crate::constants::constants;

constants! {
    /// The chance that a test fires in some variable that has nothing to show.
    finding_level: f64 = 1e-3,
    /// A variable with no more values than this is a series of symbols, from which nothing can be subtracted.
    most_symbols: usize = 16,

    // Wild values.
    /// A jump is a step of this many times the 90th percentile of steps: 5 deviations of a normal step. A wild value
    /// sticks out by at least two jumps.
    jump: f64 = 3.0,
    /// A power law through the 90th and 99th percentiles is followed this many decades further, so that a heavy tail
    /// raises the bar. For normal steps it ends at 8 deviations.
    tail_decades: f64 = 2.5,
    /// More spikes than this share of the cells, and than this many, are the variable's nature.
    rare_share: f64 = 0.01,
    rare_count: usize = 5,
    /// Spikes are signal if another variable jumps at one lag from this many of them, and from a quarter.
    fewest_echoes: usize = 3,
    longest_echo: usize = 10,
    /// A level is the median of this many rows.
    level_rows: usize = 50,

    // Cycles.
    /// The level of lines, which must also agree in frequency.
    line_level: f64 = 0.01,
    /// The rows and the periods that a segment needs. Anything slower is left to the drift.
    cycle_rows: usize = 32,
    fewest_periods: f64 = 3.5,
    /// The skirts and the floor of a peak, in Fourier bins on each side.
    skirt_bins: f64 = 3.0,
    floor_bins: f64 = 32.0,
    /// Skirts count if they stand above the floor at this level.
    skirt_level: f64 = 0.01,
    /// The lags and the degree of the polynomial that stands for a variable's own law.
    own_law: (usize, usize) = (4, 3),
    /// A variable's search ends after so many lines, or so many peaks that are none.
    most_lines: usize = 24,
    most_misses: usize = 2,

    // Rhythms.
    /// Peaks that are so many Fourier bins apart may be the same, and it takes so many variables to tell a rhythm.
    rhythm_bins: f64 = 16.0,
    rhythm_variables: usize = 5,
    /// A rhythm keeps its phase for so many rows at least.
    rhythm_rows: usize = 16,
    /// It leaves less than this share of its peak, and a spectrum of less than this many times that around.
    share_left: f64 = 0.3,
    peak_left: f64 = 1.15,

    // Evoked responses.
    /// Subtracting the mean of fewer trials would make them too much like one another.
    fewest_trials: usize = 5,
    /// The autocorrelation that prewhitening leaves is allowed for as far as this.
    evoked_lags: usize = 20,

    // Baselines and drifts.
    /// Enough for a decay to a thousandth.
    highest_degree: usize = 8,
    /// The floor is measured on this many terms.
    floor_terms: usize = 16,
    /// Memory is short if those terms hold less than this share of what the lower ones leave.
    short_memory: f64 = 1.0 / 3.0,
    /// In shorter trials a smooth curve is taken for the system's own relaxation.
    drift_rows: usize = 100,
    /// What is subtracted has an error of its own, which breaks a nearly exact law. Its variance may be this many times
    /// the variable's roughness.
    tolerated_error: f64 = 5.0,
}
