//! What the method did, in figures and in words.

use super::constants::{CONSTANTS, record_constants};
use super::measure::MOST_DRAWS;
use super::set_up::{Fitted, SetUp};
use super::verdict::{Rival, Verdicts};
use super::window::Window;
use crate::Account;
use reslink_common::Recording;
use serde_json::json;

const JAEGER: &str = "H. Jaeger and H. Haas, Harnessing nonlinearity: predicting chaotic systems and saving energy in \
                      wireless communication, Science 304, 78-80 (2004)";
const EFRON: &str = "B. Efron, Large-scale simultaneous hypothesis testing: the choice of a null hypothesis, Journal of \
                     the American Statistical Association 99, 96-104 (2004)";
const PINELIS: &str = "I. Pinelis, Extremal probabilistic problems and Hotelling's T^2 test under a symmetry \
                       condition, Annals of Statistics 22, 357-368 (1994)";

pub fn account(set_up: &SetUp, verdicts: &Verdicts, blocks: usize, rows: usize) -> Account {
    let (Window { own, first, near, last, .. }, testing) = (set_up.window, &set_up.study.testing);
    let last_near = first + near - 1;
    let mut paragraph = format!(
        "Each variable drove small reservoirs of its own (Jaeger and Haas 2004). For each target, a weighted linear model was built stepwise \
         from its own past (lags 1 to {own}) and from the other variables' values, reservoir components and products \
         (lags {first} to {last_near}; delays up to {last} were searched for). Links were ranked by how much the \
         source improved that model, plus measures of association."
    );
    if set_up.is_long() {
        paragraph += &format!(
            " The terms were chosen on {} evenly spread rows, extended by any that all rows showed to be missing, and \
             fitted to all rows.",
            set_up.sample_rows()
        );
    }
    let mut citations = vec![JAEGER.to_owned()];
    if testing.surrogates > 0 {
        paragraph += &format!(
            " Each source was tested against the model without it, by random sign changes of the residual in {blocks} \
             blocks of time. To count as direct, its effect also had to stand out from an empirical null (Efron 2004). \
             The variance of that null allowed for indirect and reverse paths, common causes and crosstalk, the model's own error, \
             and measurement noise and hidden drivers, in proportions fitted to all pairs."
        );
        citations.push(EFRON.to_owned());
    }
    if testing.sequential {
        paragraph += &format!(
            " At most {} sign patterns were drawn for a link; where the upper bound of Pinelis (1994) on the p-value was at most \
             1/{}, the bound was reported.",
            testing.surrogates.min(MOST_DRAWS),
            MOST_DRAWS + 1
        );
        citations.push(PINELIS.to_owned());
        let level = set_up.hopeless_level();
        if level < 1.0 {
            paragraph += &format!(
                " A pair kept the p-value of a chi-squared approximation if that was above {:.2e}.",
                CONSTANTS.drawn_share * level
            );
        }
    }
    let mut settings = json!({
        "own_lags": [1, own],
        "tested_lags": [first, last_near],
        "searched_lags": [first, last],
        "blocks": blocks,
        "inflation": verdicts.inflation,
        "discount": verdicts.discount,
        "rivals": Rival::ALL.iter().map(|&rival| name(rival).to_owned()).zip(verdicts.deviations.iter().map(|&size| size.into())).collect::<serde_json::Map<_, _>>(),
    });
    record_constants(&mut settings);
    let score = "the evidence for a link, on a logarithmic scale".to_owned();
    Account { settings, rows_fitted: rows, paragraph, citations, score, strength: Account::SLOPE.to_owned() }
}

pub fn allowances(fitted: &Fitted, noise_is_shared: bool, verdicts: &Verdicts) -> Vec<String> {
    let (all, smooth) = (fitted.variables.len(), fitted.variables.iter().filter(|its| its.added_noise > 0.0).count());
    let smooth = (smooth > 0)
        .then(|| format!("{smooth} of {all} variables are smooth and free of noise, so a little was added to them"));
    let shared = noise_is_shared.then(|| "all nodes share some of their noise".to_owned());
    let reference = sums_to_nothing(&fitted.set_up.study.recording)
        .then(|| "the variables add up to a constant in every row, as under an average reference".to_owned());
    let clause = |rival| match rival {
        Rival::Path => "some nodes predict a target through its drivers",
        Rival::Resemblance => "some nodes predict a target because they resemble its drivers",
        Rival::Reverse => "some nodes predict their own drivers, as measurement noise or filters make them",
        Rival::CommonCause => "something that was not recorded, or a common reference, moves several nodes at once",
        Rival::Crosstalk => "some pairs move together within a row, as crosstalk or fast links make them",
        Rival::ModelError => "the fitted effects of strong drivers leave errors that other nodes predict",
        Rival::Background => "some pairs predict each other faintly, as measurement noise or hidden drivers make them",
    };
    let present = Rival::ALL.into_iter().filter(|rival| verdicts.present.contains(rival));
    smooth.into_iter().chain(reference).chain(shared).chain(present.map(|rival| clause(rival).to_owned())).collect()
}

/// Up to the rounding of a file. An exact dependence has already cost the recording a variable.
fn sums_to_nothing(recording: &Recording) -> bool {
    const ROUNDING: f64 = 1e-4;
    let all = recording.values.view();
    let values = all.columns(0, recording.covariates().start);
    let variances = (0..values.ncols()).map(|variable| recording.deviation(variable).powi(2));
    values.column_sum().variance() < ROUNDING * variances.sum::<f64>() / values.ncols() as f64
}

fn name(rival: Rival) -> &'static str {
    match rival {
        Rival::Path => "path",
        Rival::Resemblance => "resemblance",
        Rival::Reverse => "reverse",
        Rival::CommonCause => "common_cause",
        Rival::Crosstalk => "crosstalk",
        Rival::ModelError => "model_error",
        Rival::Background => "background",
    }
}
