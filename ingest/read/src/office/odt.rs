//! Reads an OpenDocument text: its headings, lists, tables and notes, with tracked changes accepted.

use std::collections::HashMap;

use roxmltree::Node;

use super::archive::Archive;
use super::odf::{self, Styles, count, is_hidden, is_shape};
use super::xml::{self, attribute, child, find};
use crate::body::compose::Composer;
use crate::body::grid::{self, Cell, Grid};
use crate::body::loss;
use crate::body::words::{join_lines, one_line, spell_number};
use crate::contents::{Contents, ReadError};

/// Deleted text, comments, and what only repeats the headings.
const LEFT_OUT: [&str; 3] = ["tracked-changes", "annotation", "table-of-content"];

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "an OpenDocument text", ".odt")?;
    let source = odf::content(&mut archive)?;
    let content = xml::parse(&source)?;
    let body = child(content.root_element(), "body").and_then(|body| child(body, "text"));
    let body = body.ok_or_else(|| archive.lacks_content())?;
    // The text can be read without either of these.
    let others = [archive.part("styles.xml")?, archive.part("meta.xml")?].map(Option::unwrap_or_default);
    let [shared, meta] = others.each_ref().map(|source| xml::parse(source).ok());
    let [shared, meta] = [&shared, &meta].map(|part| part.as_ref().map(roxmltree::Document::root_element));

    let styles = Styles::new(&shared.into_iter().chain([content.root_element()]).collect::<Vec<_>>());
    let mut composer = Composer::default();
    let mut writer = Writer::new(&styles, &mut composer);
    writer.blocks(body);
    let margins = ["header", "header-first", "header-left", "footer", "footer-first", "footer-left"];
    let margins = shared.iter().flat_map(|shared| find(*shared, &margins)).flat_map(|margin| writer.lines(margin));
    let margins: Vec<String> = margins.collect();
    let title = writer.title;
    composer.margins(&margins);
    if composer.is_empty() {
        return Err(ReadError::Skipped("it has no text; if it holds pictures of text, export it as .pdf".into()));
    }
    let cure = "the rest is hidden or in objects that are not read, so export it as .pdf";
    let mut warnings = Vec::from_iter(loss::warning(letters(body), composer.letters(), cure));
    warnings.extend(odf::unread_objects(body, ".docx"));
    let stored_title = meta.and_then(|meta| find(meta, &["title"]).first()?.text());
    Ok(composer.finish(title.as_deref().or(stored_title).unwrap_or_default(), warnings))
}

/// Writes paragraphs, lists and tables, which a deck's shapes hold too.
pub(super) struct Writer<'a> {
    styles: &'a Styles<'a>,
    composer: &'a mut Composer,
    /// The notes to write after the current block.
    cited: Vec<(usize, Node<'a, 'a>)>,
    note_count: usize,
    title: Option<String>,
    /// The last number of each style of list, which a later list may go on from.
    counters: HashMap<&'a str, usize>,
}

impl<'a> Writer<'a> {
    pub fn new(styles: &'a Styles<'a>, composer: &'a mut Composer) -> Self {
        Self { styles, composer, cited: Vec::new(), note_count: 0, title: None, counters: HashMap::new() }
    }

    pub fn blocks(&mut self, parent: Node<'a, 'a>) {
        for block in parent.children() {
            self.block(block);
        }
    }

