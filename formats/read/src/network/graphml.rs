//! GraphML, as networkx, igraph, Gephi and Cytoscape write it.

use super::builder::{Builder, Link};
use super::list::{KIND, LAG, WEIGHT};
use super::options::NetworkOptions;
use crate::cell::number::whole;
use crate::error::{Problem, quote};
use crate::table::{key, tidy};
use quick_xml::events::{BytesStart, Event};
use reslink_common::Network;
use std::collections::{HashMap, HashSet};

/// A `key`, a `node` or an `edge`.
#[derive(Default)]
struct Element {
    line: usize,
    attributes: HashMap<String, String>,
    /// By the key's id. A key's own default is under the empty id.
    data: HashMap<String, String>,
}

#[derive(Default)]
struct Document {
    keys: Vec<Element>,
    nodes: Vec<Element>,
    edges: Vec<Element>,
    undirected: bool,
}

impl Element {
    fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// The value that this node or edge has for `key`.
    fn value<'a>(&'a self, key: Option<&'a Element>) -> Option<&'a str> {
        let key = key?;
        self.data.get(key.attribute("id")).or(key.data.get("")).map(|text| text.trim()).filter(|text| !text.is_empty())
    }

    fn number(&self, key: Option<&Element>) -> Result<Option<f64>, Problem> {
        let number =
            |text: &str| text.parse().map_err(|_| Problem::line(self.line, format!("{} is not a number", quote(text))));
        Ok(self.value(key).map(number).transpose()?.filter(|number: &f64| number.is_finite()))
    }
}

pub(super) fn network(bytes: &[u8], options: &NetworkOptions, notes: &mut Vec<String>) -> Result<Network, Problem> {
    let text =
        std::str::from_utf8(bytes).map_err(|error| Problem::not_utf8(1 + lines(&bytes[..error.valid_up_to()])))?;
    let Document { keys, nodes, edges, undirected } = parse(text)?;
    // networkx declares a second key of the same name when some values are integers.
    let find = |scope: &str, names: &[&str]| -> Vec<&Element> {
        let named = |name: &&str| {
            Vec::from_iter(keys.iter().filter(|found| {
                key(found.attribute("attr.name")) == *name && ["", "all", scope].contains(&found.attribute("for"))
            }))
        };
        names.iter().map(named).find(|found| !found.is_empty()).unwrap_or_default()
    };
    let pick = |element: &Element, keys: &[&'_ Element]| {
        keys.iter().position(|key| element.data.contains_key(key.attribute("id"))).unwrap_or(0)
    };
    let (labels, weights, lags, kinds) =
        (find("node", &["name", "label"]), find("edge", &WEIGHT), find("edge", &LAG), find("edge", &KIND));

    // igraph and Cytoscape number their nodes, and keep the names as data.
    let generated = |node: &Element| node.attribute("id").trim_start_matches('n').parse::<u64>().is_ok();
    let distinct: HashSet<&str> = nodes.iter().filter_map(|node| node.value(labels.first().copied())).collect();
    let label = labels.first().copied().filter(|_| distinct.len() == nodes.len() && nodes.iter().all(generated));
    let names: HashMap<&str, &str> =
        nodes.iter().map(|node| (node.attribute("id"), node.value(label).unwrap_or(node.attribute("id")))).collect();

    let (mut builder, mut mutual) = (Builder::new(options), Vec::new());
    nodes.iter().for_each(|node| _ = builder.node(names[node.attribute("id")]));
    for edge in &edges {
        let end = |end: &str| match edge.attribute(end) {
            "" => Err(Problem::line(edge.line, format!("an edge has no {end}"))),
            id => Ok(names.get(id).copied().unwrap_or(id)),
        };
        let [weight, lag, kind] = [&weights, &lags, &kinds].map(|keys| keys.get(pick(edge, keys)).copied());
        let (weight, lag) = (edge.number(weight)?.unwrap_or(1.0), edge.number(lag)?.and_then(whole));
        let link =
            Link { source: end("source")?, target: end("target")?, weight, lag, kind: edge.value(kind).unwrap_or("") };
        builder.link(&link);
        let directed = edge.attribute("directed");
        mutual.extend((directed == "false" || (undirected && directed != "true")).then_some(link));
    }
    builder.both_ways(&mutual);
    notes.extend((!mutual.is_empty()).then(|| "undirected edges count both ways".into()));
    Ok(Network { lists_isolated_nodes: true, ..builder.finish(notes)? })
}

fn lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

fn parse(text: &str) -> Result<Document, Problem> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut document, mut element) = (Document::default(), Element::default());
    let (mut line, mut counted, mut depth) = (1, 0, 0_usize);
    loop {
        let position = (reader.buffer_position() as usize).clamp(counted, text.len());
        line += lines(&text.as_bytes()[std::mem::replace(&mut counted, position)..position]);
        let broken = |cause: &dyn std::fmt::Display| Problem::corrupt(format!("line {line}"), cause);
        match reader.read_event().map_err(|cause| broken(&cause))? {
            Event::Start(tag) => {
                let attributes = attributes(&tag).map_err(|cause| broken(&cause))?;
                depth += 1;
                match (tag.local_name().as_ref(), depth) {
                    ("graphml", 1) => {}
                    (_, 1) => return Err(Problem::unsuitable("the file is XML or HTML, but not GraphML")),
                    ("graph", 2) if document.nodes.is_empty() => {
                        document.undirected = attributes.get("edgedefault").is_some_and(|kind| kind == "undirected")
                    }
                    ("graph" | "hyperedge", _) => {
                        return Err(Problem::line(line, "several graphs, nested graphs and hyperedges cannot be read"));
                    }
                    ("key" | "node" | "edge", _) => element = Element { line, attributes, data: HashMap::new() },
                    ("data" | "default", _) => {
                        let content = reader.read_text(tag.name()).map_err(|cause| broken(&cause))?;
                        let content: &str = &content;
                        let value =
                            match content.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
                                Some(verbatim) => verbatim.into(),
                                None => quick_xml::escape::unescape(content).map_err(|cause| broken(&cause))?,
                            };
                        element.data.insert(attributes.get("key").cloned().unwrap_or_default(), value.into_owned());
                        depth -= 1;
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                let list = match tag.local_name().as_ref() {
                    "key" => &mut document.keys,
                    "node" => &mut document.nodes,
                    "edge" => &mut document.edges,
                    _ if depth == 0 => return Ok(document),
                    _ => continue,
                };
                list.push(std::mem::take(&mut element));
            }
            Event::Eof => return Err(broken(&"it ends before </graphml>")),
            _ => {}
        }
    }
}

fn attributes(tag: &BytesStart) -> Result<HashMap<String, String>, quick_xml::Error> {
    let mut found = HashMap::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        found.insert(
            attribute.key.as_ref().to_owned(),
            tidy(quick_xml::escape::unescape(&attribute.value)?.into_owned()),
        );
    }
    Ok(found)
}
