//! Tells direct links from pairs that merely predict.
//!
//! No model sees its target's drivers exactly: sensors add noise, rows are far apart, some drivers are not recorded, and
//! a fitted law has errors. An unlinked source can make up for a little of that, if it is tied to the target or to one of
//! its drivers. Its effect is then a fraction of a product of other effects that have been measured. So each [`Rival`]
//! adds a variance to the effect of a pair without a link: its product, times a coefficient.
//!
//! The coefficients are fitted to all pairs together, as a mixture of that null and of real links, which makes this an
//! empirical null (Efron, 2004) with a structure. They start at the most that is plausible, and fall as far as the
//! unlinked pairs show that a rival is absent. The variance does not shrink as the rows grow, and so more data bring
//! no more false links.

use super::chi_squared::two_tails;
use super::same_step::{Correlation, Pair};
use super::size::Size;

/// An effect or a correlation explains others from this many standard errors on.
const PLAIN: f64 = 3.3;
/// Of the strongest effects into and out of a node, so that the work stays linear in the pairs.
const MOST_ROUTES: usize = 32;
/// A rival's real size varies from pair to pair, with heavier tails than the normal's. Tests widen its deviation by this.
const SAFETY: f64 = 2.0;
/// The weight of the starting coefficients in the fit, in pairs.
const PRIOR_WEIGHT: f64 = 0.04;
const FITTING_STEPS: usize = 8;
/// The rivals that touch all pairs are kept if they add this much to the log likelihood.
const LEAST_GAIN: f64 = 1.0;
/// Real links have deviates from a Cauchy distribution of this scale, thinned within this distance of 0.
const LINK_SCALE: f64 = 6.0;
const LINK_FLOOR: f64 = 2.0;
/// The share of pairs that are real links: at first, and at least and at most.
const LINKED: [f64; 3] = [0.15, 0.02, 0.6];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rival {
    /// The source is linked with a driver of the target, and so knows of that driver's state.
    Neighbour,
    /// The source resembles a driver of the target, as synchronised nodes do.
    Resemblance,
    /// The source moves with a driver of the target within a row.
    SourceMixing,
    /// The source drives a node that moves with the target within a row.
    TargetMixing,
    /// The target drives the source, which so recalls the target's state.
    Reverse,
    /// The two move together within a row.
    CommonCause,
    /// The model of a stronger effect on the target is not exact.
    ModelError,
    /// What all pairs share.
    Background,
}

const COUNT: usize = 8;

impl Rival {
    pub const ALL: [Self; COUNT] = [
        Self::Neighbour,
        Self::Resemblance,
        Self::SourceMixing,
        Self::TargetMixing,
        Self::Reverse,
        Self::CommonCause,
        Self::ModelError,
        Self::Background,
    ];

    /// Whether it needs a driver of the target, and so leaves the ranking of that driver alone.
    fn is_through_driver(self) -> bool {
        matches!(self, Self::Neighbour | Self::Resemblance | Self::SourceMixing | Self::ModelError)
    }

    fn touches_all_pairs(self) -> bool {
        matches!(self, Self::CommonCause | Self::Background)
    }

    /// The largest plausible deviation of a false effect, as a share of the rival's product.
    fn most(self) -> f64 {
        match self {
            Self::Neighbour => 0.18,
            Self::Resemblance => 0.1,
            Self::SourceMixing => 0.35,
            Self::TargetMixing => 0.35,
            Self::Reverse => 0.06,
            Self::CommonCause => 0.12,
            Self::ModelError => 0.13,
            Self::Background => 0.02,
        }
    }
}

/// What was measured of every ordered pair of nodes.
pub(super) struct Effects {
    pub nodes: usize,
    /// At `source * nodes + target`, and 0 where nothing was measured.
    pub sizes: Vec<Size>,
    pub same_step: Vec<Pair>,
    /// The mean absolute correlation of the two nodes' values.
    pub correlations: Vec<f64>,
}

pub(super) struct Rivals<'a> {
    effects: &'a Effects,
    /// For each node: its plain drivers and its plain targets, the strongest first.
    drivers: Vec<Vec<usize>>,
    targets: Vec<Vec<usize>>,
    /// Each rival's variance for a product of 1.
    coefficients: [f64; COUNT],
}

