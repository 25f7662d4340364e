//! ```text
//! d potential_k = -potential_k + sum_l w[l][k] tanh(potential_l)
//! d calcium_k   = ((1 + tanh(potential_k)) / 2 - calcium_k) / decay
//! ```

use crate::coupling::Coupling;
use crate::draws::uniform;
use crate::flow::{Field, Flow};
use crate::settings::Settings;
use reslink_common::Stream;
use reslink_numerics::tanh_in_place;

pub(super) struct Neurons {
    links: Coupling,
    decay: f64,
}

impl Neurons {
    pub fn new(settings: &Settings, links: Coupling) -> Self {
        Self { links, decay: settings.calcium_decay.unwrap_or_default() }
    }
}

impl Field for Neurons {
    #[inline(always)]
    fn slope(&mut self, state: &[f64], slope: &mut [f64]) {
        let (calcium, potential) = state.split_at(self.links.nodes());
        let (rate, input) = slope.split_at_mut(self.links.nodes());
        rate.copy_from_slice(potential);
        tanh_in_place(rate);
        self.links.gather(rate, input);
        input.iter_mut().zip(potential).for_each(|(input, potential)| *input -= potential);
        rate.iter_mut().zip(calcium).for_each(|(rate, calcium)| *rate = (0.5 + 0.5 * *rate - calcium) / self.decay);
    }
}

impl Flow for Neurons {
    fn initial(&self, stream: &mut Stream) -> Vec<f64> {
        [0.0..1.0, -1.0..1.0].map(|range| uniform(self.links.nodes(), range, stream)).concat()
    }

    fn driven<'a>(&self, state: &'a mut [f64]) -> &'a mut [f64] {
        &mut state[self.links.nodes()..]
    }
}
