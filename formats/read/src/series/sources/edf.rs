//! EDF, EDF+ and BDF. A header of fixed-width text is followed by records, each of which holds the same stretch of time
//! for one signal after another, as integers of 16 bits, or of 24 in BDF.

use super::frame::{Field, Frame, Kind, Outputs};
use crate::arrays::{self, Flat, Scalar};
use crate::disk::{Disk, Store};
use crate::error::{Problem, quote};
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use crate::series::select::Picks;
use crate::table::usual;
use reslink_common::Span;
use std::ops::Range;

/// Of the header's first part, and of each signal's share in the rest.
const HEADER_BYTES: usize = 256;
const TILE_VALUES: usize = 1 << 16;

struct Header {
    signals: Vec<Signal>,
    records: usize,
    /// In a record.
    samples: usize,
    seconds: f64,
    scalar: Scalar,
    /// Time may pass between records.
    discontinuous: bool,
}

struct Signal {
    label: String,
    /// Its samples in each record.
    within: Range<usize>,
    gain: f64,
    offset: f64,
}

pub(super) fn columns(disk: &Disk, options: &SeriesOptions) -> Result<Columns, Problem> {
    let header = Header::read(disk)?;
    let (annotations, signals): (Vec<&Signal>, Vec<&Signal>) = header
        .signals
        .iter()
        .partition(|signal| matches!(signal.label.as_str(), "EDF Annotations" | "BDF Annotations"));
    let picks = Picks::among(&Vec::from_iter(signals.iter().map(|signal| signal.label.clone())), options)?;
    let is_trigger = |signal: &Signal| signal.label.eq_ignore_ascii_case("status");
    let wanted = signals
        .iter()
        .enumerate()
        .filter(|&(at, signal)| picks.is_named(at) || (picks.is_wanted(at) && !is_trigger(signal)));
    let samples = usual(wanted.map(|(_, signal)| signal.within.len()));
    if samples == 0 {
        return Err(Problem::unsuitable("the file has no signal, or only annotations"));
    }
    let rate = |samples: usize| Span::new(samples as f64 / header.seconds, None);
    let mut about = Columns { oriented: true, declared: true, ..Columns::default() };
    about.set_rate(Some(samples as f64 / header.seconds));
    if let Some(clock) = annotations.first().filter(|_| header.discontinuous) {
        let onsets =
            (0..header.records).map(|record| header.onset(disk, clock, record)).collect::<Result<Vec<_>, _>>()?;
        let is_late = |&record: &usize| {
            (onsets[record] - onsets[record - 1] - header.seconds).abs() > 0.5 * header.seconds / samples as f64
        };
        about.jumps = (1..header.records).filter(is_late).map(|record| record * samples).collect();
    }
    let field = |signal: &&Signal| {
        let kind = match signal.within.len() {
            own if own == samples => Kind::Numbers,
            own => Kind::Unreadable(format!("sampled at {} Hz, and the others at {} Hz", rate(own), rate(samples))),
        };
        Field { optional: is_trigger(signal), ..Field::new(&signal.label, kind) }
    };
    let mut frame = Frame::new(header.records * samples, about);
    frame.add(signals.iter().map(field).collect(), |outputs, _| header.fill(disk, &signals, outputs));
    frame.load(options)
}

