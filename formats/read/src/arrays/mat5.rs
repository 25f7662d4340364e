//! MAT-files of level 5, which MATLAB writes for `-v6` and `-v7`, as SciPy and Octave do.
//!
//! A file is a header and a run of elements, each a type, a length and that many bytes. An array is an element
//! whose bytes are elements again: its class, its shape, its name, and then whatever the class needs. The file
//! is read as a stream, so an array's shape is known before its values take any memory. Those that are not compressed
//! stay in the file until they are wanted.

use super::array::count;
use super::catalog::Catalog;
use super::flat::Flat;
use super::node::{DEEPEST, Node};
use super::scalar::{Kind, Scalar};
use crate::disk::{Disk, Store};
use crate::error::Problem;
use crate::{limits, memory};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::rc::Rc;

const HEADER_BYTES: usize = 128;

mod element {
    pub const MATRIX: u32 = 14;
    pub const COMPRESSED: u32 = 15;
    pub const UTF8: u32 = 16;
}

mod class {
    pub const CELL: u32 = 1;
    pub const STRUCT: u32 = 2;
    pub const CHAR: u32 = 4;
    pub const SPARSE: u32 = 5;
    pub const DOUBLE: u32 = 6;
    pub const UINT64: u32 = 15;
    pub const OPAQUE: u32 = 17;
    pub const COMPLEX_FLAG: u32 = 0x800;
    pub const LOGICAL_FLAG: u32 = 0x200;
}

pub(crate) fn is_mat(start: &[u8]) -> bool {
    let marked = matches!(start.get(124..HEADER_BYTES), Some(b"\x00\x01IM" | b"\x01\x00MI"));
    marked || [b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"].iter().any(|text| start.starts_with(*text))
}

/// `disk` is the same file.
pub(crate) fn catalog(file: File, disk: Disk) -> Result<Catalog, Problem> {
    let position = Rc::new(Cell::new(0));
    let mut input = Counted { input: BufReader::new(file), position: Rc::clone(&position) };
    let header = memory::read(&mut input, HEADER_BYTES).map_err(|cause| Problem::reading("the header", cause))?;
    if header.len() < HEADER_BYTES || header.starts_with(b"MATLAB 7.3") {
        return Err(Problem::corrupt(format!("byte {}", header.len()), "the header is incomplete"));
    }
    let mut parser = Parser {
        big_endian: header[126] == b'M',
        place: HEADER_BYTES as u64,
        arrays: 0,
        unpacked: 0,
        file: Some((disk, position)),
    };
    let (mut rest, mut variables) = (part(&mut input, u64::MAX - parser.place), Vec::new());
    while !parser.at_end(&mut rest)? {
        let (name, node) = parser.element(&mut rest, |parser, kind, body| match kind {
            element::COMPRESSED => parser.unpack(body),
            element::MATRIX => parser.array(body, 0),
            _ => Err(parser.broken("this is not a variable")),
        })?;
        // The workspace that objects keep their data in has no name.
        variables.extend((!name.is_empty()).then_some((name, node)));
        parser.place = u64::MAX - rest.limit();
    }
    Ok(Catalog::new(variables, '.'))
}

/// What is left of an element, or of the file.
type Part<'a> = Take<&'a mut dyn BufRead>;

fn part(input: &mut dyn BufRead, length: u64) -> Part<'_> {
    Read::take(input, length)
}

/// A file that tells its position, and in which more can be consumed than was read.
struct Counted {
    input: BufReader<File>,
    position: Rc<Cell<u64>>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&count| self.position.update(|position| position + count as u64))
    }
}

impl BufRead for Counted {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.position.update(|position| position + count as u64);
        // Seeking forward within a file does not fail.
        let _ = self.input.seek_relative(count as i64);
    }
}

struct Parser {
    big_endian: bool,
    /// Where the current variable starts.
    place: u64,
    arrays: usize,
    unpacked: usize,
    /// With the position in it, unless the bytes are being inflated.
    file: Option<(Disk, Rc<Cell<u64>>)>,
}

impl Parser {
    fn broken(&self, cause: impl std::fmt::Display) -> Problem {
        self.failed(io::Error::other(cause.to_string()))
    }

    fn failed(&self, cause: io::Error) -> Problem {
        Problem::reading(format!("the variable that starts at byte {}", self.place), cause)
    }

