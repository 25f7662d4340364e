//! Who may replace what in an output folder.
//!
//! A command replaces only files that it writes itself, or that an earlier run of its own kind wrote. It never
//! replaces one of its inputs.

mod commit;
mod summary;

pub use summary::{Kind, read_summary};

use crate::bundle::Bundle;
use crate::error::{Error, Result, at};
use commit::{Draft, SUMMARY};
use serde_json::{Map, Value, json};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use summary::{FORMAT_VERSION, Stored};

/// Each lost attempt means that another run has stored its result meanwhile.
const ATTEMPTS: usize = 100;

/// What a command wants a folder for.
#[derive(Clone, Debug)]
pub struct Claim {
    pub kind: Kind,
    /// The job's digest, and then any other by which an earlier release knew it.
    pub digests: Vec<String>,
    /// The files that the command reads.
    pub inputs: Vec<PathBuf>,
    pub force: bool,
}

/// An output folder that one job may write to.
pub struct Folder {
    path: PathBuf,
    claim: Claim,
}

impl Folder {
    /// Creates the folder, and finds what would stand in the result's way, before any work is spent.
    pub fn claim(path: &Path, claim: Claim) -> Result<Self> {
        let folder = Self { path: path.to_owned(), claim };
        let names = folder.claim.kind.files().iter().chain([&SUMMARY]).map(|&name| name.to_owned());
        folder.superseded(&names.collect::<Vec<_>>())?;
        fs::create_dir_all(path).map_err(at(path))?;
        Draft::new(path)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores a result whole, in the place of the one that is there. Returns its summary.
    pub fn store(&self, bundle: Bundle) -> Result<Value> {
        let names: Vec<String> = bundle.files.iter().map(|file| file.0.clone()).chain([SUMMARY.to_owned()]).collect();
        let mut whole = Bundle { files: bundle.files, ..Bundle::default() };
        whole.add_fields(json!({"format_version": FORMAT_VERSION, "reslink": env!("CARGO_PKG_VERSION")}));
        whole.add_fields(json!({"job": self.claim.digests.first()}));
        whole.summary.extend(bundle.summary);
        whole.add_fields(json!({"files": names}));
        self.replace(whole, || self.superseded(&names))
    }

    /// Stores the evaluation of the links in `scored`. If those are this folder's own, it is added to their result.
    /// Returns warnings.
    pub fn store_evaluation(path: &Path, claim: Claim, scored: &Path, evaluation: Bundle) -> Result<Vec<String>> {
        match Stored::find(path)?.filter(|stored| stored.kind == Kind::Inference) {
            None => Self::claim(path, claim)?.store(evaluation).map(|_| Vec::new()),
            Some(result) if is_same_file(scored, path) || is_same_file(scored, &path.join("links.csv")) => {
                Self { path: path.to_owned(), claim }.add_evaluation(result, evaluation)
            }
            Some(_) => Err(Error::AnotherAnalysis(path.to_owned())),
        }
    }

    fn add_evaluation(&self, result: Stored, mut evaluation: Bundle) -> Result<Vec<String>> {
        const ADDED_WARNINGS: &str = "evaluation_warnings";
        let Stored { mut summary, mut files, .. } = result;
        let new_warnings = evaluation.summary.shift_remove("warnings").unwrap_or_default();
        let differs = evaluation.summary.iter().any(|(name, new)| summary.get(name).is_some_and(|old| old != new));
        if differs && !self.claim.force {
            return Err(Error::Evaluated(self.path.clone()));
        }
        // The report is made from more than the folder holds, so only a run of the job can renew it.
        let in_report = summary.contains_key("auroc") && !summary.contains_key(ADDED_WARNINGS);
        let outdated = (differs && in_report).then(|| {
            "report.html still shows the earlier evaluation. To renew it, run infer again with this --truth".to_owned()
        });

        let list = |value: Option<&Value>| value.and_then(Value::as_array).cloned().unwrap_or_default();
        let (mut warnings, earlier) = (list(summary.get("warnings")), list(summary.get(ADDED_WARNINGS)));
        let fresh = list(Some(&new_warnings));
        warnings.retain(|warning| !earlier.contains(warning) && !fresh.contains(warning));
        warnings.extend(fresh);
        summary.extend(evaluation.summary);
        summary.insert("warnings".to_owned(), warnings.into());
        if differs || !in_report {
            summary.insert(ADDED_WARNINGS.to_owned(), new_warnings);
        }

        let names: Vec<String> = evaluation.files.iter().map(|file| file.0.clone()).collect();
        self.check_free(&names, &files)?;
        let is_evaluations = |name: &mut String| Kind::Evaluation.files().contains(&name.as_str());
        let old = self.without_inputs(files.extract_if(.., is_evaluations).collect());
        files.splice(1..1, names);
        summary.insert("files".to_owned(), files.into());
        self.replace(Bundle { summary, files: evaluation.files }, || Ok(old.clone()))?;
        Ok(outdated.into_iter().collect())
    }

    /// `old` is asked at each attempt for the files that are to go, since another run may have stored others.
    fn replace(&self, bundle: Bundle, old: impl Fn() -> Result<Vec<String>>) -> Result<Value> {
        let (summary, mut files): (Map<_, _>, _) = (bundle.summary, bundle.files);
        let summary = Value::Object(summary);
        files.push((SUMMARY.to_owned(), format!("{summary:#}\n").into_bytes()));
        for _ in 0..ATTEMPTS {
            let old = old()?;
            let committed = Draft::new(&self.path)?.commit(&files, &old)?;
            commit::finish(&self.path)?;
            if committed {
                commit::delete_drafts(&self.path);
                return Ok(summary);
            }
        }
        Err(at(&self.path)(io::Error::other("other runs keep storing results here")))
    }

    /// The files of the earlier result that give way to one with the files `names`.
    fn superseded(&self, names: &[String]) -> Result<Vec<String>> {
        let mut attempts = 0..ATTEMPTS;
        loop {
            let stored = Stored::find(&self.path)?;
            let verdict = self.judge(stored.as_ref(), names);
            // Files that another run is just moving in would seem to be nobody's.
            let settled = || Ok(!commit::is_under_way(&self.path) && Stored::find(&self.path)? == stored);
            if verdict.is_ok() || attempts.next().is_none() || settled()? {
                return verdict;
            }
        }
    }

    fn judge(&self, stored: Option<&Stored>, names: &[String]) -> Result<Vec<String>> {
        let (Claim { kind, digests, force, .. }, path) = (&self.claim, self.path.clone());
        let own = stored.filter(|stored| stored.kind == *kind).map_or(&[][..], |stored| &stored.files);
        match (self.check_free(names, own), stored) {
            (Err(input @ Error::Input(_)), _) => Err(input),
            (_, Some(stored)) if !force && stored.kind != *kind => {
                Err(Error::AnotherKind { path, what: stored.kind.noun() })
            }
            (_, Some(stored)) if !force && !digests.contains(&stored.job) => Err(Error::AnotherJob(path)),
            (free, _) => free.map(|()| self.without_inputs(own.to_vec())),
        }
    }

    /// `own` are the files that may be replaced without force.
    fn check_free(&self, names: &[String], own: &[String]) -> Result<()> {
        if let Some(input) = names.iter().find(|name| self.is_input(name)) {
            return Err(Error::Input(self.path.join(input)));
        }
        names.iter().try_for_each(|name| match (self.path.join(name), self.claim.force || own.contains(name)) {
            (path, _) if path.is_dir() => Err(at(&path)(io::ErrorKind::IsADirectory.into())),
            (path, false) if path.symlink_metadata().is_ok() => Err(Error::ForeignFile(path)),
            _ => Ok(()),
        })
    }

    fn without_inputs(&self, mut names: Vec<String>) -> Vec<String> {
        names.retain(|name| !self.is_input(name) && !self.path.join(name).is_dir());
        names
    }

    fn is_input(&self, name: &str) -> bool {
        self.claim.inputs.iter().any(|input| is_same_file(input, &self.path.join(name)))
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(path: &Path, job: &str, further: &str, force: bool) -> Result<Value> {
        let files = ["weights.csv", further].map(|name| (name.to_owned(), job.into())).into();
        let claim = Claim { kind: Kind::Weights, digests: vec![job.to_owned()], inputs: Vec::new(), force };
        Folder::claim(path, claim)?.store(Bundle { files, ..Bundle::default() })
    }

    fn names(path: &Path) -> Vec<String> {
        let entries = fs::read_dir(path).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn only_the_same_job_or_force_replaces_a_result() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        store(path, "first", "a.csv", false).unwrap();
        store(path, "first", "a.csv", false).unwrap();
        assert!(matches!(store(path, "second", "b.csv", false), Err(Error::AnotherJob(_))));
        store(path, "second", "b.csv", true).unwrap();
        assert_eq!(names(path), ["b.csv", SUMMARY, "weights.csv"]);
    }

    #[test]
    fn a_users_own_file_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.csv"), "mine").unwrap();
        assert!(matches!(store(folder.path(), "job", "a.csv", false), Err(Error::ForeignFile(_))));
        assert_eq!(fs::read(folder.path().join("a.csv")).unwrap(), b"mine");
    }

    #[test]
    fn identical_runs_that_race_all_succeed() {
        for _ in 0..100 {
            let folder = tempfile::tempdir().unwrap();
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| store(folder.path(), "job", "a.csv", false).unwrap());
                }
            });
            assert_eq!(names(folder.path()), ["a.csv", SUMMARY, "weights.csv"]);
        }
    }
}
