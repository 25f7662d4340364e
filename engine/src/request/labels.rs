//! The columns that name each row's condition or subject.

use super::infer::Infer;
use crate::error::{Error, ErrorKind, Result};
use reslink_common::{Labelled, Series, list_names, matches};
use std::collections::BTreeSet;

impl Infer {
    /// The labels of `--by` in each of some named series, or none without that option. `place` says where one is from.
    pub(super) fn conditions(
        &self,
        all: &mut [(String, Series)],
        place: impl Fn(&str) -> Vec<String>,
    ) -> Result<Vec<Labelled>> {
        let (Some(column), mut found) = (&self.asked.by, Vec::new()) else { return Ok(Vec::new()) };
        for (name, series) in all {
            let labels = self.take_labels(series, column).map_err(|error| error.in_files(&place(name)))?;
            let fits = Vec::from_iter(self.asked.contrast.iter().map(|label| labels.matching(label)));
            let unused = labels.names.iter().enumerate().filter(|&(level, _)| fits.iter().all(|fits| !fits[level]));
            let unused = Vec::from_iter(unused.map(|(_, name)| name));
            series.warnings.extend(
                (!unused.is_empty())
                    .then(|| format!("the contrast leaves out the rows labelled {}", list_names(&unused))),
            );
            found.push(labels);
        }
        self.check_contrast(&found).map(|()| found)
    }

    /// Takes a column of labels out of the series, unless it is a covariate too.
    pub(super) fn take_labels(&self, series: &mut Series, name: &str) -> Result<Labelled> {
        let column = series.position(name).map_err(reslink_inference::Error::from)?;
        let labels = series.labels(column);
        if !self.covariates.iter().flat_map(|list| list.split(',')).any(|pattern| matches(pattern.trim(), name)) {
            series.remove_columns(&[column]);
        }
        Ok(labels)
    }

    /// A label that no row has is likely misspelt.
    fn check_contrast(&self, recordings: &[Labelled]) -> Result<()> {
        let is_absent = |label: &&String| recordings.iter().all(|labels| !labels.matching(label).contains(&true));
        let Some(absent) = self.asked.contrast.iter().find(is_absent) else { return Ok(()) };
        let known = Vec::from_iter(recordings.iter().flat_map(|labels| &labels.names).collect::<BTreeSet<_>>());
        let cause = format!("--contrast: no row has the label \"{absent}\"; the labels are {}", list_names(&known));
        Err(Error::new(ErrorKind::Option, cause))
    }
}
