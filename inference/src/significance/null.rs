use rand::Rng;
use reslink_common::Stream;
use serde::{Deserialize, Serialize};

/// What a link's statistic is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Null {
    /// The target as predicted without the source, plus its residual with random signs
    Residual,
    /// The source, rotated in time
    Shift,
    /// The source, with blocks of time shuffled
    Block,
    /// The source, with its trials shuffled
    Trial,
    /// The source, with random Fourier phases
    Phase,
    /// Random phases, adjusted to the source's amplitudes
    Aaft,
    /// The same, iterated until the spectrum matches too
    Iaaft,
    /// The F distribution; no surrogates
    FTest,
    /// The source, rearranged so that its ties to the target's past and to the conditions stay (method te)
    Conditional,
}

crate::display_as_option_value!(Null);

impl Null {
    /// The nulls that replace the source by one of its [`SourceSurrogates`](super::SourceSurrogates).
    pub const CLASSICAL: [Self; 6] = [Self::Shift, Self::Block, Self::Trial, Self::Phase, Self::Aaft, Self::Iaaft];
}

/// Fills `signs` with 1 and -1 at random.
pub fn fill_signs(signs: &mut [f64], stream: &mut Stream) {
    for chunk in signs.chunks_mut(64) {
        let bits = stream.next_u64();
        for (place, sign) in chunk.iter_mut().enumerate() {
            *sign = f64::from_bits(1f64.to_bits() | (bits >> place) << 63);
        }
    }
}

/// How many blocks of a linear model's residuals change sign. Long blocks keep their autocorrelation, and many allow
/// small p-values.
pub(crate) fn flip_blocks(rows: usize) -> usize {
    rows.isqrt().clamp(24, 64).min(rows)
}

/// The rows of each of those.
pub(crate) fn flip_ranges(rows: usize) -> Vec<std::ops::Range<usize>> {
    let blocks = flip_blocks(rows);
    (0..blocks).map(|block| block * rows / blocks..(block + 1) * rows / blocks).collect()
}