impl Header {
    fn read(disk: &Disk) -> Result<Self, Problem> {
        let start = disk.read(0, HEADER_BYTES)?;
        let count = whole(&start[252..256], "the number of signals")?;
        disk.holds(HEADER_BYTES as u64, (count * HEADER_BYTES) as u64, "the header")?;
        let rest = disk.read(HEADER_BYTES as u64, count * HEADER_BYTES)?;
        let (mut signals, mut samples) = (Vec::new(), 0);
        for signal in 0..count {
            // The header has one field for all signals, and then the next.
            let field = |before: usize, width: usize| &rest[before * count + signal * width..][..width];
            let label = String::from_utf8_lossy(field(0, 16)).trim_matches([' ', '\0']).to_owned();
            let what = |part: &str| format!("the {part} of {}", quote(&label));
            let [least, most, lowest, highest] =
                [104, 112, 120, 128].map(|before| number(field(before, 8), &what("range")));
            let (least, lowest) = (least?, lowest?);
            // A signal without a range keeps its integers.
            let gain = Some((most? - least) / (highest? - lowest)).filter(|gain| gain.is_normal()).unwrap_or(1.0);
            let first = samples;
            samples += whole(field(216, 8), &what("number of samples"))?;
            signals.push(Signal { label, within: first..samples, gain, offset: least - gain * lowest });
        }
        let scalar =
            Scalar::new(arrays::Kind::Signed, if start[0] == 0xff { 3 } else { 2 }, false).expect("both are numbers");
        let discontinuous = matches!(&start[192..197], b"EDF+D" | b"BDF+D");
        let seconds = number(&start[244..252], "the duration of a record")?;
        let mut header = Self { signals, records: 0, samples, seconds, scalar, discontinuous };
        let record_bytes = (samples * scalar.size) as u64;
        let stored = (disk.length - header.place(0, 0)).checked_div(record_bytes).unwrap_or(0) as usize;
        // A recorder that was never stopped leaves -1.
        header.records = match number(&start[236..244], "the number of records")? {
            ..0.0 => stored,
            claimed if claimed <= stored as f64 => claimed as usize,
            claimed => {
                return Err(Problem::corrupt(
                    format!("byte {}", disk.length),
                    format!("only {stored} of its {claimed} records are there"),
                ));
            }
        };
        Ok(header)
    }

    fn place(&self, record: usize, sample: usize) -> u64 {
        ((self.signals.len() + 1) * HEADER_BYTES + (record * self.samples + sample) * self.scalar.size) as u64
    }

    /// A record's first annotation is its time, which byte 20 ends.
    fn onset(&self, disk: &Disk, annotations: &Signal, record: usize) -> Result<f64, Problem> {
        let text =
            disk.read(self.place(record, annotations.within.start), annotations.within.len() * self.scalar.size)?;
        number(text.split(|&byte| byte == 20).next().unwrap_or_default(), &format!("the time of record {}", record + 1))
    }

    fn fill(&self, disk: &Disk, signals: &[&Signal], outputs: Outputs) -> Result<(), Problem> {
        let (first, last) = (signals[outputs[0].0], signals[outputs[outputs.len() - 1].0]);
        let (span, samples) = (first.within.start..last.within.end, first.within.len());
        let strides = vec![self.samples * self.scalar.size, self.scalar.size];
        let source =
            Flat { store: Store::File(disk.clone()).into(), start: self.place(0, 0), scalar: self.scalar, strides }
                .tiles(false);
        let step = TILE_VALUES.div_ceil(span.len());
        let mut tiles = Vec::from_iter(
            (0..self.records).step_by(step).map(|start| (start..self.records.min(start + step), Vec::new())),
        );
        for (signal, cells) in outputs {
            tiles
                .iter_mut()
                .zip(cells.chunks_mut(step * samples))
                .for_each(|((_, strips), cells)| strips.push((signals[signal], cells)));
        }
        let results = reslink_numerics::map(tiles, |(records, strips)| {
            let stored = (source.read)(&[records, span.clone()])?;
            for (signal, cells) in strips {
                for (cells, record) in cells.chunks_mut(samples).zip(stored.chunks(span.len())) {
                    let own = &record[signal.within.start - span.start..];
                    cells.iter_mut().zip(own).for_each(|(cell, stored)| *cell = stored * signal.gain + signal.offset);
                }
            }
            Ok(())
        });
        results.into_iter().collect()
    }
}

/// Some recorders write a decimal comma, or pad with zero bytes.
fn number(field: &[u8], what: &str) -> Result<f64, Problem> {
    let text = String::from_utf8_lossy(field).trim_matches([' ', '\0']).replace(',', ".");
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| Problem::corrupt(what, format!("{} is not a number", quote(&text))))
}

fn whole(field: &[u8], what: &str) -> Result<usize, Problem> {
    let count = number(field, what)?;
    crate::cell::number::whole(count)
        .filter(|&count| count < 100_000_000)
        .ok_or_else(|| Problem::corrupt(what, format!("{count} is not a count")))
}
