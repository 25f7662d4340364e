//! A sheet of panels in a grid, as SVG that needs no script, font file or style sheet.

use super::scale::Scale;
use quick_xml::escape::escape;

/// The colours of Okabe and Ito, which stay apart with any kind of colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
/// Drawn around a point, so that lines also differ without colour.
const MARKS: [&str; 4] =
    ["m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3-3h6v6h-6z", "m0-4.5l4 7.5h-8z", "m0-4.5l4 4.5l-4 4.5l-4-4.5z"];
const INK: &str = "#1b1f23";
const GRID: &str = "#e3e7eb";

/// The frame of a panel, the space to its left and above it, and its cell in the grid.
const FRAME: [f64; 2] = [240.0, 160.0];
const INSET: [f64; 2] = [52.0, 42.0];
const CELL: [f64; 2] = [308.0, 246.0];
const LINE: f64 = 20.0;
/// A generous mean width of a letter.
const LETTER: f64 = 6.8;

#[derive(Clone, Copy)]
pub(super) struct Style {
    colour: &'static str,
    mark: &'static str,
    dashes: &'static str,
}

impl Style {
    pub const REFERENCE: Self = Self { colour: "#6e7781", mark: "", dashes: "5 4" };
    pub const PLAIN: Self = Self { colour: INK, mark: MARKS[0], dashes: "none" };

    pub fn numbered(number: usize) -> Self {
        Self { colour: COLOURS[number % COLOURS.len()], mark: MARKS[number % MARKS.len()], dashes: "none" }
    }

    pub fn unmarked(self, dashes: &'static str) -> Self {
        Self { mark: "", dashes, ..self }
    }

