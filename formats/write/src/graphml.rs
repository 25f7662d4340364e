use quick_xml::escape::escape;
use reslink_common::printable;
use reslink_inference::Findings;
use std::fmt::Write;

const HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="score" for="edge" attr.name="score" attr.type="double"/>
  <key id="strength" for="edge" attr.name="strength" attr.type="double"/>
  <key id="p" for="edge" attr.name="p" attr.type="double"/>
  <key id="q" for="edge" attr.name="q" attr.type="double"/>
  <key id="lag" for="edge" attr.name="lag" attr.type="int"/>
  <graph edgedefault="directed">
"#;

/// Every node, and the significant links. Without p-values it has every scored link, to be filtered by the reader.
pub(crate) fn graphml(findings: &Findings) -> Vec<u8> {
    let name = |name: &str| escape(printable(name)).into_owned();
    let names: Vec<String> = findings.nodes.iter().map(|node| name(&node.name)).collect();
    let mut out = String::from(HEAD);
    let mut write = || -> std::fmt::Result {
        for name in &names {
            writeln!(out, r#"    <node id="{name}"/>"#)?;
        }
        let tested = findings.null.is_some();
        for link in findings.links.iter().filter(|link| link.significant.unwrap_or(!tested && link.score.is_some())) {
            write!(out, r#"    <edge source="{}" target="{}">"#, names[link.source], names[link.target])?;
            for (key, value) in [("score", link.score), ("strength", link.strength), ("p", link.p), ("q", link.q)] {
                value.map_or(Ok(()), |value| write!(out, r#"<data key="{key}">{value:?}</data>"#))?;
            }
            link.lag.map_or(Ok(()), |lag| write!(out, r#"<data key="lag">{lag}</data>"#))?;
            out.write_str("</edge>\n")?;
        }
        out.write_str("  </graph>\n</graphml>\n")
    };
    write().expect("a string takes any text");
    out.into_bytes()
}
