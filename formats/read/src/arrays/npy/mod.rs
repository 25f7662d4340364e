//! NumPy's npy and npz.

mod header;
mod literal;

pub(crate) use header::MAGIC;

use super::array::count;
use super::catalog::Catalog;
use super::node::Node;
use crate::archive::Archive;
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::{limits, memory};
use header::{Dtype, Header, Item};
use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;

/// Hands the bytes after an array's header to a function that reads them.
type Body = Rc<dyn Fn(&mut dyn FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()>>;

pub(crate) fn catalog(mut bytes: impl Read + 'static) -> Result<Catalog, Problem> {
    let header = Header::read(&mut bytes).map_err(|cause| Problem::reading("the npy header", cause))?;
    let bytes = RefCell::new(bytes);
    let body: Body = Rc::new(move |read| read(&mut *bytes.borrow_mut()));
    Ok(Catalog::new(vec![("array".into(), node(header, "the array".into(), body)?)], '.'))
}

pub(crate) fn archive_catalog(archive: Archive) -> Result<Catalog, Problem> {
    let parts = limits::ARRAYS.check(archive.len())?;
    let (archive, mut variables) = (Rc::new(RefCell::new(archive)), Vec::new());
    for index in 0..parts {
        let found = guarded(&format!("part {} of the archive", index + 1), || {
            let mut archive = archive.borrow_mut();
            let mut part = archive.by_index(index)?;
            let name = String::from_utf8_lossy(part.name_raw()).strip_suffix(".npy").map(str::to_owned);
            name.map(|name| Ok::<_, io::Error>((name, Header::read(&mut part)?))).transpose()
        })?;
        let Some((name, header)) = found else { continue };
        let archive = Rc::clone(&archive);
        let body: Body = Rc::new(move |read| {
            let mut archive = archive.borrow_mut();
            let mut part = archive.by_index(index)?;
            Header::read(&mut part)?;
            read(&mut part)?;
            // The checksum is compared at the end.
            part.read(&mut [0]).map(drop)
        });
        let node = node(header, quote(&name), body)?;
        variables.push((name, node));
    }
    if variables.is_empty() {
        return Err(Problem::unsuitable(
            "this zip archive is neither npz nor xlsx; unpack it, or save it as xlsx or CSV",
        ));
    }
    Ok(Catalog::new(variables, '.'))
}

fn node(header: Header, place: String, body: Body) -> Result<Node, Problem> {
    let Header { shape, fortran_order, dtype: Dtype { size, pickled, item } } = header;
    let count = limits::VALUES.check(count(&shape))?;
    let cut = move |place: &str, found: usize| {
        Problem::corrupt(place, format!("only {found} of its {count} values are there"))
    };
    let items = || {
        let (wanted, mut bytes) = (limits::UNPACKED_BYTES.check(count.saturating_mul(size))?, Vec::new());
        body(&mut |input| memory::read(input, wanted).map(|read| bytes = read))
            .map_err(|cause| Problem::reading(&place, cause))?;
        if bytes.len() == wanted { Ok(Items { bytes, size }) } else { Err(cut(&place, bytes.len() / size)) }
    };
    Ok(match item {
        _ if pickled => Node::unreadable("pickled Python objects"),
        Item::Number(scalar) => Node::numbers(shape, fortran_order, move || {
            let mut values = Vec::new();
            body(&mut |input| scalar.stream(input, count).map(|read| values = read))
                .map_err(|cause| Problem::reading(&place, cause))?;
            if values.len() == count { Ok(values) } else { Err(cut(&place, values.len())) }
        }),
        Item::Other(what) => Node::unreadable(what),
        Item::Record(_) if size == 0 => return Err(Problem::corrupt(&place, "its items have no size")),
        Item::Record(fields) if count > limits::ROWS.most => {
            Node::Fields(fields.into_iter().map(|(name, _)| (name, Node::past(limits::ROWS, vec![count]))).collect())
        }
        // A structured array, as `DataFrame.to_records` makes one: each field is a column.
        Item::Record(fields) => {
            let (items, mut end) = (Rc::new(items()?), 0);
            let columns = fields.into_iter().filter_map(|(name, field)| {
                end += field.size;
                (!name.is_empty()).then(|| (name, Rc::clone(&items).column(field.item, end - field.size..end)))
            });
            Node::Fields(columns.collect())
        }
        _ if count > limits::VARIABLES.most => Node::unreadable("a long list of texts"),
        _ if size == 0 => Node::texts([]),
        text => Rc::new(items()?).column(text, 0..size),
    })
}

/// Items of `size` bytes that are in memory already.
struct Items {
    bytes: Vec<u8>,
    size: usize,
}

impl Items {
    fn parts(&self, span: Range<usize>) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.size).map(move |item| &item[span.clone()])
    }

    /// What lies at `span` in each item.
    fn column(self: Rc<Self>, kind: Item, span: Range<usize>) -> Node {
        let count = self.bytes.len() / self.size;
        match kind {
            Item::Number(scalar) => Node::numbers(vec![count], true, move || {
                let mut bytes = memory::with_capacity(count * scalar.size)?;
                self.parts(span.clone()).for_each(|number| bytes.extend_from_slice(number));
                scalar.all(&bytes)
            }),
            Item::Record(_) => Node::unreadable("a nested field"),
            Item::Other(what) => Node::unreadable(what),
            _ if span.is_empty() => Node::texts([]),
            Item::Bytes => Node::texts(self.parts(span).map(|text| String::from_utf8_lossy(text).into_owned())),
            Item::Unicode { big_endian } => {
                let code = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                let character = |&bytes: &[u8; 4]| char::from_u32(code(bytes));
                Node::texts(self.parts(span).map(|text| text.as_chunks().0.iter().filter_map(character).collect()))
            }
        }
    }
}
