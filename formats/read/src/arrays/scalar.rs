//! Binary numbers of any width and byte order.

use crate::error::Problem;
use crate::memory::{self, BLOCK_BYTES};
use std::io::{self, Read};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
pub(crate) struct Scalar {
    pub size: usize,
    big_endian: bool,
    pub kind: Kind,
}

impl Scalar {
    pub fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        (matches!(size, 2 | 4 | 8) || (size == 1 && kind != Kind::Float) || (size, kind) == (3, Kind::Signed))
            .then_some(Self { size, big_endian, kind })
    }

    pub fn native(kind: Kind, size: usize) -> Option<Self> {
        Self::new(kind, size, cfg!(target_endian = "big"))
    }

    /// Appends the numbers in `bytes`.
    pub fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        match (self.kind, self.size) {
            (Kind::Float, 8) => self.each(bytes, values, f64::from_le_bytes),
            (Kind::Float, 4) => self.each(bytes, values, |bytes| f32::from_le_bytes(bytes).into()),
            (Kind::Float, _) => self.each(bytes, values, |bytes| half(u16::from_le_bytes(bytes))),
            (Kind::Signed, 8) => self.each(bytes, values, |bytes| i64::from_le_bytes(bytes) as f64),
            (Kind::Signed, 4) => self.each(bytes, values, |bytes| i32::from_le_bytes(bytes).into()),
            (Kind::Signed, 3) => self.each(bytes, values, |[a, b, c]| (i32::from_le_bytes([0, a, b, c]) >> 8).into()),
            (Kind::Signed, 2) => self.each(bytes, values, |bytes| i16::from_le_bytes(bytes).into()),
            (Kind::Signed, _) => self.each(bytes, values, |bytes| i8::from_le_bytes(bytes).into()),
            (Kind::Unsigned, 8) => self.each(bytes, values, |bytes| u64::from_le_bytes(bytes) as f64),
            (Kind::Unsigned, 4) => self.each(bytes, values, |bytes| u32::from_le_bytes(bytes).into()),
            (Kind::Unsigned, 2) => self.each(bytes, values, |bytes| u16::from_le_bytes(bytes).into()),
            (Kind::Unsigned, _) => self.each(bytes, values, |[byte]| byte.into()),
        }
    }

    fn each<const SIZE: usize>(
        self,
        bytes: &[u8],
        values: &mut Vec<f64>,
        from_little_endian: impl Fn([u8; SIZE]) -> f64,
    ) {
        let numbers = bytes.as_chunks::<SIZE>().0.iter().copied();
        if self.big_endian {
            values.extend(numbers.map(|number| from_little_endian(std::array::from_fn(|at| number[SIZE - 1 - at]))));
        } else {
            values.extend(numbers.map(from_little_endian));
        }
    }

    pub fn all(self, bytes: &[u8]) -> Result<Vec<f64>, Problem> {
        let mut values = memory::with_capacity(bytes.len() / self.size)?;
        self.decode(bytes, &mut values);
        Ok(values)
    }

    /// Up to `count` numbers.
    pub fn stream(self, input: impl Read, count: usize) -> io::Result<Vec<f64>> {
        let (mut input, mut block, mut values) = (input.take((count * self.size) as u64), Vec::new(), Vec::new());
        while input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)? > 0 {
            if block.len() == BLOCK_BYTES {
                memory::reserve(&mut values, count).map_err(io::Error::other)?;
            }
            self.decode(&block, &mut values);
            block.clear();
        }
        Ok(values)
    }
}

/// IEEE 754 binary16.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff) / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2_f64.powi(-14),
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2_f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}
