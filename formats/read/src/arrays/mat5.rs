//! MAT-files of level 5, which MATLAB writes for `-v6` and `-v7`, as SciPy and Octave do.
//!
//! A file is a header and a run of elements, each a type, a length and that many bytes. An array is an element
//! whose bytes are elements again: its class, its shape, its name, and then whatever the class needs.

use super::array::count;
use super::catalog::Catalog;
use super::node::{DEEPEST, Node};
use super::scalar::{Kind, Scalar};
use crate::error::Problem;
use crate::limits;
use std::io::Read;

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

pub(crate) fn catalog(bytes: &[u8]) -> Result<Catalog, Problem> {
    let Some(body) = bytes.get(HEADER_BYTES..).filter(|_| !bytes.starts_with(b"MATLAB 7.3")) else {
        return Err(Problem::corrupt(format!("byte {}", bytes.len().min(512)), "the header is incomplete"));
    };
    let mut parser = Parser { big_endian: bytes[126] == b'M', place: 0, arrays: 0, unpacked: 0 };
    let (mut rest, mut variables) = (body, Vec::new());
    while !rest.is_empty() {
        parser.place = bytes.len() - rest.len();
        let (name, node) = match parser.element(&mut rest)? {
            (element::COMPRESSED, packed) => {
                parser.unpack(packed).and_then(|bytes| parser.child(&mut &bytes[..], 0))?
            }
            (element::MATRIX, bytes) => parser.array(bytes, 0)?,
            _ => return Err(parser.broken("this is not a variable")),
        };
        // The workspace that objects keep their data in has no name.
        variables.extend((!name.is_empty()).then_some((name, node)));
    }
    Ok(Catalog::new(variables, '.'))
}

struct Parser {
    big_endian: bool,
    /// Where the current variable starts.
    place: usize,
    arrays: usize,
    unpacked: usize,
}

impl Parser {
    fn broken(&self, cause: impl std::fmt::Display) -> Problem {
        Problem::corrupt(format!("the variable that starts at byte {}", self.place), cause)
    }

