//! One dataset as numbers, texts or a table.

use super::place;
use crate::arrays::array::{Array, Tiles, count};
use crate::arrays::encoding::{Attribute, Attributes};
use crate::arrays::node::Node;
use crate::arrays::records::{Item, Records};
use crate::arrays::scalar::{Kind, Scalar};
use crate::error::Problem;
use crate::guard::guarded;
use crate::{limits, memory};
use rust_hdf5::{ByteOrder, DatatypeMessage, H5Attribute, H5Dataset, H5File, H5Type, StorageLayout};
use std::ops::Range;
use std::sync::Arc;

/// Deflate, shuffle, Fletcher32, SZIP, N-bit, scale-offset, LZF, Blosc, LZ4, bitshuffle, Zstandard and Blosc2.
const FILTERS: [u16; 12] = [1, 2, 3, 4, 5, 6, 32000, 32001, 32004, 32008, 32015, 32026];
/// Deflate packs no tighter than about this, so a larger array was mostly never written.
const TIGHTEST_PACKING: u64 = 1100;

#[derive(Clone)]
pub(super) struct Dataset {
    inner: Arc<H5Dataset>,
    place: String,
    pub shape: Vec<usize>,
    chunk: Option<Vec<usize>>,
    pub datatype: DatatypeMessage,
    pub attributes: Attributes,
}

/// Those that hold text, numbers or the path of another object.
pub(super) fn attributes(
    names: impl FnOnce() -> rust_hdf5::Result<Vec<String>>,
    get: impl Fn(&str) -> rust_hdf5::Result<H5Attribute>,
) -> Attributes {
    let read = |name: &str| {
        let attribute = get(name)?;
        Ok::<_, rust_hdf5::Hdf5Error>(match attribute.datatype()? {
            DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. } => {
                Some(Attribute::Text(attribute.read_strings_lossy()?.join(" ")))
            }
            DatatypeMessage::Reference { .. } => {
                attribute.read_references()?.first().and_then(|target| Some(Attribute::Text(target.path()?.into())))
            }
            datatype => {
                let bytes = attribute.read_raw()?;
                let kind =
                    |scalar: Scalar| if scalar.kind == Kind::Float { Attribute::Floats } else { Attribute::Whole };
                scalar(&datatype).and_then(|scalar| scalar.all(&bytes).ok().map(kind(scalar)))
            }
        })
    };
    let names = guarded("", names).unwrap_or_default().into_iter();
    Attributes(names.filter_map(|name| guarded("", || read(&name)).ok()?.map(|value| (name, value))).collect())
}

fn scalar(datatype: &DatatypeMessage) -> Option<Scalar> {
    let (kind, size, order) = match datatype {
        DatatypeMessage::FixedPoint { size, byte_order, signed: true, .. } => (Kind::Signed, size, byte_order),
        DatatypeMessage::FixedPoint { size, byte_order, .. } | DatatypeMessage::BitField { size, byte_order, .. } => {
            (Kind::Unsigned, size, byte_order)
        }
        DatatypeMessage::FloatingPoint { size: size @ 2, byte_order, mantissa_size: 10, .. }
        | DatatypeMessage::FloatingPoint { size: size @ 4, byte_order, mantissa_size: 23, .. }
        | DatatypeMessage::FloatingPoint { size: size @ 8, byte_order, mantissa_size: 52, .. } => {
            (Kind::Float, size, byte_order)
        }
        DatatypeMessage::Enum { base, .. } => return scalar(base),
        _ => return None,
    };
    Scalar::new(kind, *size as usize, *order == ByteOrder::BigEndian).filter(|scalar| scalar.size.is_power_of_two())
}

impl Dataset {
    /// The library allocates for the shape and the chunks that a dataset claims, so those are held to the `length` of
    /// the file.
    pub fn open(file: &H5File, path: &str, length: u64) -> Result<Self, Problem> {
        let place = place(path);
        let (inner, shape, datatype, filters, layout, outside) = guarded(&place, || {
            let inner = file.dataset(path)?;
            let (shape, datatype, filters) = (inner.shape()?, inner.datatype()?, inner.filters()?);
            let (layout, outside) = (inner.storage_layout()?, inner.external_files()?);
            Ok::<_, rust_hdf5::Hdf5Error>((inner, shape, datatype, filters, layout, outside))
        })?;
        let lengths = |lengths: Vec<u64>| Vec::from_iter(lengths.into_iter().map(|length| length as usize));
        let (shape, chunk) = (if inner.is_null() { vec![0] } else { lengths(shape) }, inner.chunk_dims().map(lengths));
        let bytes = count(&shape).max(chunk.as_deref().map_or(0, count)).saturating_mul(inner.element_size()) as u64;
        if let Some(filter) = filters.iter().find(|filter| !FILTERS.contains(&filter.id)) {
            return Err(Problem::unsuitable(format!("packed with HDF5's filter {}; repack it with gzip", filter.id)));
        } else if !outside.is_empty() {
            return Err(Problem::unsuitable("values that are kept in other files"));
        } else if layout != StorageLayout::Virtual && bytes > length.saturating_mul(TIGHTEST_PACKING) {
            return Err(Problem::unsuitable(format!("{} values, of which most were never written", count(&shape))));
        }
        let attributes = attributes(|| inner.attr_names(), |name| inner.attr(name));
        Ok(Self { inner: inner.into(), place, shape, chunk, datatype, attributes })
    }

