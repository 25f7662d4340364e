//! The bytes of a segment: a line with the format version, then records.
//!
//! A record is [`MARK`], the task (u32) and the result's length (u64), the result, and a checksum of all that.
//! Numbers are little-endian. After any damage the reader looks for the next mark, so only damaged records are lost.

use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

const VERSION: u32 = 1;
const TITLE: &str = "reslink journal ";
const MARK: [u8; 4] = *b"\xF7rec";
const HEAD: usize = MARK.len() + 4 + 8;
const CHECKSUM: usize = 16;

/// What a record has besides its result.
pub(super) const OVERHEAD: usize = HEAD + CHECKSUM;

/// Keys the checksums, so that no record passes for one of another job, build or stage, even in a renamed file.
#[derive(Clone, Copy)]
pub(super) struct Key([u8; 32]);

impl Key {
    pub fn new(owner: &str) -> Self {
        Self(blake3::hash(owner.as_bytes()).into())
    }

    fn checksum(self, head: &[u8], result: &[u8]) -> [u8; CHECKSUM] {
        let digest = blake3::Hasher::new_keyed(&self.0).update(head).update(result).finalize();
        std::array::from_fn(|at| digest.as_bytes()[at])
    }
}

pub(super) fn write_title(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{TITLE}{VERSION}")
}

pub(super) fn write(out: &mut impl Write, key: Key, task: u32, result: &[u8]) -> io::Result<()> {
    let head = [&MARK[..], &task.to_le_bytes(), &(result.len() as u64).to_le_bytes()].concat();
    [&head, result, &key.checksum(&head, result)].into_iter().try_for_each(|part| out.write_all(part))
}

/// Passes each sound record of a segment to `found`, with where it starts. Returns how many bytes belong to none.
///
/// A damaged title does not cost the records.
pub(super) fn scan(
    mut segment: impl BufRead + Seek,
    key: Key,
    mut found: impl FnMut(u32, Vec<u8>, u64),
) -> io::Result<u64> {
    let (end, mut title, mut stated) = (segment.seek(SeekFrom::End(0))?, Vec::new(), Vec::new());
    write_title(&mut title)?;
    segment.rewind()?;
    segment.by_ref().take(title.len() as u64).read_to_end(&mut stated)?;
    let mut at = segment.seek(SeekFrom::Start(if stated == title { title.len() as u64 } else { 0 }))?;
    let (mut damaged, mut head) = (0, [0; HEAD]);
    while let Some(room) = (end - at).checked_sub(OVERHEAD as u64) {
        segment.read_exact(&mut head)?;
        let mut record = head.to_vec();
        if let Some((_, length)) = read_head(&head).filter(|&(_, length)| length <= room) {
            record.resize(length as usize + OVERHEAD, 0);
            segment.read_exact(&mut record[HEAD..])?;
        }
        let size = record.len();
        match open(record, key) {
            Some((task, result)) => {
                found(task, result, at);
                at += size as u64;
            }
            None => {
                segment.seek_relative(1 - size as i64)?;
                (at, damaged) = (at + 1, damaged + 1);
            }
        }
    }
    Ok(damaged + end - at)
}

/// The task, and the length of its result.
fn read_head(record: &[u8]) -> Option<(u32, u64)> {
    let (task, rest) = record.strip_prefix(&MARK)?.split_first_chunk()?;
    Some((u32::from_le_bytes(*task), u64::from_le_bytes(*rest.first_chunk()?)))
}

/// The task and the result of one whole record, if it is sound.
pub(super) fn open(mut record: Vec<u8>, key: Key) -> Option<(u32, Vec<u8>)> {
    let ((task, _), (head, rest)) = (read_head(&record)?, record.split_at_checked(HEAD)?);
    let (result, checksum) = rest.split_last_chunk()?;
    (*checksum == key.checksum(head, result)).then_some(())?;
    record.truncate(record.len() - CHECKSUM);
    record.drain(..HEAD);
    Some((task, record))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::Index;

    fn records(bytes: &[u8], key: Key) -> Vec<(u32, Vec<u8>)> {
        let mut found = Vec::new();
        scan(io::Cursor::new(bytes), key, |task, result, _| found.push((task, result))).unwrap();
        found
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn damage_costs_exactly_the_records_that_it_touches(
            results in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..40), 1..20),
            (start, length, fill, cut) in (any::<Index>(), 0..200usize, any::<u8>(), any::<Index>()),
        ) {
            let (key, mut sound, mut spans) = (Key::new("job build"), Vec::new(), Vec::new());
            for (task, result) in (0..).zip(&results) {
                let start = sound.len();
                write(&mut sound, key, task, result).unwrap();
                spans.push(start..sound.len());
            }
            let mut damaged = sound.clone();
            damaged.iter_mut().skip(start.index(sound.len())).take(length).for_each(|byte| *byte = fill);
            damaged.truncate(sound.len() - cut.index(sound.len()) / 4);
            let intact = |task: u32| damaged.get(spans[task as usize].clone()) == sound.get(spans[task as usize].clone());
            let expected: Vec<_> = (0..).zip(results).filter(|&(task, _)| intact(task)).collect();
            prop_assert_eq!(records(&damaged, key), expected);
        }
    }

    #[test]
    fn records_of_another_job_or_build_do_not_pass() {
        let mut bytes = Vec::new();
        write(&mut bytes, Key::new("job build"), 0, b"result").unwrap();
        assert_eq!(records(&bytes, Key::new("job other")), []);
        assert_eq!(records(&bytes, Key::new("other build")), []);
    }

    #[test]
    fn version_1_stays_readable() {
        let stored = b"reslink journal 1\n\xF7rec\x07\0\0\0\x02\0\0\0\0\0\0\0ok\
            \xD5\x4D\x24\x7A\x47\x72\x4D\x53\x28\x5C\x9F\x06\xD7\xE5\x3F\x0F";
        assert_eq!(records(stored, Key::new("job build")), [(7, b"ok".to_vec())]);
        assert_eq!(scan(io::Cursor::new(stored), Key::new("job build"), |_, _, _| ()).unwrap(), 0);
    }
}
