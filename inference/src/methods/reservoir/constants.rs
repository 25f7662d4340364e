//! Every choice in the method that shapes a result.

use super::terms::Effect;
use crate::constants::constants;
use std::borrow::Cow;

constants! {
    // The window of lags.
    own_lags: usize = 6,
    /// Every source is tested at so many lags. The probes have room for three.
    near_lags: usize = 3,
    longest_lag: usize = 100,
    /// The shares of the rows that may be given up at the start of segments: for the target's own lags, and for a
    /// second lag or a long delay, without which a link could be missed outright.
    rows_for_own_lags: f64 = 0.06,
    rows_for_delays: f64 = 0.25,

    // The features.
    /// A variable counts as free of noise if its own past leaves less than this share of its change from row to row.
    noise_free: f64 = 0.01,
    /// It then gets noise of this share.
    added_noise: f64 = 0.03,
    /// Of the reservoir without memory.
    static_units: usize = 16,
    static_gain: f64 = 2.0,
    /// Its components beyond the first three, which a strong parent may add to a model.
    fine_components: usize = 8,
    /// Of the recurrent one. The inputs are the value and its change.
    ring_units: usize = 48,
    input_scales: [f64; 2] = [0.7, 0.42],
    spectral_radius: f64 = 0.3,
    /// Its leading components, and the further ones that the target's own past may add.
    memory_components: usize = 6,
    fine_memory_components: usize = 10,
    /// The factors of products saturate at so many standard deviations.
    soft_limit: f64 = 4.0,
    /// The mean correlation of the innovations from which noise counts as shared by all.
    shared_correlation: f64 = 0.2,

    // A target's model.
    /// The chance that a useless term is shortlisted, enters or stays. For a delay it holds over all sources and lags.
    term_level: f64 = 0.01,
    /// The same, after a screen, for what a joint effect adds to the linear one. It brings the most columns.
    joint_level: f64 = 0.2,
    /// Whether the other variables of the target's node are tried before any source.
    node_first: bool = true,
    /// The chance, for each kind of effect, that any useless source enters.
    source_level: f64 = 0.1,
    /// The target's own nonlinear features are offered up to this lag.
    nonlinear_lags: usize = 3,
    /// The sources that are looked at closely in each round.
    shortlist: usize = 8,
    rounds: usize = 5,
    most_columns: usize = 250,
    rows_per_column: usize = 4,
    /// A filter can shift the peak of a cross-correlation, so lags this far to either side are tried too.
    delay_slack: usize = 2,
    /// A parent whose terms enter with this much -log p to spare may have finer structure worth modelling.
    strong_parent: f64 = 30.0,
    /// A delayed effect often passes through a filter, whose tail leaky units of these spans can follow.
    echo_spans: Cow<'static, [usize]> = Cow::Borrowed(&[1, 2, 8, 32]),
    /// So many parents may scale the effect of a source. The probes have room for three.
    gating_parents: usize = 3,
    /// So many rows after a gap in the target are left out with it.
    rows_after_gap: usize = 1,
    /// For the weights, a row's variance is taken from so many rows on either side.
    variance_rows: usize = 16,

    /// The screen sums over so many more blocks than the model has columns.
    screen_blocks: usize = 128,
    /// It is not repeated while less than this share of the residual has changed.
    unnoticed_change: f64 = 0.01,
    /// A pair is measured exactly if its screened p-value is below this number over that of the variables.
    confirmed_by_chance: f64 = 3.0,
    /// Signs are then drawn for it if its approximate p-value is below this share of that level.
    drawn_share: f64 = 0.2,
    /// With no more variables than this there is no screen, since it would save little.
    exact_variables: usize = 16,
    /// A recording of more than twice so many rows has its models chosen on a sample of so many.
    sample_rows: usize = 30_000,

    // The test of prediction.
    /// The linear one comes first.
    effects: Cow<'static, [Effect]> = Cow::Borrowed(&Effect::ALL),
    /// The shares of a link's level that the linear effect has, and each other kind, and all delays together.
    linear_share: f64 = 0.5,
    other_share: f64 = 0.1,
    /// The level at which the kinds are put on a par.
    par_level: f64 = 0.005,
    /// Sign flips are exact only for the true residuals. Fitted ones leave a small error of either sign, and shortening
    /// the statistic by this factor keeps it on the safe side.
    margin: f64 = 0.97,
    /// The skewness from which flips must allow for rare events.
    skewed: f64 = 0.5,
    /// Drift is what is slower than this share of the recording.
    drift_span: f64 = 0.005,
    /// A probe that keeps this share of its trailing mean over that span, or more, has all of the mean removed.
    persistent: f64 = 0.5,
    /// So many trials cannot wander together.
    many_trials: usize = 20,

    // The test of a direct link.
    /// An effect explains others from so many standard errors on.
    clear_effect: f64 = 3.3,
    /// Each rival's largest plausible deviation, as a share of its product, in the order of `Rival::ALL`.
    largest_rivals: [f64; 7] = [0.19, 0.087, 0.11, 0.58, 0.265, 0.075, 0.095],
    /// The most that a weaker effect in the opposite direction counts for.
    faint_effect: f64 = 0.1,
    /// The network's strong effects are at this quantile of its clear ones.
    strong_quantile: f64 = 0.9,
    /// The scale of real links' deviates, and the share of pairs that are taken to be links at first.
    link_scale: f64 = 0.8,
    linked_share: f64 = 0.15,
    /// Few steps leave a rival large unless many pairs speak against it.
    fitting_steps: usize = 5,
    /// The common cause and crosstalk are kept if they add this much to the log likelihood.
    least_gain: f64 = 1.0,
    /// A rival's real size varies from pair to pair, with heavier tails than the normal's. Tests widen its deviation by
    /// this factor.
    widening: f64 = 2.0,

    // What is reported of a link or a pair.
    /// A link's lag is the earliest that matters at least this much beside the one that matters most.
    notable_lag: f64 = 0.25,
    /// A same-step direction is named if its model passes at the first level, and the opposite one fails at the second.
    direction_levels: [f64; 2] = [0.05, 1e-3],

    // The score.
    /// The rows that a source's running mean remembers, and the weight of its evidence.
    slow_span: usize = 8,
    slow_share: f64 = 0.5,
    /// Evidence is divided by this power of the inflation.
    inflation_power: f64 = 3.0,
    /// The logarithm of that divisor is limited in proportion to this.
    discount_limit: f64 = 120.0,
    /// Pairs with a smaller direct p-value stay out of the inflation, or the median of a dense network would be a link.
    likely_link: f64 = 0.01,
    /// What a same-step partial correlation of 1 is worth, and a standard deviation of either measure of association.
    same_step_weight: f64 = 1.0,
    association_weight: f64 = 0.1,
    /// Added to the diagonal of the correlations before they are made partial.
    ridge: f64 = 1.0,
    /// What a source's evidence on its other targets is worth, where sources differ in it by more than this F ratio.
    hub_weight: f64 = 2.0,
    hub_ratio: f64 = 2.0,
    /// It adds or takes no more than this, so that it never outweighs strong evidence on the pair itself.
    hub_limit: f64 = 1.0,
}