/// How one pair fares against the rivals.
pub(super) struct Verdict {
    /// The variance of its deviate if it is no link. Chance alone gives 1.
    pub variance: f64,
    /// The same, from chance and from the rivals that act through a driver of the target.
    pub variance_through_drivers: f64,
    pub p: f64,
    /// The rival that adds the most, and the third node that it acts through.
    pub likeliest: (Rival, Option<usize>),
}

/// One rival's squared product for one pair, and the third node that has the largest part in it.
#[derive(Clone, Copy, Default)]
struct Product {
    total: f64,
    largest: f64,
    through: Option<usize>,
}

impl Product {
    fn add(&mut self, part: f64, through: Option<usize>) {
        self.total += part;
        if part > self.largest {
            (self.largest, self.through) = (part, through);
        }
    }
}

impl<'a> Rivals<'a> {
    pub fn fit(effects: &'a Effects) -> Self {
        let nodes = effects.nodes;
        let strongest = |z: &dyn Fn(usize) -> f64| {
            let mut plain: Vec<usize> = (0..nodes).filter(|&other| z(other) > PLAIN).collect();
            plain.sort_by(|&a, &b| z(b).total_cmp(&z(a)));
            plain.truncate(MOST_ROUTES);
            plain
        };
        let drivers = (0..nodes).map(|node| strongest(&|other| effects.size(other, node).z)).collect();
        let targets = (0..nodes).map(|node| strongest(&|other| effects.size(node, other).z)).collect();
        let mut rivals = Self { effects, drivers, targets, coefficients: [0.0; COUNT] };
        let pairs = (0..nodes * nodes)
            .map(|pair| (pair / nodes, pair % nodes))
            .filter(|&(source, target)| effects.size(source, target).variance > 0.0);
        let observe = |(source, target)| {
            (effects.size(source, target).z as f32, rivals.products(source, target).map(|product| product.total as f32))
        };
        let (pairs, most) = (Vec::from_iter(pairs.map(observe)), |rival: Rival| rival.most().powi(2));
        // A wide null for all pairs can swallow the real links, and no single step of the fit leads out of that.
        let narrow = Rival::ALL.map(|rival| if rival.touches_all_pairs() { 0.0 } else { most(rival) });
        let (all, few) = (fit_mixture(&pairs, Rival::ALL.map(most)), fit_mixture(&pairs, narrow));
        rivals.coefficients = if all.1 >= few.1 + LEAST_GAIN { all.0 } else { few.0 };
        rivals
    }

    /// Each rival's fitted deviation, as a share of its product.
    pub fn deviations(&self) -> [f64; COUNT] {
        self.coefficients.map(f64::sqrt)
    }

    pub fn judge(&self, source: usize, target: usize) -> Verdict {
        let products = self.products(source, target);
        let variances: [f64; COUNT] = std::array::from_fn(|at| self.coefficients[at] * products[at].total);
        let most = (0..COUNT).max_by(|&a, &b| variances[a].total_cmp(&variances[b])).unwrap_or_default();
        let added: f64 = variances.iter().sum();
        let p = two_tails(self.effects.size(source, target).z / (1.0 + SAFETY.powi(2) * added).sqrt());
        let through_drivers = Rival::ALL.iter().zip(variances).filter(|(rival, _)| rival.is_through_driver());
        let variance_through_drivers = 1.0 + through_drivers.map(|(_, variance)| variance).sum::<f64>();
        Verdict {
            variance: 1.0 + added,
            variance_through_drivers,
            p,
            likeliest: (Rival::ALL[most], products[most].through),
        }
    }

