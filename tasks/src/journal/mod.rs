//! Task results on disk.
//!
//! A journal is a folder of segments. For each stage in which a run has something to record, it creates a segment of
//! its own and only ever appends to it. With one writer to a file there is nothing to lock, which is what NFS and
//! Lustre need, and runs that overlap by mistake only repeat work.
//!
//! A segment's name gives its job and its build. Results are opaque, and another build may compute them differently,
//! so those of other builds are kept but not used.

mod place;
mod record;

pub(crate) use place::Place;

use crate::error::{Error, Result, at};
use crate::files;
use crate::shards::Shard;
use place::Source;
use record::Key;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const EXTENSION: &str = ".journal";

pub struct Journal {
    folder: PathBuf,
    digests: Vec<String>,
    build: String,
    /// Which shard writes, or `all`.
    part: String,
    /// Created with their first records, so that a run which achieved nothing leaves nothing.
    written: Vec<Written>,
}

struct Written {
    stage: usize,
    path: PathBuf,
    file: Arc<File>,
    titled: bool,
}

/// What the name `JOB_BUILD_PART_STAGE_RANDOM.journal` says. Before there were stages, names had no `STAGE`.
struct Segment {
    path: PathBuf,
    job: String,
    build: String,
    part: String,
    stage: String,
}

impl Journal {
    /// `digests` has the job's, and then any other by which an earlier release knew it.
    pub fn new(folder: &Path, digests: &[String], build: &str) -> Self {
        let (folder, digests, build) = (folder.to_owned(), digests.to_vec(), build.to_owned());
        Self { folder, digests, build, part: "all".to_owned(), written: Vec::new() }
    }

    pub fn of_shard(self, Shard { index, of }: Shard) -> Self {
        Self { part: format!("{index}of{of}"), ..self }
    }

    /// Refuses a folder in which another job keeps its progress, or with `force` deletes that progress.
    pub fn claim(&self, force: bool) -> Result<()> {
        let (own, others): (Vec<_>, Vec<_>) = self.segments()?.into_iter().partition(|found| self.is_own(found));
        if force {
            return others.iter().try_for_each(|other| files::remove(&other.path));
        }
        if own.is_empty() && !others.is_empty() { Err(Error::AnotherJob(self.folder.clone())) } else { Ok(()) }
    }

    /// Passes each result of this job, build and stage to `found`, with its place. Returns warnings about what could not be used.
    ///
    /// With `own_part` it reads only what this shard wrote, so that a thousand shards do not each read all the others.
    pub(crate) fn replay(
        &self,
        stage: usize,
        own_part: bool,
        mut found: impl FnMut(u32, Vec<u8>, Place),
    ) -> Result<Vec<String>> {
        let (mut warnings, mut other_builds) = (Vec::new(), BTreeSet::new());
        for segment in self.segments()? {
            if !self.is_own(&segment) || own_part && segment.part != self.part {
                continue;
            }
            if segment.build != self.build {
                other_builds.insert(segment.build);
                continue;
            }
            if segment.stage != stage.to_string() {
                continue;
            }
            let source = Arc::new(Source { path: segment.path.clone(), file: None, key: self.key(stage) });
            let placed = |task, result: Vec<u8>, start| {
                let place = Place { source: source.clone(), start, length: result.len() };
                found(task, result, place);
            };
            let scan = |file| record::scan(BufReader::with_capacity(1 << 16, file), source.key, placed);
            let damaged = File::open(&segment.path).and_then(scan).map_err(at(&segment.path))?;
            if damaged > 0 {
                let path = segment.path.display();
                warnings.push(format!("{path}: {damaged} bytes are cut or damaged; their tasks are computed again"));
            }
        }
        warnings.extend(other_builds.iter().map(|other| {
            format!(
                "{} holds task results of reslink {other}, and this is {}. Builds may compute differently, so those \
                 results are kept but not used",
                self.folder.display(),
                self.build
            )
        }));
        Ok(warnings)
    }

