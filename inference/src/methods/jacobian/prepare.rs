use super::links::Jacobian;
use super::settings::{Options, Preset, Settings};
use crate::methods::reservoir::scout_lags;
use crate::significance::Null;
use crate::{Error, Lags, Prepared, Result, Study};
use reslink_tasks::Plan;
use serde_json::json;

const MOST_HORIZONS: usize = 200;
const MOST_AUTO_SURROGATES: usize = 100_000;

pub(crate) fn prepare(study: &mut Study, options: &Options) -> Result<Prepared> {
    study.testing.limit_auto(MOST_AUTO_SURROGATES);
    study.choose_null(&[&[Null::Residual][..], &Null::CLASSICAL].concat())?;
    let (study, settings, flip_block) = (study.clone(), Settings::new(options, &study.recording)?, options.flip_block);
    let (scout, horizons) = match (study.lags, settings.preset) {
        (Some(Lags::Range { first, last }), _) if last - first >= MOST_HORIZONS => {
            return Err(Error::setting("lags", format!("this method takes at most {MOST_HORIZONS} lags")));
        }
        (Some(Lags::Range { first, last }), _) => (None, (first..=last).collect()),
        (Some(Lags::Auto), _) | (None, Some(Preset::Delay)) => (scout_lags(&study), vec![1]),
        // The authors' script pairs each state with the sample two steps after its input.
        (None, Some(Preset::Worm)) => (None, vec![2]),
        (None, _) => (None, vec![1]),
    };
    let method = Jacobian::new(study.clone(), settings.clone(), horizons.clone(), flip_block)?;
    let table_rows = study.recording.variables.len().pow(2);
    Ok(match scout {
        None => {
            Prepared { settings: json!([settings, horizons, method.flips.length]), plan: Plan::new(method), table_rows }
        }
        Some(scout) => Prepared {
            settings: json!([settings, Lags::Auto, flip_block]),
            plan: scout.then(&Plan::new(method), move |horizons| {
                Ok(Plan::new(Jacobian::new(study.clone(), settings.clone(), horizons, flip_block)?))
            }),
            table_rows,
        },
    })
}
