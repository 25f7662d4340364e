//! NumPy's npy and npz.

mod header;
mod literal;

pub(crate) use header::MAGIC;

use super::array::count;
use super::catalog::Catalog;
use super::encoding::Attributes;
use super::flat::Flat;
use super::node::Node;
use super::records::{Item, Records};
use crate::archive::Archive;
use crate::disk::{Disk, Store};
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::{limits, memory};
use header::{Dtype, Header, Layout};
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::rc::Rc;

/// Hands the bytes after an array's header to a function that reads them.
type Body = Rc<dyn Fn(&mut dyn FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()>>;

pub(crate) fn catalog(mut file: File, disk: Disk) -> Result<Catalog, Problem> {
    let header = Header::read(&mut file).map_err(|cause| Problem::reading("the npy header", cause))?;
    let (start, count, Dtype { size, pickled, .. }) =
        (file.stream_position()?, limits::VALUES.check(count(&header.shape))?, &header.dtype);
    let found = (disk.length.saturating_sub(start) as usize).checked_div(*size).unwrap_or(count);
    if found < count && !pickled {
        return Err(cut("the array", found, count));
    }
    let node = match header.dtype.layout {
        Layout::Plain(Item::Number(scalar)) => {
            Flat::packed(Store::File(disk), start, scalar, header.shape, header.fortran_order).into()
        }
        _ => node(header, "the array".into(), Rc::new(move |read| read(&mut &file)))?,
    };
    Ok(Catalog::new(vec![("array".into(), node)], '.'))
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

fn cut(place: &str, found: usize, count: usize) -> Problem {
    Problem::corrupt(place, format!("only {found} of its {count} values are there"))
}

fn node(header: Header, place: String, body: Body) -> Result<Node, Problem> {
    let Header { shape, fortran_order, dtype: Dtype { size, pickled, layout } } = header;
    let count = limits::VALUES.check(count(&shape))?;
    let (name, input) = (place.clone(), Rc::clone(&body));
    let records = Records::new(count, size, move || {
        let (wanted, mut bytes) = (limits::UNPACKED_BYTES.check(count.saturating_mul(size))?, Vec::new());
        input(&mut |input| memory::read(input, wanted).map(|read| bytes = read))
            .map_err(|cause| Problem::reading(&name, cause))?;
        if bytes.len() == wanted { Ok(bytes) } else { Err(cut(&name, bytes.len() / size, count)) }
    });
    Ok(match layout {
        _ if pickled => Node::unreadable("pickled Python objects"),
        Layout::Plain(Item::Number(scalar)) => Node::numbers(shape, fortran_order, move || {
            let mut values = Vec::new();
            body(&mut |input| scalar.stream(input, count).map(|read| values = read))
                .map_err(|cause| Problem::reading(&place, cause))?;
            if values.len() == count { Ok(values) } else { Err(cut(&place, values.len(), count)) }
        }),
        Layout::Plain(Item::Bytes | Item::Unicode { .. }) if count > limits::VARIABLES.most => {
            Node::unreadable("a long list of texts")
        }
        Layout::Plain(item) => records.field(item, 0..size, 1, Attributes::default())?,
        Layout::Record(_) if size == 0 => return Err(Problem::corrupt(&place, "its items have no size")),
        Layout::Record(fields) if count > limits::ROWS.most => {
            Node::Fields(fields.into_iter().map(|(name, _)| (name, Node::past(limits::ROWS, vec![count]))).collect())
        }
        // A structured array, as `DataFrame.to_records` makes one: each field is a column.
        Layout::Record(fields) => {
            let mut end = 0;
            let columns = fields.into_iter().filter_map(|(name, field)| {
                end += field.size;
                let item =
                    if let Layout::Plain(item) = field.layout { item } else { Item::Other("a nested field".into()) };
                (!name.is_empty())
                    .then(|| Ok((name, records.field(item, end - field.size..end, 1, Attributes::default())?)))
            });
            Node::Fields(columns.collect::<Result<_, Problem>>()?)
        }
    })
}
