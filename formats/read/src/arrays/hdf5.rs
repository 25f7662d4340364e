//! HDF5, and MAT v7.3, which is HDF5 with MATLAB's classes as attributes and every shape reversed.

use super::array::count;
use super::catalog::Catalog;
use super::node::{DEEPEST, Node};
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::{limits, memory};
use hdf5_pure::{AttrValue, DType, Dataset, File, Group, Layout, Object};
use std::collections::HashMap;

pub(crate) fn catalog(file: &File, matlab: bool) -> Result<Catalog, Problem> {
    let variables = Walker { matlab, visited: 0 }.members(&file.root(), "", 0)?;
    Ok(Catalog::new(variables, if matlab { '.' } else { '/' }))
}

struct Walker {
    matlab: bool,
    visited: usize,
}

type Attributes = HashMap<String, AttrValue>;

fn class(attributes: &Attributes) -> Option<&str> {
    attributes.get("MATLAB_class")?.as_str()
}

fn place(path: &str) -> String {
    if path.is_empty() { "the root group".into() } else { quote(path) }
}

impl Walker {
    fn members(&mut self, group: &Group, path: &str, depth: usize) -> Result<Vec<(String, Node)>, Problem> {
        let objects = guarded(&place(path), || {
            let datasets = group.iter_datasets()?.map(|(name, dataset)| (name, Object::Dataset(dataset.into())));
            let groups = group.iter_groups()?.map(|(name, group)| (name, Object::Group(group)));
            Ok::<_, hdf5_pure::Error>(Vec::from_iter(datasets.chain(groups)))
        })?;
        let mut members = Vec::new();
        // `#refs#` holds the cells, which are reached through their arrays.
        for (name, object) in objects.into_iter().filter(|(name, _)| !matches!(name.as_str(), "#refs#" | "#subsystem#"))
        {
            let node = self.object(object, &format!("{path}/{name}"), depth + 1)?;
            members.push((name, node));
        }
        Ok(members)
    }

    fn object(&mut self, object: Object, path: &str, depth: usize) -> Result<Node, Problem> {
        self.visited = limits::ARRAYS.check(self.visited + 1)?;
        match object {
            _ if depth > DEEPEST => Ok(Node::unreadable("data that is nested too deeply")),
            Object::Dataset(dataset) => self.dataset(*dataset, path, depth),
            Object::Group(group) => self.group(&group, path, depth),
            _ => Ok(Node::unreadable("an unknown kind of object")),
        }
    }

    /// Only MATLAB's attributes are of use, so others' cannot make a file unreadable.
    fn attributes(
        &self,
        path: &str,
        read: impl FnOnce() -> Result<Attributes, hdf5_pure::Error>,
    ) -> Result<Attributes, Problem> {
        if self.matlab { guarded(&place(path), read) } else { Ok(Attributes::new()) }
    }

    fn group(&mut self, group: &Group, path: &str, depth: usize) -> Result<Node, Problem> {
        let attributes = self.attributes(path, || group.attrs())?;
        if let Some(height) = attributes.get("MATLAB_sparse").and_then(AttrValue::as_u64) {
            let starts = guarded(&place(path), || group.dataset("jc")).and_then(|starts| shape(&starts, path));
            let dense = vec![height as usize, starts.map_or(0, |shape| count(&shape).saturating_sub(1))];
            if count(&dense) > limits::CELLS.most {
                return Ok(Node::past(limits::CELLS, dense));
            }
            // A matrix of zeros has only `jc`.
            let part = |name| {
                guarded(&place(path), || group.dataset(name)).map_or(Ok(Vec::new()), |part| numbers(&part, path))
            };
            return Ok(Node::sparse(height as usize, part("ir")?, part("jc")?, part("data")?));
        }
        if class(&attributes).is_some_and(|class| class != "struct") {
            return Ok(Node::matlab_object());
        }
        Ok(struct_array(self.members(group, path, depth)?))
    }

