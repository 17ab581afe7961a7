//! Writes the paragraphs and tables of an RTF body, note, header or text box in the XML of a Word document.

use std::fmt::Write;

/// Word allows far fewer tables inside each other.
const MAX_TABLE_DEPTH: usize = 32;

/// Cells whose edges are closer, in twentieths of a point, are in the same column.
const EDGE_TOLERANCE: i32 = 40;

#[derive(Clone, Copy, Default)]
pub(super) struct CellShape {
    pub right_edge: i32,
    pub joins_above: bool,
    pub joins_left: bool,
}

#[derive(Clone, Default)]
pub(super) struct RowShape {
    pub left_edge: i32,
    pub cells: Vec<CellShape>,
}

#[derive(Default)]
struct Table {
    rows: Vec<(RowShape, Vec<String>)>,
    /// The cells of the open row, and the blocks of its open cell.
    cells: Vec<String>,
    blocks: String,
}

#[derive(Default)]
pub(super) struct Story {
    blocks: String,
    /// The open tables, from the outermost in.
    tables: Vec<Table>,
    /// The runs of the open paragraph.
    pub runs: String,
    /// The number or bullet of the open paragraph, as it is shown.
    pub marker: String,
}

impl Story {
    /// Ends a paragraph that has these `properties` and is inside `depth` tables.
    pub fn end_paragraph(&mut self, properties: &str, depth: usize) {
        let (runs, marker) = (std::mem::take(&mut self.runs), std::mem::take(&mut self.marker));
        let marker = marker.trim();
        let is_number = marker.contains(|c: char| c.is_ascii_digit()) || marker.ends_with(['.', ')']);
        let bullet = if is_number || marker.is_empty() { "" } else { r#"<numPr><numId val="1"/></numPr>"# };
        let number = if is_number { format!("<r><t>{} </t></r>", escaped(marker)) } else { String::new() };
        self.enter(depth);
        self.open_blocks().extend(["<p><pPr>", properties, bullet, "</pPr>", &number, &runs, "</p>"]);
    }

    pub fn end_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.cells.push(std::mem::take(&mut table.blocks));
        }
    }

    pub fn end_row(&mut self, shape: RowShape, depth: usize) {
        self.enter(depth);
        if let Some(table) = self.tables.last_mut() {
            table.rows.push((shape, std::mem::take(&mut table.cells)));
        }
    }

    pub fn finish(mut self) -> String {
        self.enter(0);
        self.blocks
    }

    fn enter(&mut self, depth: usize) {
        while self.tables.len() > depth {
            let table = self.tables.pop().map(Table::finish).unwrap_or_default();
            self.open_blocks().push_str(&table);
        }
        self.tables.resize_with(depth.min(MAX_TABLE_DEPTH), Table::default);
    }

    fn open_blocks(&mut self) -> &mut String {
        self.tables.last_mut().map_or(&mut self.blocks, |table| &mut table.blocks)
    }
}

impl Table {
    /// RTF gives each row its own edges. A cell spans the columns that the other rows' edges make under it.
    fn finish(mut self) -> String {
        self.rows.extend((!self.cells.is_empty()).then(|| (RowShape::default(), self.cells)));
        let shapes = self.rows.iter().map(|(shape, _)| shape);
        let mut edges: Vec<i32> =
            shapes.flat_map(|row| row.cells.iter().map(|cell| cell.right_edge).chain([row.left_edge])).collect();
        edges.sort_unstable();
        edges.dedup_by(|next, edge| next.saturating_sub(*edge) < EDGE_TOLERANCE);
        let column = |edge: i32| edges.partition_point(|other| *other <= edge).saturating_sub(1);
        let mut xml = String::from("<tbl>");
        for (row, texts) in &self.rows {
            let mut start = column(row.left_edge);
            write!(xml, r#"<tr><trPr><gridBefore val="{start}"/></trPr>"#).ok();
            let mut blocks = String::new();
            for (at, text) in texts.iter().enumerate() {
                blocks.push_str(text);
                if at + 1 < texts.len() && row.cells.get(at + 1).is_some_and(|next| next.joins_left) {
                    continue;
                }
                let shape = row.cells.get(at);
                let span = shape.map_or(1, |cell| column(cell.right_edge).saturating_sub(start).max(1));
                let merge = if shape.is_some_and(|cell| cell.joins_above) { "<vMerge/>" } else { "" };
                write!(xml, r#"<tc><tcPr><gridSpan val="{span}"/>{merge}</tcPr>{blocks}</tc>"#).ok();
                blocks.clear();
                start += span;
            }
            xml.push_str("</tr>");
        }
        xml + "</tbl>" + &self.blocks
    }
}

/// `text` as XML holds it, in an element or an attribute.
pub(super) fn escaped(text: &str) -> String {
    let is_barred = |c: char| c < ' ' && !matches!(c, '\t' | '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_barred, "").replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
