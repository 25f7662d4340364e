//! Tables of records, as NumPy's structured arrays and HDF5's compound datasets are. Each field is an array.

use super::array::Array;
use super::encoding::Attributes;
use super::flat::Flat;
use super::node::Node;
use super::scalar::Scalar;
use crate::disk::Store;
use crate::error::Problem;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// What one field, or each item of a plain array, holds.
pub(super) enum Item {
    Number(Scalar),
    /// With the name of its NumPy type.
    Time(Scalar, String),
    Unicode {
        big_endian: bool,
    },
    Bytes,
    /// What it is, for the list of variables.
    Other(String),
}

/// `count` records of `size` bytes, which are loaded when a field is first wanted.
pub(super) struct Records {
    count: usize,
    size: usize,
    load: Box<dyn Fn() -> Result<Vec<u8>, Problem>>,
    store: OnceCell<Arc<Store>>,
}

impl Records {
    pub fn new(count: usize, size: usize, load: impl Fn() -> Result<Vec<u8>, Problem> + 'static) -> Rc<Self> {
        Rc::new(Self { count, size, load: Box::new(load), store: OnceCell::new() })
    }

    fn store(&self) -> Result<&Arc<Store>, Problem> {
        let loaded = self.store.get().is_none().then(&self.load).transpose()?;
        Ok(self.store.get_or_init(|| Store::Bytes(loaded.unwrap_or_default()).into()))
    }

    /// The `width` items that lie at `span` in each record.
    pub fn field(
        self: &Rc<Self>,
        item: Item,
        span: Range<usize>,
        width: usize,
        mut attributes: Attributes,
    ) -> Result<Node, Problem> {
        let texts = |decode: &dyn Fn(&[u8]) -> String| {
            let bytes = self.store()?.read(0, self.count * self.size)?;
            Ok(Node::texts(bytes.chunks_exact(self.size).map(|record| decode(&record[span.clone()]))))
        };
        let scalar = match item {
            Item::Other(what) => return Ok(Node::unreadable(what)),
            _ if span.is_empty() || span.end > self.size => return Ok(Node::texts([])),
            Item::Bytes | Item::Unicode { .. } if width > 1 => return Ok(Node::unreadable("several columns of text")),
            Item::Bytes => return texts(&|text| String::from_utf8_lossy(text).into_owned()),
            Item::Unicode { big_endian } => {
                let code = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                return texts(&|text| {
                    text.as_chunks().0.iter().filter_map(|&bytes| char::from_u32(code(bytes))).collect()
                });
            }
            Item::Number(scalar) => scalar,
            Item::Time(scalar, dtype) => {
                attributes.complete_for_numpy_time(&dtype);
                scalar
            }
        };
        let records = Rc::clone(self);
        let mut array =
            Array::new(if width > 1 { vec![self.count, width] } else { vec![self.count] }, false, move || {
                let (store, start, strides) =
                    (records.store()?.clone(), span.start as u64, vec![records.size, scalar.size]);
                (Flat { store, start, scalar, strides }.tiles(false).read)(&[0..records.count, 0..width])
            });
        array.attributes = attributes;
        Ok(array.into())
    }
}