    pub fn numbers(&self, reversed: bool) -> Result<Array, Problem> {
        let stored =
            scalar(&self.datatype).ok_or_else(|| Problem::unsuitable(format!("values of type {}", self.datatype)))?;
        fn ordered<T>(mut axes: Vec<T>, reversed: bool) -> Vec<T> {
            if reversed {
                axes.reverse();
            }
            axes
        }
        let (dataset, scalar) = (self.clone(), Scalar::native(stored.kind, stored.size).unwrap_or(stored));
        let read = move |ranges: &[Range<usize>]| {
            let ranges = ordered(ranges.to_vec(), reversed);
            match scalar.size {
                1 => dataset.slice::<u8>(&ranges, scalar),
                2 => dataset.slice::<u16>(&ranges, scalar),
                4 => dataset.slice::<u32>(&ranges, scalar),
                _ => dataset.slice::<u64>(&ranges, scalar),
            }
        };
        let tiles = Tiles { chunk: self.chunk.clone().map(|chunk| ordered(chunk, reversed)), read: Arc::new(read) };
        let mut array = Array::tiled(ordered(self.shape.clone(), reversed), reversed, tiles);
        array.attributes = self.attributes.clone();
        if ["_Netcdf4Coordinates", "_Netcdf4Dimid"].iter().any(|name| self.attributes.0.contains_key(*name)) {
            array.attributes.complete_for_netcdf(scalar);
        }
        Ok(array)
    }

    /// The library gives the bits of each number as a `Word` in this machine's byte order.
    fn slice<Word: H5Type + bytemuck::Pod>(
        &self,
        ranges: &[Range<usize>],
        scalar: Scalar,
    ) -> Result<Vec<f64>, Problem> {
        let (starts, lengths): (Vec<u64>, Vec<u64>) =
            ranges.iter().map(|range| (range.start as u64, range.len() as u64)).unzip();
        let words: Vec<Word> = guarded(&self.place, || match ranges {
            [] => self.inner.read_raw(),
            _ => self.inner.read_slice(&starts, &lengths),
        })?;
        match bytemuck::allocation::try_cast_vec(words) {
            Ok(doubles) if scalar.kind == Kind::Float => Ok(doubles),
            Ok(words) => scalar.all(bytemuck::cast_slice(&words)),
            Err((_, words)) => scalar.all(bytemuck::cast_slice(&words)),
        }
    }

    pub fn texts(&self) -> Result<Node, Problem> {
        if count(&self.shape) > limits::VARIABLES.most {
            return Ok(Node::unreadable("a long list of texts"));
        }
        guarded(&self.place, || self.inner.read_strings_lossy()).map(Node::texts)
    }

    /// The paths of the objects that it points to.
    pub fn references(&self) -> Result<Vec<String>, Problem> {
        limits::ARRAYS.check(count(&self.shape))?;
        let references = guarded(&self.place, || self.inner.read_references())?;
        Ok(references.iter().map(|target| target.path().unwrap_or_default().to_owned()).collect())
    }

    /// A field's attributes are those of the table that start with its name, as PyTables keeps them.
    pub fn table(&self) -> Result<Node, Problem> {
        let (DatatypeMessage::Compound { size, members }, &[rows]) = (&self.datatype, &self.shape[..]) else {
            return Ok(Node::unreadable("a compound array"));
        };
        let (dataset, size) = (self.clone(), *size as usize);
        let records = Records::new(rows, size, move || {
            memory::probe(limits::UNPACKED_BYTES.check(rows.saturating_mul(size))?)?;
            guarded(&dataset.place, || dataset.inner.read_raw_bytes())
        });
        let mut fields = Vec::new();
        for member in members {
            let (datatype, width) = match &member.datatype {
                DatatypeMessage::Array { dims, base } if dims.len() == 1 => (&**base, dims[0] as usize),
                datatype => (datatype, 1),
            };
            let (item, size) = match (scalar(datatype), datatype) {
                (Some(scalar), _) => (Item::Number(scalar), scalar.size),
                (_, DatatypeMessage::FixedString { size, .. }) => (Item::Bytes, *size as usize),
                _ => (Item::Other(format!("values of type {datatype}")), 0),
            };
            let own = |(name, value): (&String, &Attribute)| {
                Some((name.strip_prefix(&member.name)?.strip_prefix('_')?.to_owned(), value.clone()))
            };
            let (attributes, start) =
                (Attributes(self.attributes.0.iter().filter_map(own).collect()), member.offset as usize);
            let names = attributes.0.get("kind").cloned();
            fields.push((member.name.clone(), records.field(item, start..start + width * size, width, attributes)?));
            if let Some(Attribute::Text(names)) = names {
                fields.push((format!("{}_kind", member.name), Node::texts([names])));
            }
        }
        Ok(Node::Fields(fields))
    }
}
