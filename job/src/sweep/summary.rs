#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub count: usize,
    pub mean: f64,
    /// `None` for a single value.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
}

impl Summary {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (min, max) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
        let count = values.clone().count();
        let mean = (values.clone().sum::<f64>() / count as f64).clamp(min, max);
        let squares: f64 = values.map(|value| (value - mean) * (value - mean)).sum();
        Some(Self { count, mean, sd: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()), min, max })
    }

    pub fn standard_error(&self) -> Option<f64> {
        self.sd.map(|sd| sd / (self.count as f64).sqrt())
    }
}