    /// Returns where each result lies. After an error the same records may be appended again.
    pub(crate) fn append<'a>(
        &mut self,
        stage: usize,
        records: impl Iterator<Item = (u32, &'a [u8])>,
    ) -> Result<Vec<Place>> {
        let key = self.key(stage);
        if self.written.last().is_none_or(|last| last.stage != stage) {
            let Self { digests, build, part, .. } = &*self;
            let name = format!("{}_{build}_{part}_{stage}_{:016x}{EXTENSION}", digests[0], rand::random::<u64>());
            let path = self.folder.join(name);
            let file = fs::create_dir_all(&self.folder).and_then(|()| File::create_new(&path));
            self.written.push(Written { stage, path, file: file.map_err(at(&self.folder))?.into(), titled: false });
        }
        let Some(Written { path, file, titled, .. }) = self.written.last_mut() else { return Ok(Vec::new()) };
        let (source, mut places) = (Arc::new(Source { path: path.clone(), file: Some(file.clone()), key }), Vec::new());
        let write = || -> io::Result<()> {
            let mut out = BufWriter::with_capacity(1 << 16, &**file);
            if !*titled {
                record::write_title(&mut out)?;
            }
            let mut start = out.stream_position()?;
            for (task, result) in records {
                record::write(&mut out, key, task, result)?;
                places.push(Place { source: source.clone(), start, length: result.len() });
                start += (result.len() + record::OVERHEAD) as u64;
            }
            out.flush()
        };
        write().map_err(at(path))?;
        *titled = true;
        Ok(places)
    }

    /// What was appended already survives the death of this process. This makes it survive that of the machine.
    pub(crate) fn sync(&self) -> Result<()> {
        self.written.iter().try_for_each(|written| written.file.sync_data().map_err(at(&written.path)))?;
        files::sync_folder(&self.folder);
        Ok(())
    }

    /// Deletes what this run wrote.
    pub(crate) fn discard(&mut self) {
        for written in self.written.drain(..) {
            let _ = fs::remove_file(written.path).and_then(|()| fs::remove_dir(&self.folder));
        }
    }

    fn key(&self, stage: usize) -> Key {
        Key::new(&format!("{} {} {stage}", self.digests[0], self.build))
    }

    fn is_own(&self, segment: &Segment) -> bool {
        self.digests.contains(&segment.job)
    }

    fn segments(&self) -> Result<Vec<Segment>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(at(&self.folder))?,
        };
        let parse = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let mut fields = name.strip_suffix(EXTENSION)?.split('_').map(str::to_owned);
            let [job, build, part, stage] = [fields.next()?, fields.next()?, fields.next()?, fields.next()?];
            Some(Segment { path: entry.path(), job, build, part, stage })
        };
        Ok(entries.into_iter().filter_map(parse).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(folder: &Path, job: &str, build: &str) -> Journal {
        Journal::new(folder, &[job.to_owned()], build)
    }

    fn record(folder: &Path, job: &str, build: &str, task: u32) {
        open(folder, job, build).append(0, [(task, &b"result"[..])].into_iter()).unwrap();
    }

    fn replay(folder: &Path, job: &str, build: &str) -> (BTreeSet<u32>, Vec<String>) {
        let mut tasks = BTreeSet::new();
        let warnings = open(folder, job, build).replay(0, false, |task, _, _| tasks.extend([task])).unwrap();
        (tasks, warnings)
    }

    #[test]
    fn results_of_other_builds_and_stages_are_kept_apart() {
        let folder = tempfile::tempdir().unwrap();
        for (build, task) in [("old", 0), ("old", 1), ("new", 2)] {
            record(folder.path(), "job", build, task);
        }
        open(folder.path(), "job", "new").append(1, [(3, &b"later"[..])].into_iter()).unwrap();
        open(folder.path(), "job", "new").claim(true).unwrap();
        let (tasks, warnings) = replay(folder.path(), "job", "new");
        assert_eq!(tasks, [2].into());
        assert!(warnings.len() == 1 && warnings[0].contains("reslink old"), "{warnings:?}");
        assert_eq!(replay(folder.path(), "job", "old").0, [0, 1].into());
    }

    #[test]
    fn only_force_replaces_another_jobs_progress() {
        let folder = tempfile::tempdir().unwrap();
        record(folder.path(), "first", "build", 0);
        let second = open(folder.path(), "second", "build");
        assert!(matches!(second.claim(false), Err(Error::AnotherJob(_))));
        assert_eq!(replay(folder.path(), "first", "build"), ([0].into(), vec![]));
        second.claim(true).unwrap();
        assert_eq!(replay(folder.path(), "first", "build").0, [].into());
    }
}
