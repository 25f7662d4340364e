use super::constants::CONSTANTS;
use crate::significance::chi_squared::normal_deviate;
use serde::{Deserialize, Serialize};

/// How large an effect is, and how sure, in terms that any kind of effect has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Size {
    /// The normal deviate that has the effect's p-value.
    pub z: f64,
    /// Cohen's f: the deviation of what the source explains, over that of what is left.
    pub f: f64,
    /// Of `f`. It is 0 only where nothing was measured.
    pub variance: f64,
}

impl Size {
    /// A likelihood ratio's statistic is the rows times `ln(1 + f^2)`.
    pub fn new(neg_log_p: f64, rows: usize) -> Self {
        let z = normal_deviate(neg_log_p);
        let square = (z * z / rows as f64).exp_m1();
        Self { z, f: square.sqrt(), variance: if z > 0.0 { square / (z * z) } else { (rows as f64).recip() } }
    }

    /// Whether it is sure enough to explain other effects.
    pub fn is_clear(self) -> bool {
        self.z > CONSTANTS.clear_effect
    }

    /// The partial correlation that goes with `f`, squared, or 0 if the effect is not clear.
    pub fn clear_share(self) -> f64 {
        if self.is_clear() { self.f.powi(2) / (1.0 + self.f.powi(2)) } else { 0.0 }
    }
}
