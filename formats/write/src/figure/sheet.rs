//! What lets a figure stand alone: its size, title, threshold, legend and notes.

use super::text::{FONT, Text, wrapped};
use super::{GREY, INK, Point, Px};
use crate::listing::Listing;
use quick_xml::escape::escape;
use reslink_common::printable;

const MARGIN: f64 = 12.0;
const LINE: f64 = 19.0;
/// The line on the threshold fits in this, whatever the page makes of it.
const LEAST_WIDTH: f64 = 500.0;
/// A wider figure is seen from further away, so the words around it grow.
const USUAL_WIDTH: f64 = 900.0;

#[derive(Default)]
pub(crate) struct Sheet<'a> {
    pub title: String,
    /// Whose threshold the drawing follows.
    pub listing: Option<&'a Listing<'a>>,
    pub legend: Vec<Key>,
    pub notes: Vec<String>,
    pub drawing: String,
    pub size: Point,
}

/// A symbol about the origin, of at most 28 pixels, and its meaning.
pub(crate) struct Key(pub String, pub String);

/// By how much the words around a drawing of this size are enlarged.
pub(super) fn zoom(size: Point) -> f64 {
    (size[0] / USUAL_WIDTH).max(1.0).powf(0.8)
}

impl Sheet<'_> {
    pub fn svg(&self) -> String {
        let width = (self.size[0] + 2.0 * MARGIN).max(LEAST_WIDTH).ceil();
        let zoom = zoom(self.size);
        let room = width / zoom - 2.0 * MARGIN;
        let ((head, above), (foot, below)) = (self.head(room), self.foot(room));
        let (top, bottom) = (above * zoom, above * zoom + self.size[1]);
        let (height, left) = ((bottom + below * zoom).ceil(), (width - self.size[0]) / 2.0);
        let (size, title) = (format!(r#"width="{width}" height="{height}""#), printable(&self.title));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="Arial, Helvetica, sans-serif" font-size="{FONT}" fill="{INK}">
<rect {size} fill="#fff"/>
<g transform="scale({zoom:.3})">{head}</g>
<g transform="translate({} {})">{}</g>
<g transform="translate(0 {}) scale({zoom:.3})" fill="{GREY}">{foot}</g>
</svg>
"##,
            escape(title),
            Px(left),
            Px(top),
            self.drawing,
            Px(bottom),
        )
    }

    /// With its height.
    fn head(&self, room: f64) -> (String, f64) {
        let (mut out, mut y) = (String::new(), 4.0);
        for line in wrapped(&self.title, 14.0, room / 1.14) {
            y += LINE;
            out += &line.bold().at([MARGIN, y], "");
        }
        if let Some(Listing { threshold, passing, total, .. }) = self.listing {
            y += LINE;
            out += &format!(
                r#"<text x="{MARGIN}" y="{y}">The threshold <tspan data-live="rule">{threshold}</tspan> is met by <tspan data-live="count">{passing}</tspan> of {total} pairs.<tspan data-live="narrowed"></tspan></text>"#
            );
        }
        let mut x = f64::INFINITY;
        for Key(symbol, meaning) in &self.legend {
            let meaning = Text::new(meaning, FONT).within(room - 32.0);
            if x + 32.0 + meaning.width() > MARGIN + room {
                [x, y] = [MARGIN, y + LINE + 5.0];
            }
            out += &format!(r#"<g transform="translate({} {})">{symbol}</g>"#, Px(x + 14.0), y - 4.0);
            out += &meaning.at([x + 32.0, y], "");
            x += 38.0 + meaning.width();
        }
        (out, y + 16.0)
    }

    fn foot(&self, room: f64) -> (String, f64) {
        let lines = if self.notes.is_empty() { Vec::new() } else { wrapped(&self.notes.join(" "), 11.0, room) };
        let placed = lines.iter().zip(0..).map(|(line, at)| line.at([MARGIN, 22.0 + 15.0 * f64::from(at)], ""));
        (placed.collect(), 18.0 + 15.0 * lines.len() as f64)
    }
}