    /// In units of the variance of the pair's effect. Only a stronger effect can explain a weaker one.
    fn products(&self, source: usize, target: usize) -> [Product; COUNT] {
        let (effects, own, mut products) =
            (self.effects, self.effects.size(source, target), [Product::default(); COUNT]);
        let mut add = |rival: Rival, part: f64, through| products[rival as usize].add(part / own.variance, through);
        let share = |from, to| Some(effects.size(from, to)).filter(|size| size.z > PLAIN).map_or(0.0, Size::share);
        let mixing = |a, b| {
            Some(effects.pair(a, b).partial)
                .filter(|partial| partial.z > PLAIN)
                .map_or(0.0, |partial| partial.r.powi(2))
        };
        let mut strongest: Option<(f64, usize)> = None;
        for &driver in
            self.drivers[target].iter().filter(|&&driver| driver != source && effects.size(driver, target).z >= own.z)
        {
            let effect = effects.size(driver, target).f.powi(2);
            add(Rival::Neighbour, (share(source, driver) + share(driver, source)) * effect, Some(driver));
            add(
                Rival::Resemblance,
                effects.correlations[source * effects.nodes + driver].powi(2) * effect,
                Some(driver),
            );
            add(Rival::SourceMixing, mixing(source, driver) * effect, Some(driver));
            strongest = strongest.filter(|most| most.0 >= effect).or(Some((effect, driver)));
        }
        strongest.into_iter().for_each(|(effect, driver)| add(Rival::ModelError, effect, Some(driver)));
        for &driven in self.targets[source].iter().filter(|&&driven| effects.size(source, driven).z >= own.z) {
            add(Rival::TargetMixing, share(source, driven) * mixing(driven, target), Some(driven));
        }
        if effects.size(target, source).z >= own.z {
            add(Rival::Reverse, share(target, source), None);
        }
        // What chance alone would give is taken off.
        let Correlation { r, z } = effects.pair(source, target).marginal;
        add(Rival::CommonCause, if z > 1.0 { r * r * (1.0 - z.powi(-2)) } else { 0.0 }, None);
        add(Rival::Background, 1.0, None);
        products
    }
}

impl Effects {
    fn size(&self, source: usize, target: usize) -> Size {
        self.sizes[source * self.nodes + target]
    }

    fn pair(&self, a: usize, b: usize) -> Pair {
        self.same_step[a * self.nodes + b]
    }
}

/// The rivals' coefficients, up to `most`, and the last step's log likelihood. They come by expectation-maximisation from
/// each pair's deviate and squared products.
fn fit_mixture(pairs: &[(f32, [f32; COUNT])], most: [f64; COUNT]) -> ([f64; COUNT], f64) {
    let (mut coefficients, mut linked, mut log_likelihood) = (most, LINKED[0], 0.0);
    for _ in 0..FITTING_STEPS {
        log_likelihood = 0.0;
        let (mut seen, mut expected, mut unlinked) = ([0.0; COUNT], [0.0; COUNT], 0.0);
        for (z, products) in pairs {
            let (square, products) = (f64::from(*z).powi(2), products.map(f64::from));
            let variance = 1.0
                + products.iter().zip(coefficients).map(|(product, coefficient)| product * coefficient).sum::<f64>();
            let as_null =
                (1.0 - linked) * (-square / variance / 2.0).exp() / (std::f64::consts::FRAC_PI_2 * variance).sqrt();
            let density = (as_null + linked * link_density(square)).max(f64::MIN_POSITIVE);
            let weight = as_null / density;
            (unlinked, log_likelihood) = (unlinked + weight, log_likelihood + density.ln());
            for at in 0..COUNT {
                let part = weight * coefficients[at] * products[at] / variance;
                (seen[at], expected[at]) = (seen[at] + part * square / variance, expected[at] + part);
            }
        }
        linked = (1.0 - unlinked / pairs.len() as f64).clamp(LINKED[1], LINKED[2]);
        coefficients = std::array::from_fn(|at| {
            ((coefficients[at] * seen[at] + PRIOR_WEIGHT * most[at]) / (expected[at] + PRIOR_WEIGHT)).min(most[at])
        });
    }
    (coefficients, log_likelihood)
}

/// Of a real link's deviate, given its square.
fn link_density(square: f64) -> f64 {
    // What the thinning leaves of the Cauchy distribution.
    const MASS: f64 = 0.76;
    let cauchy = std::f64::consts::FRAC_2_PI / LINK_SCALE / (1.0 + square / LINK_SCALE.powi(2));
    cauchy * (1.0 - (-square / 2.0 / LINK_FLOOR.powi(2)).exp()) / MASS
}