    fn block(&mut self, block: Node<'a, 'a>) {
        match block.tag_name().name() {
            _ if is_hidden(block) => {}
            "h" | "p" => self.paragraph(block, None),
            "list" => self.list(block, 0, None),
            "table" if grid::is_data(cells(block).iter().map(Vec::len)) => {
                let rows = self.rows(block);
                self.composer.table(&rows);
            }
            name if LEFT_OUT.contains(&name) => {}
            _ => self.blocks(block),
        }
        while !self.cited.is_empty() {
            let (number, note) = self.cited.remove(0);
            let words = join_lines(&self.lines(note));
            self.composer.paragraph(&format!("[^{number}]: {words}"));
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>, marker: Option<(usize, String)>) {
        let words = self.words(paragraph);
        if paragraph.tag_name().name() == "h" {
            self.composer.heading(count(paragraph, "outline-level"), &words);
        } else if attribute(paragraph, "style-name") == Some("Title")
            || self.styles.of(paragraph).take(2).any(|style| attribute(style, "name") == Some("Title"))
        {
            self.composer.heading(1, &words);
            self.title = self.title.take().or(Some(one_line(&words)).filter(|title| !title.is_empty()));
        } else if let Some((depth, marker)) = marker {
            self.composer.item(depth, &marker, &words);
        } else {
            self.composer.paragraph(&words);
        }
        for shape in shapes(paragraph) {
            self.blocks(shape);
        }
    }

    fn list(&mut self, list: Node<'a, 'a>, depth: usize, outer_style: Option<Node<'a, 'a>>) {
        let style = self.styles.of(list).next().or(outer_style);
        let level = style
            .and_then(|style| style.children().find(|level| level.is_element() && count(*level, "level") == depth + 1));
        let format = level.and_then(|level| attribute(level, "num-format")).filter(|format| !format.is_empty());
        let name = style.and_then(|style| attribute(style, "name")).filter(|_| depth == 0);
        let goes_on =
            attribute(list, "continue-numbering") == Some("true") || attribute(list, "continue-list").is_some();
        let earlier = name.filter(|_| goes_on).and_then(|name| self.counters.get(name).copied());
        let mut number = earlier.unwrap_or_else(|| level.map_or(0, |level| count(level, "start-value") - 1));
        for item in list.children().filter(Node::is_element) {
            let opens_with_text = item.first_element_child().is_some_and(|first| first.tag_name().name() != "list");
            let is_counted = opens_with_text && item.tag_name().name() == "list-item";
            number =
                attribute(item, "start-value").map_or(number + usize::from(is_counted), |_| count(item, "start-value"));
            let mut marker =
                is_counted.then(|| format.map_or("-".into(), |format| format!("{}.", spell_number(number, format))));
            for block in item.children() {
                match block.tag_name().name() {
                    "list" => self.list(block, depth + 1, style),
                    "h" | "p" => self.paragraph(block, marker.take().map(|marker| (depth, marker))),
                    _ => self.block(block),
                }
            }
        }
        self.counters.extend(name.map(|name| (name, number)));
    }

    fn rows(&mut self, table: Node<'a, 'a>) -> Vec<Vec<String>> {
        let mut grid = Grid::default();
        for row in cells(table) {
            let mut cells = Vec::new();
            for cell in row {
                let text = join_lines(&self.lines(cell));
                let (columns, rows) = (count(cell, "number-columns-spanned"), count(cell, "number-rows-spanned"));
                cells.extend((0..count(cell, "number-columns-repeated").min(64)).map(|_| Cell {
                    text: text.clone(),
                    columns,
                    rows,
                }));
            }
            grid.row(cells);
        }
        grid.finish()
    }

    /// The paragraphs of a cell, a note or a margin.
    pub fn lines(&mut self, parent: Node<'a, 'a>) -> Vec<String> {
        let mut lines = Vec::new();
        for block in find(parent, &["p", "h", "table"]) {
            if block.tag_name().name() == "table" {
                lines.push(grid::inline(&self.rows(block)));
            } else {
                lines.push(self.words(block));
                lines.extend(shapes(block).into_iter().flat_map(|shape| self.lines(shape)));
            }
        }
        lines
    }

    fn words(&mut self, paragraph: Node<'a, 'a>) -> String {
        self.styles.words(paragraph, &mut |note| {
            self.note_count += 1;
            self.cited.push((self.note_count, note));
            format!("[^{}]", self.note_count)
        })
    }
}

fn cells<'a>(table: Node<'a, 'a>) -> Vec<Vec<Node<'a, 'a>>> {
    let own = |row: Node<'a, 'a>| row.children().filter(|cell| cell.tag_name().name() == "table-cell").collect();
    find(table, &["table-row"]).into_iter().map(own).collect()
}

/// The outermost frames and shapes that `parent` anchors.
fn shapes<'a>(parent: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    let inner = parent.children().filter(|node| !matches!(node.tag_name().name(), "note" | "annotation"));
    inner.flat_map(|node| if is_shape(node) { vec![node] } else { shapes(node) }).collect()
}

pub(super) fn letters(node: Node) -> usize {
    match node.tag_name().name() {
        _ if node.is_text() => loss::letters(node.text().unwrap_or_default()),
        name if LEFT_OUT.contains(&name) || matches!(name, "binary-data" | "desc" | "title") => 0,
        _ => node.children().map(letters).sum(),
    }
}
