//! The header of an npy file, in versions 1 to 3 of the format that `numpy.lib.format` documents.

use super::literal::Literal;
use crate::arrays::array::count;
use crate::arrays::records::Item;
use crate::arrays::scalar::{Kind, Scalar};
use std::io::{self, Read};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// Room for a field for each column that a series may have.
const LONGEST: usize = 1 << 22;

pub(super) struct Header {
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    pub dtype: Dtype,
}

pub(super) struct Dtype {
    /// Of one item, in bytes.
    pub size: usize,
    /// There are Python objects somewhere in it, so the whole array is a pickle.
    pub pickled: bool,
    pub layout: Layout,
}

pub(super) enum Layout {
    Plain(Item),
    /// Fields that lie one after another. Padding is a field without a name.
    Record(Vec<(String, Dtype)>),
}

impl Header {
    /// Leaves `input` at the first value.
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let mut start = [0; 8];
        input.read_exact(&mut start)?;
        let Some(&[version @ 1..=3, 0]) = start.strip_prefix(MAGIC) else {
            return Err(io::Error::other("it is not that of npy version 1, 2 or 3"));
        };
        let mut length = [0; 4];
        input.read_exact(&mut length[..if version == 1 { 2 } else { 4 }])?;
        let length = u32::from_le_bytes(length) as usize;
        if length > LONGEST {
            return Err(io::Error::other(format!("it claims to be {length} bytes long")));
        }
        let mut bytes = vec![0; length];
        input.read_exact(&mut bytes)?;
        let text = match version {
            3 => String::from_utf8(bytes).map_err(io::Error::other)?,
            // Latin-1.
            _ => bytes.into_iter().map(char::from).collect(),
        };
        Self::parse(&text).ok_or_else(|| io::Error::other("it does not describe an array"))
    }

    fn parse(text: &str) -> Option<Self> {
        let Literal::Dict(pairs) = Literal::parse(text)? else { return None };
        let value = |wanted: &str| {
            pairs.iter().find(|(key, _)| matches!(key, Literal::Text(key) if key == wanted)).map(|(_, value)| value)
        };
        let &Literal::Flag(fortran_order) = value("fortran_order")? else { return None };
        Some(Self { shape: shape(value("shape")?)?, fortran_order, dtype: Dtype::new(value("descr")?)? })
    }
}

fn shape(literal: &Literal) -> Option<Vec<usize>> {
    let Literal::Tuple(lengths) = literal else { return None };
    lengths.iter().map(|length| if let &Literal::Count(length) = length { Some(length) } else { None }).collect()
}

impl Dtype {
    fn new(descr: &Literal) -> Option<Self> {
        match descr {
            Literal::Text(name) => Self::plain(name),
            Literal::Tuple(parts) => Self::shaped(parts),
            Literal::List(fields) => {
                let fields: Vec<(String, Self)> = fields.iter().map(Self::field).collect::<Option<_>>()?;
                let size = fields.iter().try_fold(0_usize, |size, (_, field)| size.checked_add(field.size))?;
                Some(Self {
                    size,
                    pickled: fields.iter().any(|(_, field)| field.pickled),
                    layout: Layout::Record(fields),
                })
            }
            _ => None,
        }
    }

    /// A name, or a title and a name; then a type, and perhaps a shape.
    fn field(field: &Literal) -> Option<(String, Self)> {
        let Literal::Tuple(parts) = field else { return None };
        let (name, rest) = parts.split_first()?;
        let name = if let Literal::Tuple(titled) = name { titled.last()? } else { name };
        let Literal::Text(name) = name else { return None };
        Some((name.clone(), Self::shaped(rest)?))
    }

    fn shaped(parts: &[Literal]) -> Option<Self> {
        match parts {
            [descr] => Self::new(descr),
            [descr, lengths] => {
                let inner = Self::new(descr)?;
                let size = inner.size.checked_mul(count(&shape(lengths)?))?;
                Some(Self { size, layout: Layout::Plain(Item::Other("an array of arrays".into())), ..inner })
            }
            _ => None,
        }
    }

    /// A byte order, a letter for the kind, and a width: `<f8`, `|S5` or `<M8[ns]`.
    fn plain(name: &str) -> Option<Self> {
        let big_endian = name.starts_with('>');
        let (kind, rest) = name.strip_prefix(['<', '>', '|', '=']).unwrap_or(name).split_at_checked(1)?;
        let width: usize = if kind == "O" { 0 } else { rest.split('[').next()?.parse().ok()? };
        let other = || Item::Other(format!("values of type {name}"));
        let number = |kind| Scalar::new(kind, width, big_endian).map_or_else(other, Item::Number);
        let (size, item) = match kind {
            "f" => (width, number(Kind::Float)),
            "i" => (width, number(Kind::Signed)),
            "u" | "b" => (width, number(Kind::Unsigned)),
            "U" => (width.checked_mul(4)?, Item::Unicode { big_endian }),
            "S" | "a" => (width, Item::Bytes),
            "m" | "M" => (width, Item::Time(Scalar::new(Kind::Signed, width, big_endian)?, name.to_owned())),
            "c" | "V" | "O" => (width, other()),
            _ => return None,
        };
        Some(Self { size, pickled: kind == "O", layout: Layout::Plain(item) })
    }
}
