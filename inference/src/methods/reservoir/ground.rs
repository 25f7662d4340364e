use super::features::Features;
use super::noise::SharedNoise;
use super::probes::Probes;
use super::window::Window;
use reslink_common::Seed;

/// What every target's model stands on.
pub(super) struct Ground<'a> {
    pub window: &'a Window,
    pub features: &'a Features,
    pub probes: &'a Probes,
    pub shared_noise: Option<&'a SharedNoise>,
    pub blocks: usize,
    pub seed: Seed,
}