    fn word(&self, bytes: &mut &[u8]) -> Result<u32, Problem> {
        let (&word, rest) = bytes.split_first_chunk().ok_or_else(|| self.broken("it ends too soon"))?;
        *bytes = rest;
        Ok(if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    /// Takes one element from the front of `bytes`.
    fn element<'a>(&self, bytes: &mut &'a [u8]) -> Result<(u32, &'a [u8]), Problem> {
        let tag = self.word(bytes)?;
        // Up to four bytes share a tag's eight with their type and length.
        let (kind, length, alignment) = match tag >> 16 {
            0 => (tag, self.word(bytes)? as usize, if tag == element::COMPRESSED { 1 } else { 8 }),
            length => (tag & 0xffff, length as usize, 4),
        };
        let data = bytes
            .get(..length)
            .ok_or_else(|| self.broken(format!("it needs {length} bytes where {} are left", bytes.len())))?;
        *bytes = bytes.get(length.next_multiple_of(alignment)..).unwrap_or_default();
        Ok((kind, data))
    }

    /// Inflates no more than the element inside claims to be.
    fn unpack(&mut self, packed: &[u8]) -> Result<Vec<u8>, Problem> {
        let (mut input, mut bytes) = (flate2::bufread::ZlibDecoder::new(packed), vec![0; 8]);
        input.read_exact(&mut bytes).map_err(|cause| self.broken(cause))?;
        let length = self.word(&mut &bytes[4..])?;
        self.unpacked = limits::UNPACKED_BYTES.check(self.unpacked + length as usize)?;
        // One byte more reaches the checksum.
        input.take(u64::from(length) + 1).read_to_end(&mut bytes).map_err(|cause| self.broken(cause))?;
        if bytes.len() - 8 > length as usize {
            Err(self.broken("it unpacks to more than its length"))
        } else {
            Ok(bytes)
        }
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

    fn numbers(&self, bytes: &mut &[u8]) -> Result<Vec<f64>, Problem> {
        let (kind, data) = self.element(bytes)?;
        Ok(self.scalar(kind)?.all(data))
    }

    fn child(&mut self, bytes: &mut &[u8], depth: usize) -> Result<(String, Node), Problem> {
        match self.element(bytes)? {
            (element::MATRIX, data) => self.array(data, depth),
            _ => Err(self.broken("an array is missing")),
        }
    }

    fn array(&mut self, mut bytes: &[u8], depth: usize) -> Result<(String, Node), Problem> {
        const MOST_AXES: usize = 64;
        self.arrays = limits::ARRAYS.check(self.arrays + 1)?;
        if bytes.is_empty() {
            return Ok((String::new(), Node::empty()));
        }
        let bytes = &mut bytes;
        let flags = self.word(&mut self.element(bytes)?.1)?;
        let class = flags & 0xff;
        let shape = if class == class::OPAQUE { vec![1.0] } else { self.numbers(bytes)? };
        if !(1..=MOST_AXES).contains(&shape.len()) || shape.iter().any(|&length| length < 0.0) {
            return Err(self.broken("its shape is impossible"));
        }
        let shape: Vec<usize> = shape.into_iter().map(|length| length as usize).collect();
        let name = text(self.element(bytes)?.1);
        let node = match class {
            _ if depth > DEEPEST => Node::unreadable("data that is nested too deeply"),
            _ if flags & class::COMPLEX_FLAG != 0 => Node::unreadable("complex numbers"),
            class::CELL => Node::Cells(
                (0..count(&shape)).map(|_| Ok(self.child(bytes, depth + 1)?.1)).collect::<Result<_, Problem>>()?,
            ),
            class::STRUCT => self.records(bytes, count(&shape), depth)?,
            class::CHAR => self.characters(bytes, shape[0])?,
            class::SPARSE => {
                let (rows, starts) = (self.numbers(bytes)?, self.numbers(bytes)?);
                // The entries of a logical matrix are labelled as doubles but stored as bytes. All are true.
                let entries =
                    if flags & class::LOGICAL_FLAG != 0 { vec![1.0; rows.len()] } else { self.numbers(bytes)? };
                Node::sparse(shape[0], rows, starts, entries)
            }
            class::DOUBLE..=class::UINT64 => {
                let (kind, data) = self.element(bytes)?;
                let (scalar, data, count) = (self.scalar(kind)?, data.to_vec(), count(&shape));
                if data.len() / scalar.size != count {
                    return Err(
                        self.broken(format!("it has {} values, but its shape needs {count}", data.len() / scalar.size))
                    );
                }
                Node::numbers(shape, true, move || Ok(scalar.all(&data)))
            }
            _ => Node::matlab_object(),
        };
        Ok((name, node))
    }

    fn records(&mut self, bytes: &mut &[u8], count: usize, depth: usize) -> Result<Node, Problem> {
        let width = self.word(&mut self.element(bytes)?.1)?.max(1);
        let names = self.element(bytes)?.1.chunks(width as usize);
        limits::ARRAYS.check(names.len())?;
        let names: Vec<String> = names.map(text).collect();
        let mut record = || {
            let fields = names.iter().map(|name| Ok((name.clone(), self.child(bytes, depth + 1)?.1)));
            fields.collect::<Result<_, Problem>>().map(Node::Fields)
        };
        (0..if names.is_empty() { 0 } else { count }).map(|_| record()).collect::<Result<_, _>>().map(Node::Records)
    }

    fn characters(&self, bytes: &mut &[u8], rows: usize) -> Result<Node, Problem> {
        let units: Vec<u16> = match self.element(bytes)? {
            (element::UTF8, data) => String::from_utf8_lossy(data).encode_utf16().collect(),
            (kind, data) => self.scalar(kind)?.all(data).into_iter().map(|unit| unit as u16).collect(),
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
