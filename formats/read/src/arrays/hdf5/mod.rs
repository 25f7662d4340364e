//! HDF5, and what is stored in it: netCDF-4, and MAT v7.3, which has MATLAB's classes as attributes and every shape
//! reversed. An object that cannot be read is listed as such, and matters only if it is chosen.

mod dataset;
mod dimensions;

use super::array::count;
use super::catalog::Catalog;
use super::encoding::Attribute;
use super::node::{DEEPEST, Leaf, Node};
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::limits;
use dataset::Dataset;
use rust_hdf5::{DatatypeMessage, H5File, H5Group, LinkClass};
use std::collections::HashSet;
use std::path::Path;

/// The attribute that marks an array as a soft link to another.
pub(crate) const LINKED: &str = "_Linked";

/// `length` is that of the file.
pub(crate) fn catalog(path: &Path, length: u64, matlab: bool) -> Result<Catalog, Problem> {
    // Locks fail on the file systems of many clusters.
    let file = guarded("the HDF5 superblock", || H5File::options().no_locking().open(path))?;
    let root = file.root_group();
    let variables = Walker { file, length, matlab, visited: 0 }.members(&root, "", 0)?;
    let mut catalog = Catalog::new(variables, if matlab { '.' } else { '/' });
    dimensions::name(&mut catalog);
    Ok(catalog)
}

struct Walker {
    file: H5File,
    length: u64,
    matlab: bool,
    visited: usize,
}

fn place(path: &str) -> String {
    if path.is_empty() { "the root group".into() } else { quote(path) }
}

/// MATLAB's cells, which are reached through their arrays; NWB's schema; PyTables' indexes.
fn is_bookkeeping(name: &str) -> bool {
    matches!(name, "#refs#" | "#subsystem#" | "specifications" | "_i_table")
}

impl Walker {
    fn members(&mut self, group: &H5Group, path: &str, depth: usize) -> Result<Vec<(String, Node)>, Problem> {
        let (at, mut members) = (place(path), Vec::new());
        let groups: HashSet<String> = guarded(&at, || group.group_names())?.into_iter().collect();
        for name in guarded(&at, || group.link_names())?.into_iter().filter(|name| !is_bookkeeping(name)) {
            let path = format!("{path}/{name}");
            let node = match guarded(&at, || group.link_class(&name))? {
                LinkClass::Hard => self.object(&path, groups.contains(&name), depth + 1)?,
                LinkClass::Soft { .. } => match self.object(&path, false, depth + 1)? {
                    Node::Leaf(Leaf::Numbers(mut array)) => {
                        array.attributes.set(LINKED, Attribute::Whole(vec![1.0]));
                        array.into()
                    }
                    _ => continue,
                },
                _ => Node::unreadable("a link to another file"),
            };
            members.push((name, node));
        }
        Ok(members)
    }

    fn object(&mut self, path: &str, is_group: bool, depth: usize) -> Result<Node, Problem> {
        self.visited = limits::ARRAYS.check(self.visited + 1)?;
        let node = match is_group {
            _ if depth > DEEPEST => Ok(Node::unreadable("data that is nested too deeply")),
            true => self.group(path, depth),
            false => self.dataset(path, depth),
        };
        match node {
            Err(Problem::Corrupt { cause, .. } | Problem::Unsuitable(cause)) => Ok(Node::unreadable(cause)),
            node => node,
        }
    }

    fn group(&mut self, path: &str, depth: usize) -> Result<Node, Problem> {
        let group = guarded(&place(path), || self.file.root_group().group(path))?;
        let attributes = dataset::attributes(|| group.attr_names(), |name| group.attr(name));
        if let Some(height) = attributes.number("MATLAB_sparse") {
            // A matrix of zeros has only `jc`.
            let part = |name| Dataset::open(&self.file, &format!("{path}/{name}"), self.length).ok();
            let dense = vec![height as usize, part("jc").map_or(0, |starts| count(&starts.shape).saturating_sub(1))];
            if count(&dense) > limits::CELLS.most {
                return Ok(Node::past(limits::CELLS, dense));
            }
            let values = |name| part(name).map_or(Ok(Vec::new()), |part| part.numbers(false)?.values());
            return Ok(Node::sparse(height as usize, values("ir")?, values("jc")?, values("data")?));
        }
        if self.matlab && attributes.text("MATLAB_class").is_some_and(|class| class != "struct") {
            return Ok(Node::matlab_object());
        }
        Ok(struct_array(self.members(&group, path, depth)?))
    }

    fn dataset(&mut self, path: &str, depth: usize) -> Result<Node, Problem> {
        let dataset = Dataset::open(&self.file, path, self.length)?;
        let class = dataset.attributes.text("MATLAB_class").filter(|_| self.matlab);
        Ok(match (&dataset.datatype, class) {
            _ if dataset.attributes.number("MATLAB_empty").is_some_and(|flag| flag != 0.0) => Node::empty(),
            (_, Some("char")) => {
                let array = dataset.numbers(true)?;
                let units = Vec::from_iter(array.values()?.into_iter().map(|unit| unit as u16));
                Node::characters(array.shape.first().copied().unwrap_or(1), &units)
            }
            _ if dataset.attributes.0.contains_key("MATLAB_object_decode") => Node::matlab_object(),
            (DatatypeMessage::Reference { .. }, class) if self.matlab => {
                let object = |target: String| self.object(&target, self.file.dataset(&target).is_err(), depth + 1);
                let nodes = dataset.references()?.into_iter().map(object).collect::<Result<_, _>>()?;
                // References without a class are one field of each record of a struct array.
                if class.is_some() { Node::Cells(nodes) } else { Node::Records(nodes) }
            }
            (DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. }, _) => dataset.texts()?,
            (DatatypeMessage::Compound { .. }, Some(_)) => Node::unreadable("complex numbers"),
            (DatatypeMessage::Compound { .. }, None) => dataset.table()?,
            _ => dataset.numbers(self.matlab)?.into(),
        })
    }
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
