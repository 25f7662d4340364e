//! NumPy's npy and npz.

use super::array::count;
use super::catalog::Catalog;
use super::node::Node;
use super::scalar::{Kind, Scalar};
use crate::archive::Archive;
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::limits;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};
use std::cell::RefCell;
use std::io::{self, Read};
use std::rc::Rc;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// Hands the bytes after an array's header to a function that reads them.
type Body = Rc<dyn Fn(&mut dyn FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()>>;

pub(crate) fn catalog(mut bytes: impl Read + 'static) -> Result<Catalog, Problem> {
    let header = header(&mut bytes).map_err(|cause| Problem::reading("the npy header", cause))?;
    let bytes = RefCell::new(bytes);
    let body: Body = Rc::new(move |read| read(&mut *bytes.borrow_mut()));
    Ok(Catalog::new(vec![("array".into(), node(&header, "the array".into(), body)?)], '.'))
}

pub(crate) fn archive_catalog(archive: &Archive) -> Result<Catalog, Problem> {
    let (mut parts, mut variables) = (archive.clone(), Vec::new());
    for index in 0..limits::ARRAYS.check(archive.len())? {
        let found = guarded(&format!("part {} of the archive", index + 1), || {
            let mut part = parts.by_index(index)?;
            let name = String::from_utf8_lossy(part.name_raw()).strip_suffix(".npy").map(str::to_owned);
            name.map(|name| Ok::<_, io::Error>((name, header(&mut part)?))).transpose()
        })?;
        let Some((name, found)) = found else { continue };
        let archive = archive.clone();
        let body: Body = Rc::new(move |read| {
            let mut archive = archive.clone();
            let mut part = archive.by_index(index)?;
            header(&mut part)?;
            read(&mut part)?;
            // The checksum is compared at the end.
            part.read(&mut [0]).map(drop)
        });
        let node = node(&found, quote(&name), body)?;
        variables.push((name, node));
    }
    if variables.is_empty() {
        return Err(Problem::unsuitable(
            "this zip archive is neither npz nor xlsx; unpack it, or save it as xlsx or CSV",
        ));
    }
    Ok(Catalog::new(variables, '.'))
}

/// npyz allocates whatever length a header claims, and its time doubles with each level of brackets.
fn header(input: &mut impl Read) -> io::Result<NpyHeader> {
    const LONGEST: usize = 1 << 16;
    const DEEPEST: i32 = 4;
    let mut bytes = vec![0; 12];
    input.read_exact(&mut bytes)?;
    let length = match bytes[6] {
        1 => 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])),
        _ => 12 + u32::from_le_bytes([bytes[8], bytes[9], bytes[10], bytes[11]]) as usize,
    };
    if !(12..=LONGEST).contains(&length) {
        return Err(io::Error::other(format!("it claims to be {length} bytes long")));
    }
    bytes.resize(length, 0);
    input.read_exact(&mut bytes[12..])?;
    let (mut depth, mut quote) = (0, None);
    for &byte in &bytes[if bytes[6] == 1 { 10 } else { 12 }..] {
        match (byte, quote) {
            (b'\'' | b'"', None) => quote = Some(byte),
            (_, Some(opening)) => quote = (byte != opening).then_some(opening),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', _) => depth -= 1,
            _ => {}
        }
        if !(0..=DEEPEST).contains(&depth) || byte == b'\\' {
            return Err(io::Error::other("it does not describe a plain array"));
        }
    }
    guarded("the npy header", || NpyHeader::from_reader(&bytes[..])).map_err(io::Error::other)
}

fn node(header: &NpyHeader, place: String, body: Body) -> Result<Node, Problem> {
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let (count, dtype) = (limits::VALUES.check(count(&shape))?, header.dtype());
    let cut = |place: &str, found: usize, count: usize| {
        Problem::corrupt(place, format!("only {found} of its {count} values are there"))
    };
    let items = |size: usize| {
        let (wanted, mut bytes) = (limits::UNPACKED_BYTES.check(count.saturating_mul(size))?, Vec::new());
        guarded(&place, || body(&mut |input| input.take(wanted as u64).read_to_end(&mut bytes).map(drop)))?;
        if bytes.len() == wanted { Ok(bytes) } else { Err(cut(&place, bytes.len() / size, count)) }
    };
    if dtype.uses_pickled_array() {
        return Ok(Node::unreadable("pickled Python objects"));
    }
    let size = guarded(&place, || dtype.num_bytes().filter(|&size| size > 0).ok_or("its items have no size"));
    match &dtype {
        DType::Plain(plain) => match scalar(plain) {
            Some(scalar) => Ok(Node::numbers(shape, header.order() == Order::Fortran, move || {
                let mut values = Vec::new();
                body(&mut |input| scalar.stream(input, count).map(|read| values = read))
                    .map_err(|cause| Problem::reading(&place, cause))?;
                if values.len() == count { Ok(values) } else { Err(cut(&place, values.len(), count)) }
            })),
            None if count > limits::VARIABLES.most => Ok(Node::unreadable(format!("{count} values of type {plain}"))),
            None => Ok(size.map_or(Ok(Node::texts([])), |size| items(size).map(|bytes| column(plain, size, &bytes)))?),
        },
        // A structured array, as `DataFrame.to_records` makes one: each field is a column.
        DType::Record(fields) => {
            let (size, mut offset) = (size?, 0);
            let bytes = items(size)?;
            let fields = fields.iter().map(|field| {
                let span = offset..offset + field.dtype.num_bytes().unwrap_or(0);
                offset = span.end;
                let own: Vec<u8> = bytes
                    .chunks_exact(size)
                    .flat_map(|item| item.get(span.clone()).unwrap_or_default())
                    .copied()
                    .collect();
                let node = match &field.dtype {
                    DType::Plain(plain) if !span.is_empty() => column(plain, span.len(), &own),
                    _ => Node::unreadable("a nested field"),
                };
                (field.name.clone(), node)
            });
            Ok(Node::Fields(fields.collect()))
        }
        DType::Array(..) => Ok(Node::unreadable("an array of arrays")),
    }
}

fn scalar(plain: &TypeStr) -> Option<Scalar> {
    let kind = match plain.type_char() {
        TypeChar::Float => Kind::Float,
        TypeChar::Int => Kind::Signed,
        TypeChar::Uint | TypeChar::Bool => Kind::Unsigned,
        _ => return None,
    };
    Scalar::new(kind, plain.size_field() as usize, plain.endianness() == Endianness::Big)
}

/// Items of `size` bytes that are in memory already.
fn column(plain: &TypeStr, size: usize, bytes: &[u8]) -> Node {
    let items = bytes.chunks_exact(size);
    let code = if plain.endianness() == Endianness::Big { u32::from_be_bytes } else { u32::from_le_bytes };
    let unicode = |item: &[u8]| item.as_chunks().0.iter().filter_map(|&bytes| char::from_u32(code(bytes))).collect();
    match (plain.type_char(), scalar(plain).map(|scalar| scalar.all(bytes))) {
        (_, Some(values)) => Node::numbers(vec![values.len()], true, move || Ok(values.clone())),
        (TypeChar::UnicodeStr, _) => Node::texts(items.map(unicode)),
        (TypeChar::ByteStr, _) => Node::texts(items.map(|item| String::from_utf8_lossy(item).into_owned())),
        _ => Node::unreadable(format!("values of type {plain}")),
    }
}
