use super::chi_squared::normal_deviate;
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
    pub fn of_test(neg_log_p: f64, rows: usize) -> Self {
        Self::new(normal_deviate(neg_log_p), 0.0, rows)
    }

    /// For a source in the model, with the -log p of its likelihood ratio and its robust Wald statistic.
    pub fn with_fit(self, ratio: f64, wald: f64, rows: usize) -> Self {
        let ratio = normal_deviate(ratio);
        Self::new(self.z.max(ratio.min(wald.max(0.0).sqrt())), ratio, rows)
    }

    /// The likelihood ratio's statistic is the rows times `ln(1 + f^2)`.
    fn new(z: f64, ratio: f64, rows: usize) -> Self {
        let square = (z.max(ratio).powi(2) / rows as f64).exp_m1();
        Self { z, f: square.sqrt(), variance: if z > 0.0 { square / (z * z) } else { (rows as f64).recip() } }
    }

    /// The partial correlation that goes with `f`, squared.
    pub fn share(self) -> f64 {
        self.f.powi(2) / (1.0 + self.f.powi(2))
    }
}
