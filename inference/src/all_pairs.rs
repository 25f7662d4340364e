//! Every ordered pair of a network that is too large for a table of them all.

use crate::Link;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AllPairs {
    /// The testable nodes, as positions in [`Findings::nodes`](crate::Findings::nodes).
    pub nodes: Vec<usize>,
    /// For each of those as the target, and each as the source.
    pub targets: Vec<Sources>,
    /// How many of the pairs the user ruled out.
    pub forbidden: usize,
}

/// Each pair's score, strength and p-value. What was not computed is NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Sources(pub Vec<[f32; 3]>);

impl AllPairs {
    pub(crate) fn new(targets: Vec<Vec<[f32; 3]>>) -> Self {
        let nodes = (0..targets.len()).collect();
        Self { nodes, targets: targets.into_iter().map(Sources).collect(), forbidden: 0 }
    }

    /// Takes what is known of a listed link.
    pub(crate) fn set(&mut self, source: usize, target: usize, link: &Link) {
        let p = link.p.map(|p| p.max(f32::MIN_POSITIVE.into()));
        self.targets[target].0[source] =
            [link.score, link.strength, p].map(|value| value.map_or(f32::NAN, |value| value as f32));
    }

    /// The source and target of those that have a p-value.
    pub fn tested(&self) -> impl Iterator<Item = (usize, usize)> {
        self.targets.iter().zip(&self.nodes).flat_map(|(sources, &target)| {
            let sources = sources.0.iter().zip(&self.nodes);
            sources.filter(|(pair, _)| !pair[2].is_nan()).map(move |(_, &source)| (source, target))
        })
    }
}

impl Sources {
    /// Little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

impl PartialEq for AllPairs {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&Sources, &Sources)| a.to_bytes() == b.to_bytes();
        (&self.nodes, self.forbidden) == (&other.nodes, other.forbidden)
            && self.targets.iter().zip(&other.targets).all(same)
    }
}

/// JSON has no NaN, and its numbers would take three times the room.
impl From<Sources> for String {
    fn from(sources: Sources) -> Self {
        BASE64_STANDARD.encode(sources.to_bytes())
    }
}

impl TryFrom<String> for Sources {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD.decode(text)?;
        Ok(Self(bytes.as_chunks().0.as_chunks().0.iter().map(|pair: &[_; 3]| pair.map(f32::from_le_bytes)).collect()))
    }
}
