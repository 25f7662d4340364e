use super::constants::CONSTANTS;
use super::features::Features;
use super::probes::Probes;
use super::shared_noise::SharedNoise;
use super::window::Window;
use reslink_common::{Gaps, Seed};

/// What a target's model stands on.
pub(super) struct Ground<'a> {
    pub window: &'a Window,
    pub features: &'a Features,
    pub probes: &'a Probes,
    pub shared_noise: Option<&'a SharedNoise>,
    /// For each variable, whether the target may depend on it.
    pub usable: Vec<bool>,
    pub gaps: &'a Gaps,
    pub seed: Seed,
}

impl Ground<'_> {
    /// 1 in the rows in which a variable can be predicted from `reach` earlier ones, else 0. A filled value just
    /// before the row will not do: other nodes would seem to drive the target by knowing better what it was.
    pub fn fitted_rows(&self, variable: usize, reach: usize) -> Vec<f64> {
        let mut mask = self.window.mask(reach);
        for row in (0..mask.len()).filter(|&row| self.gaps.is_missing(variable, row)) {
            mask.iter_mut().skip(row).take(1 + CONSTANTS.rows_after_gap).for_each(|fitted| *fitted = 0.0);
        }
        mask
    }
}