    fn dataset(&mut self, dataset: Dataset, path: &str, depth: usize) -> Result<Node, Problem> {
        let (at, attributes) = (place(path), self.attributes(path, || dataset.attrs())?);
        let (mut shape, dtype) = (shape(&dataset, path)?, guarded(&at, || dataset.dtype())?);
        if self.matlab {
            shape.reverse();
        }
        Ok(match (dtype, class(&attributes)) {
            _ if attributes.get("MATLAB_empty").is_some_and(|flag| flag.as_u64() != Some(0)) => Node::empty(),
            (_, Some("char")) => {
                let units = Vec::from_iter(numbers(&dataset, path)?.into_iter().map(|unit| unit as u16));
                Node::characters(shape.first().copied().unwrap_or(1), &units)
            }
            _ if attributes.contains_key("MATLAB_object_decode") => Node::matlab_object(),
            (DType::ObjectReference, class) if self.matlab => {
                limits::ARRAYS.check(count(&shape))?;
                let objects = guarded(&at, || dataset.dereference())?;
                let nodes =
                    objects.into_iter().map(|object| self.object(object, path, depth + 1)).collect::<Result<_, _>>()?;
                // References without a class are one field of each record of a struct array.
                if class.is_some() { Node::Cells(nodes) } else { Node::Records(nodes) }
            }
            (DType::String | DType::VariableLengthString, _) if count(&shape) <= limits::VARIABLES.most => {
                check_size(&dataset, path)?;
                Node::texts(guarded(&at, || dataset.read_string())?)
            }
            (DType::Compound(_), Some(_)) => Node::unreadable("complex numbers"),
            (DType::Compound(_), _) => Node::unreadable("a compound table"),
            (DType::String | DType::VariableLengthString, _) => Node::unreadable("a long list of texts"),
            (DType::ObjectReference | DType::Array(..), _) => Node::unreadable("references or nested arrays"),
            _ => {
                let path = path.to_owned();
                Node::numbers(shape, self.matlab, move || numbers(&dataset, &path))
            }
        })
    }
}

fn shape(dataset: &Dataset, path: &str) -> Result<Vec<usize>, Problem> {
    Ok(guarded(&place(path), || dataset.shape())?.into_iter().map(|length| length as usize).collect())
}

/// The library allocates for the shape and the chunks that a dataset claims, so those are held to what the file stores.
fn check_size(dataset: &Dataset, path: &str) -> Result<(), Problem> {
    let at = place(path);
    let item = guarded(&at, || dataset.element_size())? as usize;
    let values = limits::VALUES.check(count(&shape(dataset, path)?))?;
    limits::UNPACKED_BYTES.check(values.saturating_mul(item))?;
    let stored = match guarded(&at, || dataset.layout())? {
        Layout::Chunked { chunk_shape, .. } => {
            let chunk = count(&Vec::from_iter(chunk_shape.into_iter().map(|length| length as usize)));
            limits::UNPACKED_BYTES.check(chunk.saturating_mul(item))?;
            guarded(&at, || dataset.chunks())?.len().saturating_mul(chunk)
        }
        Layout::Contiguous { address: Some(_), size } | Layout::Compact { size } => size as usize / item.max(1),
        _ => 0,
    };
    if stored < values {
        return Err(Problem::corrupt(at, format!("only {stored} of its {values} values were written")));
    }
    Ok(())
}

fn numbers(dataset: &Dataset, path: &str) -> Result<Vec<f64>, Problem> {
    check_size(dataset, path)?;
    // Beside the values, the library holds the stored bytes of at least one step along the first axis.
    let (shape, item) = (shape(dataset, path)?, guarded(&place(path), || dataset.element_size())? as usize);
    let step = count(shape.get(1..).unwrap_or_default()).min(count(&shape));
    memory::probe(count(&shape) * size_of::<f64>() + step * item)?;
    guarded(&place(path), || dataset.read_f64())
}

/// A struct array is stored field by field. This turns it back into records.
fn struct_array(fields: Vec<(String, Node)>) -> Node {
    if fields.is_empty() || !fields.iter().all(|(_, node)| matches!(node, Node::Records(_))) {
        return Node::Fields(fields);
    }
    let mut records: Vec<Vec<(String, Node)>> = Vec::new();
    for (name, node) in fields {
        let Node::Records(nodes) = node else { continue };
        records.resize_with(records.len().max(nodes.len()), Vec::new);
        records.iter_mut().zip(nodes).for_each(|(record, node)| record.push((name.clone(), node)));
    }
    Node::Records(records.into_iter().map(Node::Fields).collect())
}