    fn stroke(self, points: &[[f64; 2]]) -> String {
        let Self { colour, mark, dashes } = self;
        let line = format!(
            r#"<path d="{}" fill="none" stroke="{colour}" stroke-width="1.7" stroke-dasharray="{dashes}"/>"#,
            through(points)
        );
        let marks: String = points.iter().map(|[x, y]| format!("M{x:.1} {y:.1}{mark}")).collect();
        if mark.is_empty() { line } else { format!(r#"{line}<path d="{marks}" fill="{colour}"/>"#) }
    }
}

fn through(points: &[[f64; 2]]) -> String {
    points.iter().enumerate().map(|(at, [x, y])| format!("{}{x:.1} {y:.1}", if at == 0 { 'M' } else { 'L' })).collect()
}

/// Text that is cut to `room`.
fn label([x, y]: [f64; 2], text: &str, room: f64, look: &str) -> String {
    let fits = (room / LETTER) as usize;
    let text = reslink_common::printable(text);
    let mut shown: String = text.chars().take(fits).collect();
    shown.extend((text.chars().count() > fits).then_some('…'));
    format!(r#"<text x="{x:.1}" y="{y:.1}" {look}>{}</text>"#, escape(shown))
}

/// One panel. Its coordinates start at the top left corner of its frame.
pub(super) struct Panel(String);

impl Panel {
    pub fn new(title: &str, subtitle: &str) -> Self {
        let top = if subtitle.is_empty() { -8.0 } else { -23.0 };
        let room = FRAME[0] + 40.0;
        Self(label([0.0, top], title, room, r#"font-weight="bold""#) + &label([0.0, -8.0], subtitle, room, ""))
    }

    pub fn with_axes<'a>(mut self, x: &'a Scale, x_title: &str, y: &'a Scale) -> Chart<'a> {
        let ([width, height], middle) = (FRAME, r#"text-anchor="middle""#);
        for (tick, text) in &y.ticks {
            let at = height * (1.0 - y.place(*tick));
            self.0 += &format!(r#"<path d="M0 {at:.1}h{width}" stroke="{GRID}"/>"#);
            self.0 += &label([-5.0, at + 4.0], text, INSET[0], r#"text-anchor="end""#);
        }
        for (tick, text) in &x.ticks {
            let at = width * x.place(*tick);
            self.0 += &format!(r#"<path d="M{at:.1} {height}v4" stroke="{INK}"/>"#);
            self.0 += &label([at, height + 17.0], text, (width / x.ticks.len() as f64).max(42.0), middle);
        }
        self.0 += &format!(r#"<path d="M0 0v{height}h{width}" fill="none" stroke="{INK}"/>"#);
        self.0 += &label([width / 2.0, height + 34.0], x_title, width, middle);
        Chart { panel: self, x, y }
    }

    /// A square of grey cells, row by row, with shades from 0 (black) to 1.
    pub fn with_picture(mut self, side: usize, shade: impl Fn(usize, usize) -> f64) -> Self {
        const LEVELS: usize = 24;
        let mut paths = vec![String::new(); LEVELS];
        for row in 0..side {
            let level = |column| ((shade(row, column) * LEVELS as f64) as usize).min(LEVELS - 1);
            let (levels, mut column) = ((0..side).map(level).collect::<Vec<_>>(), 0);
            for run in levels.chunk_by(usize::eq) {
                paths[run[0]] += &format!("M{column} {row}h{}", run.len());
                column += run.len();
            }
        }
        let zoom = (FRAME[1] + 40.0) / side as f64;
        self.0 += &format!(r#"<g transform="scale({zoom:.3}) translate(0 .5)" shape-rendering="crispEdges">"#);
        for (level, path) in paths.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
            self.0 += &format!(r##"<path d="{path}" stroke="#{0:02x}{0:02x}{0:02x}"/>"##, 245 * level / (LEVELS - 1));
        }
        self.0 += "</g>";
        self
    }
}

/// A panel with axes, drawn on in the units of the data.
pub(super) struct Chart<'a> {
    pub panel: Panel,
    x: &'a Scale,
    y: &'a Scale,
}

impl Chart<'_> {
    fn placed(&self, points: impl Iterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
        points.map(|[x, y]| [FRAME[0] * self.x.place(x), FRAME[1] * (1.0 - self.y.place(y))]).collect()
    }

    pub fn line(&mut self, points: impl Iterator<Item = [f64; 2]>, style: Style) {
        self.panel.0 += &style.stroke(&self.placed(points));
    }

    pub fn area(&mut self, outline: impl Iterator<Item = [f64; 2]>, style: Style) {
        let outline = through(&self.placed(outline));
        self.panel.0 += &format!(r#"<path d="{outline}z" fill="{}" fill-opacity=".2"/>"#, style.colour);
    }
}

/// The whole figure: a title, a legend, and the panels in rows of `columns`.
pub(super) fn sheet(title: &str, legend: &[(&str, Style)], columns: usize, panels: Vec<Panel>) -> String {
    let width = CELL[0] * columns.max(2) as f64;
    let mut body = label([12.0, LINE], title, width, "");
    let [mut x, mut y] = [width, LINE];
    for (name, style) in legend {
        let length = 48.0 + LETTER * name.chars().count() as f64;
        if x + length > width {
            [x, y] = [12.0, y + LINE];
        }
        body += &style.unmarked(style.dashes).stroke(&[[x, y - 4.0], [x + 24.0, y - 4.0]]);
        body += &(style.stroke(&[[x + 12.0, y - 4.0]]) + &label([x + 30.0, y], name, width - 50.0, ""));
        x += length;
    }
    let height = y + 6.0 + CELL[1] * panels.len().div_ceil(columns) as f64;
    for (at, Panel(panel)) in panels.into_iter().enumerate() {
        let [left, top] = [INSET[0] + CELL[0] * (at % columns) as f64, y + INSET[1] + CELL[1] * (at / columns) as f64];
        body += &format!("\n<g transform=\"translate({left} {top})\">{panel}</g>");
    }
    let size = format!(r#"width="{width}" height="{height}""#);
    let look = format!(r#"viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}""#);
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {look}>\n<rect {size} fill=\"#fff\"/>{body}\n</svg>\n")
}
