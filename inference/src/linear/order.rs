//! The order of an autoregression, by the Bayesian information criterion.

use super::basis::{Whitening, log_determinant};
use crate::Study;
use crate::lagged::{Samples, Term, affordable_depth, covariate_depth, terms};
use reslink_common::{Matrix, Node};
use reslink_numerics::{product, view};

/// The longest memory that is looked for in a single node.
pub(crate) const OWN_ORDER: usize = 10;
/// A filter shows in any stretch, so this many rows are enough to find it.
const SMOOTH_ROWS: usize = 2048;
/// A node is smooth if it needs at least this order, and that leaves this share of the error of order 1, or less.
const SMOOTH_ORDER: usize = 5;
const SMOOTH_SHARE: f64 = 0.01;

/// How many of its own past rows a node needs. `values` is the standardised recording.
pub(crate) fn own_order(study: &Study, values: &Matrix, node: usize) -> usize {
    best_order(study, values, &study.recording.nodes[node..=node], OWN_ORDER)
}

/// The best order up to `most` for a vector autoregression of adjacent `nodes`, given the covariates. All orders are
/// judged on the same samples.
pub(crate) fn best_order(study: &Study, values: &Matrix, nodes: &[Node], most: usize) -> usize {
    let Study { recording, gaps, .. } = study;
    let (variables, covariates) =
        (nodes[0].variables.start..nodes[nodes.len() - 1].variables.end, recording.covariates());
    let most = affordable_depth(recording, variables.len() + covariates.len(), most);
    if most == 1 {
        return 1;
    }
    let samples = Samples::new(recording, covariate_depth(recording, most));
    let step = |lag| [terms(&variables, lag..=lag), terms(&covariates, lag + 1..=lag + 1)].concat();
    let mut steps: Vec<Vec<Term>> = (1..=most).map(step).collect();
    steps[0].extend(terms(&covariates, 1..=1));
    // A node with gaps is predicted on samples of its own.
    let has_gaps = |node: &&Node| node.variables.clone().any(|variable| gaps.in_variable(variable));
    let (gappy, whole): (Vec<&Node>, Vec<&Node>) = nodes.iter().partition(has_gaps);
    let mut criteria = vec![0.0; most];
    for group in whole.chunks(nodes.len()).chain(gappy.chunks(1)) {
        let back_to = |last| Vec::from_iter(group.iter().flat_map(|node| terms(&node.variables, 0..=last)));
        let fits = fits(&samples.recorded(gaps, &back_to(1)), values, &back_to(0), &steps);
        // One with few samples has no say on the orders that it cannot fit.
        let last = fits.last().map_or(0.0, |fit| fit.criterion);
        for (order, sum) in criteria.iter_mut().enumerate() {
            *sum += fits.get(order).map_or(last, |fit| fit.criterion);
        }
    }
    (1..=most).min_by(|a, b| criteria[a - 1].total_cmp(&criteria[b - 1])).unwrap_or(1)
}

/// Whether a node's past all but fixes its next value, as after a steep low-pass filter. No autoregression is then
/// long enough, and any series with a like spectrum makes up for the lags that it lacks.
pub(crate) fn is_smooth(study: &Study, values: &Matrix, node: usize) -> bool {
    let variables = &study.recording.nodes[node].variables;
    let most = affordable_depth(&study.recording, variables.len(), OWN_ORDER);
    let samples = Samples::new(&study.recording, most).recorded(&study.gaps, &terms(variables, 0..=most));
    let steps: Vec<Vec<Term>> = (1..=most).map(|lag| terms(variables, lag..=lag)).collect();
    let fits = fits(&samples.parts(SMOOTH_ROWS)[0], values, &terms(variables, 0..=0), &steps);
    let best = (1..).zip(&fits).min_by(|a, b| a.1.criterion.total_cmp(&b.1.criterion));
    best.is_some_and(|(order, fit)| {
        order >= SMOOTH_ORDER && fit.log_variance - fits[0].log_variance < SMOOTH_SHARE.ln()
    })
}

struct Fit {
    /// Of the residual, as a mean over the predicted variables.
    log_variance: f64,
    criterion: f64,
}

/// The regressions of `present` on more and more `steps` of predictors, while there are two samples for each.
fn fits(samples: &Samples, values: &Matrix, present: &[Term], steps: &[Vec<Term>]) -> Vec<Fit> {
    let (width, rows) = (present.len(), samples.count() as f64);
    let sizes = steps.iter().scan(0, |size, step| Some(*size + step.len()).inspect(|&next| *size = next));
    let sizes: Vec<usize> = sizes.take_while(|size| 2 * size <= samples.count()).collect();
    if sizes.is_empty() {
        return Vec::new();
    }
    // The present, a place for the intercept, and the past.
    let columns = [present, &present[..1], &steps[..sizes.len()].concat()].concat();
    let products = samples.mean_products(values, &columns, width);
    let Whitening { weights, kept } = Whitening::new(view(&products).get(width.., width..), 1);
    let loadings = product(view(&weights).transpose(), view(&products).get(width.., ..width));
    let (mut covariance, mut used) = (products.resize(width, width, 0.0), 0);
    let fit = |size: usize| {
        let rank = kept.partition_point(|&column| column <= size);
        covariance -= loadings.rows_range(used..rank).tr_mul(&loadings.rows_range(used..rank));
        used = rank;
        let misfit = log_determinant(covariance.clone());
        Fit { log_variance: misfit / width as f64, criterion: rows * misfit + (size * width) as f64 * rows.ln() }
    };
    sizes.into_iter().map(fit).collect()
}