    fn at_end(&self, input: &mut impl BufRead) -> Result<bool, Problem> {
        input.fill_buf().map(<[u8]>::is_empty).map_err(|cause| self.failed(cause))
    }

    fn skip(&self, input: &mut Part) -> Result<(), Problem> {
        while let length @ 1.. = input.fill_buf().map_err(|cause| self.failed(cause))?.len() {
            input.consume(length);
        }
        Ok(())
    }

    fn word(&self, input: &mut Part) -> Result<u32, Problem> {
        let mut word = [0; 4];
        input.read_exact(&mut word).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.broken("it ends too soon"),
            _ => self.failed(cause),
        })?;
        Ok(if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    /// Takes one element from `input`. `read` gets its type and its bytes, and what it leaves of them is skipped.
    fn element<T>(
        &mut self,
        input: &mut Part,
        read: impl FnOnce(&mut Self, u32, &mut Part) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let tag = self.word(input)?;
        // Up to four bytes share a tag's eight with their type and length.
        let (kind, length, alignment) = match tag >> 16 {
            0 => (tag, u64::from(self.word(input)?), if tag == element::COMPRESSED { 1 } else { 8 }),
            length => (tag & 0xffff, u64::from(length), 4),
        };
        let mut body = part(input, length);
        let found = read(self, kind, &mut body)?;
        self.skip(&mut body)?;
        if body.limit() > 0 {
            return Err(self.broken(format!("it needs {length} bytes where {} are left", length - body.limit())));
        }
        self.skip(&mut part(input, length.next_multiple_of(alignment) - length))?;
        Ok(found)
    }

    /// The type and the bytes of the next element.
    fn stored(&mut self, input: &mut Part) -> Result<(u32, Vec<u8>), Problem> {
        self.element(input, |parser, kind, body| {
            let length = body.limit() as usize;
            Ok((kind, memory::read(body, length).map_err(|cause| parser.failed(cause))?))
        })
    }

    /// Inflates no more than the element inside claims to be.
    fn unpack(&mut self, packed: &mut Part) -> Result<(String, Node), Problem> {
        let mut input = BufReader::new(flate2::bufread::ZlibDecoder::new(packed));
        let file = self.file.take();
        let variable = self.element(&mut part(&mut input, u64::MAX), |parser, kind, body| {
            parser.unpacked = limits::UNPACKED_BYTES.check(parser.unpacked + body.limit() as usize)?;
            parser.matrix(kind, body, 0)
        })?;
        self.file = file;
        // Reading on reaches the checksum.
        if self.at_end(&mut input)? { Ok(variable) } else { Err(self.broken("it unpacks to more than its length")) }
    }

    /// MATLAB stores whole doubles in the narrowest type that holds them.
    fn scalar(&self, kind: u32) -> Result<Scalar, Problem> {
        let (kind, size) = match kind {
            1 => (Kind::Signed, 1),
            2 | element::UTF8 => (Kind::Unsigned, 1),
            3 => (Kind::Signed, 2),
            4 | 17 => (Kind::Unsigned, 2),
            5 => (Kind::Signed, 4),
            6 | 18 => (Kind::Unsigned, 4),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => (Kind::Float, 0),
        };
        Scalar::new(kind, size, self.big_endian).ok_or_else(|| self.broken("numbers have an unknown type"))
    }

    fn numbers(&mut self, input: &mut Part) -> Result<Vec<f64>, Problem> {
        let (kind, data) = self.stored(input)?;
        self.scalar(kind)?.all(&data)
    }

    fn first_word(&mut self, input: &mut Part) -> Result<u32, Problem> {
        self.element(input, |parser, _, body| parser.word(body))
    }

    fn child(&mut self, input: &mut Part, depth: usize) -> Result<Node, Problem> {
        self.element(input, |parser, kind, body| Ok(parser.matrix(kind, body, depth + 1)?.1))
    }

    fn matrix(&mut self, kind: u32, body: &mut Part, depth: usize) -> Result<(String, Node), Problem> {
        if kind == element::MATRIX { self.array(body, depth) } else { Err(self.broken("an array is missing")) }
    }

    fn array(&mut self, input: &mut Part, depth: usize) -> Result<(String, Node), Problem> {
        const MOST_AXES: usize = 64;
        self.arrays = limits::ARRAYS.check(self.arrays + 1)?;
        if input.limit() == 0 {
            return Ok((String::new(), Node::empty()));
        }
        let flags = self.first_word(input)?;
        let class = flags & 0xff;
        let shape = if class == class::OPAQUE { vec![1.0] } else { self.numbers(input)? };
        if !(1..=MOST_AXES).contains(&shape.len()) || shape.iter().any(|&length| length < 0.0) {
            return Err(self.broken("its shape is impossible"));
        }
        let shape: Vec<usize> = shape.into_iter().map(|length| length as usize).collect();
        let name = text(&self.stored(input)?.1);
        let node = match class {
            _ if depth > DEEPEST => Node::unreadable("data that is nested too deeply"),
            _ if flags & class::COMPLEX_FLAG != 0 => Node::unreadable("complex numbers"),
            class::CELL => Node::Cells((0..count(&shape)).map(|_| self.child(input, depth)).collect::<Result<_, _>>()?),
            class::STRUCT => self.records(input, count(&shape), depth)?,
            class::CHAR => self.characters(input, shape[0])?,
            class::SPARSE if count(&shape) > limits::CELLS.most => Node::past(limits::CELLS, shape),
            class::SPARSE => {
                let (rows, starts) = (self.numbers(input)?, self.numbers(input)?);
                // The entries of a logical matrix are labelled as doubles but stored as bytes. All are true.
                let entries =
                    if flags & class::LOGICAL_FLAG != 0 { vec![1.0; rows.len()] } else { self.numbers(input)? };
                Node::sparse(shape[0], rows, starts, entries)
            }
            class::DOUBLE..=class::UINT64 => {
                self.element(input, |parser, kind, body| parser.dense(kind, body, shape))?
            }
            _ => Node::matlab_object(),
        };
        Ok((name, node))
    }

    fn dense(&self, kind: u32, body: &mut Part, shape: Vec<usize>) -> Result<Node, Problem> {
        let (scalar, length, count) = (self.scalar(kind)?, body.limit() as usize, count(&shape));
        if length / scalar.size != count {
            return Err(self.broken(format!("it has {} values, but its shape needs {count}", length / scalar.size)));
        }
        if count > limits::VALUES.most {
            return Ok(Node::past(limits::VALUES, shape));
        }
        // No other limit allows an axis to be longer.
        if shape.iter().any(|&length| length > limits::ROWS.most) {
            return Ok(Node::past(limits::ROWS, shape));
        }
        if let Some((disk, position)) = &self.file
            && disk.holds(position.get(), length as u64, "").is_ok()
        {
            let start = position.get();
            body.consume(length);
            return Ok(Flat::packed(Store::File(disk.clone()), start, scalar, shape, true).into());
        }
        let data = memory::read(body, length).map_err(|cause| self.failed(cause))?;
        Ok(Flat::packed(Store::Bytes(data), 0, scalar, shape, true).into())
    }

    fn records(&mut self, input: &mut Part, count: usize, depth: usize) -> Result<Node, Problem> {
        let (width, names) = (self.first_word(input)?.max(1), self.stored(input)?.1);
        let names = names.chunks(width as usize);
        limits::ARRAYS.check(names.len())?;
        let names: Vec<String> = names.map(text).collect();
        let mut record = || {
            let fields = names.iter().map(|name| Ok((name.clone(), self.child(input, depth)?)));
            fields.collect::<Result<_, Problem>>().map(Node::Fields)
        };
        (0..if names.is_empty() { 0 } else { count }).map(|_| record()).collect::<Result<_, _>>().map(Node::Records)
    }

    fn characters(&mut self, input: &mut Part, rows: usize) -> Result<Node, Problem> {
        let units: Vec<u16> = match self.stored(input)? {
            (element::UTF8, data) => String::from_utf8_lossy(&data).encode_utf16().collect(),
            (kind, data) => self.scalar(kind)?.all(&data)?.into_iter().map(|unit| unit as u16).collect(),
        };
        Ok(Node::characters(rows, &units))
    }
}

/// The name of a variable or a field. MATLAB allows 63 characters.
fn text(bytes: &[u8]) -> String {
    const LONGEST: usize = 256;
    String::from_utf8_lossy(&Vec::from_iter(bytes.iter().copied().take_while(|&byte| byte != 0).take(LONGEST)))
        .into_owned()
}
