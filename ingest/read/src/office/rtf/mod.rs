//! Reads RTF, which is a Word document in another notation, by writing it as one.
//!
//! `rtf-grimoire` gives the tokens. The libraries that give a whole document keep hidden and deleted text and flatten
//! raised digits, so a 10 that was changed to 12 would read as 1012.

mod story;
mod words;
pub(crate) mod wrapped;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};
use rtf_grimoire::tokenizer::{Token, read_token};

use self::story::{CellShape, RowShape, Story, escaped};
use self::words::{Aside, Destination};
use super::archive::Addresses;
use super::docx;
use crate::contents::{Contents, ReadError, damaged};
use crate::limits;

/// The character set of a font of symbols.
const SYMBOLS: i32 = 2;

/// A kind of form field, and the result of one that still has its default.
const CHECK_BOX: i32 = 1;
const UNCHANGED: i32 = 25;

pub(crate) fn read(mut bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut reader = Reader::default();
    loop {
        let (rest, token) = read_token(bytes).map_err(|_| damaged("its text ends inside a group"))?;
        bytes = rest;
        reader.token(token);
        match reader.outer.len() {
            0 => return reader.finish(),
            depth if depth > limits::MAX_NESTING => return Err(limits::too_deep()),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Look {
    font: Option<i32>,
    is_bold: bool,
    is_struck: bool,
    is_raised: bool,
    is_hidden: bool,
    is_deleted: bool,
}

#[derive(Clone, Copy, Default)]
struct Paragraph {
    style: i32,
    outline_level: Option<i32>,
    table_depth: usize,
    is_drop_cap: bool,
}

#[derive(Default)]
struct FormField {
    kind: Option<i32>,
    result: Option<i32>,
    default: Option<i32>,
}

/// What holds until its group ends.
#[derive(Clone, Copy, Default)]
struct Group {
    destination: Destination,
    look: Look,
    paragraph: Paragraph,
    /// How many characters stand in for each Unicode one, for older readers. One, unless it is set.
    stand_ins: Option<usize>,
    /// What this very group opened, and so closes.
    aside: Option<Aside>,
    is_field: bool,
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer: Vec<Group>,
    /// The story being written, and those that it interrupts.
    story: Story,
    interrupted: Vec<Story>,
    /// Text that is not decoded yet, since a character may take several tokens, and text that is not written yet.
    bytes: Vec<u8>,
    units: Vec<u16>,
    stand_ins_left: usize,
    /// Whether the next token is the first of its group.
    opens_group: bool,
    /// Whether the group began with `\*`, which says to pass it over if its first word is unknown.
    is_optional: bool,
    encoding: Option<&'static Encoding>,
    default_font: i32,
    /// Each font's name and character set, and each style's name and outline level.
    fonts: HashMap<i32, (String, i32)>,
    styles: HashMap<i32, (String, Option<i32>)>,
    /// The shape of the row of a table, and of one that is in a cell.
    rows: [RowShape; 2],
    cell: CellShape,
    form: FormField,
    title: String,
    notes: Vec<String>,
    margins: String,
    has_equations: bool,
}

impl Reader {
    fn token(&mut self, token: Token) {
        let opens_group = self.opens_group;
        self.opens_group = token == Token::StartGroup || opens_group && matches!(token, Token::Newline(_));
        match token {
            Token::StartGroup => {
                self.write_text();
                self.outer.push(self.group);
                (self.group.aside, self.group.is_field, self.stand_ins_left) = (None, false, 0);
            }
            Token::EndGroup => self.end_group(),
            _ if self.group.destination == Destination::Unread => {}
            Token::Text(bytes) => self.add_bytes(&bytes),
            Token::ControlWord { name, arg: Some(byte) } if name == "'" => self.add_bytes(&[byte as u8]),
            Token::ControlWord { name, arg } => self.word(&name, arg),
            Token::ControlSymbol('*') => self.is_optional = opens_group,
            Token::ControlSymbol('\n' | '\r') => self.word("par", None),
            Token::ControlSymbol(sign @ ('\\' | '{' | '}')) => self.add_bytes(&[sign as u8]),
            Token::ControlSymbol('~') => self.add_unit(0xa0),
            Token::ControlSymbol('_') => self.add_unit(b'-'.into()),
            Token::ControlSymbol(_) | Token::ControlBin(_) | Token::Newline(_) => {}
        }
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        if let ("u", Some(unit)) = (word, number) {
            self.add_unit(if matches!(unit, 0x2028 | 0x2029) { b'\n'.into() } else { unit as u16 });
            self.stand_ins_left = self.group.stand_ins.unwrap_or(1);
            return;
        }
        if let Some(character) = words::character(word) {
            return self.add_unit(character as u16);
        }
        if word == "uc" {
            self.group.stand_ins = number.and_then(|count| count.try_into().ok());
            return;
        }
        self.write_text();
        self.has_equations |= word == "mmath" || word == "objemb";
        let is_optional = std::mem::take(&mut self.is_optional);
        if let Some(destination) = words::destination(word) {
            self.group.destination = destination;
        } else if let Some(aside) = words::aside(word) {
            if self.group.aside.replace(aside).is_none() {
                self.interrupted.push(std::mem::take(&mut self.story));
            }
            (self.group.destination, self.group.paragraph) = (Destination::Text, Paragraph::default());
        } else if is_optional {
            self.group.destination = Destination::Unread;
        } else {
            self.setting(word, number);
            self.structure(word, number.unwrap_or(0));
        }
    }

    fn setting(&mut self, word: &str, number: Option<i32>) {
        let (Group { look, paragraph, .. }, is_on) = (&mut self.group, number != Some(0));
        match word {
            "mac" => self.encoding = Some(MACINTOSH),
            "ansicpg" => self.encoding = number.and_then(|page| codepage::to_encoding(page.try_into().ok()?)),
            "deff" => self.default_font = number.unwrap_or(0),
            "fcharset" => self.fonts.entry(look.font.unwrap_or(0)).or_default().1 = number.unwrap_or(0),
            "plain" => *look = Look::default(),
            "f" => look.font = number,
            "b" => look.is_bold = is_on,
            "strike" | "striked" => look.is_struck = is_on,
            "super" | "up" => look.is_raised = is_on,
            "sub" | "nosupersub" => look.is_raised = false,
            "v" => look.is_hidden = is_on,
            "deleted" | "mvf" => look.is_deleted = is_on,
            "pard" => *paragraph = Paragraph::default(),
            "s" => paragraph.style = number.unwrap_or(0),
            "outlinelevel" => paragraph.outline_level = number,
            "intbl" => paragraph.table_depth = paragraph.table_depth.max(1),
            "itap" => paragraph.table_depth = number.and_then(|depth| depth.try_into().ok()).unwrap_or(1),
            "dropcapt" => paragraph.is_drop_cap = is_on,
            "fftype" => self.form.kind = number,
            "ffres" => self.form.result = number.filter(|result| *result != UNCHANGED),
            "ffdefres" => self.form.default = number,
            _ => {}
        }
    }

    fn structure(&mut self, word: &str, number: i32) {
        let Group { look, paragraph, destination, .. } = self.group;
        // A nested row's shape is in a group of its own.
        let row = &mut self.rows[usize::from(destination == Destination::Wrapper)];
        match word {
            "trowd" => (*row, self.cell) = (RowShape::default(), CellShape::default()),
            "trleft" => row.left_edge = number,
            "clvmrg" => self.cell.joins_above = true,
            "clmrg" => self.cell.joins_left = true,
            "cellx" if row.cells.len() < 1000 => {
                row.cells.push(CellShape { right_edge: number, ..std::mem::take(&mut self.cell) });
            }
            "row" => self.story.end_row(row.clone(), 1),
            "nestrow" => self.story.end_row(row.clone(), paragraph.table_depth.max(2)),
            _ if !matches!(destination, Destination::Text | Destination::Instruction) => {}
            "field" => {
                self.group.is_field = true;
                self.story.runs.push_str(r#"<r><fldChar fldCharType="begin"/></r>"#);
            }
            "par" | "sect" if !look.is_hidden && !look.is_deleted => self.end_paragraph(paragraph.table_depth),
            "cell" | "nestcell" => {
                self.end_paragraph(if word == "cell" { 1 } else { paragraph.table_depth.max(2) });
                self.story.end_cell();
            }
            _ => {}
        }
    }

    fn end_paragraph(&mut self, table_depth: usize) {
        let paragraph = self.group.paragraph;
        let (name, style_level) = self.styles.get(&paragraph.style).cloned().unwrap_or_default();
        let mut properties = format!(r#"<pStyle val="{}"/>"#, escaped(name.split([';', ',']).next().unwrap_or("")));
        if let Some(level) = paragraph.outline_level.or(style_level).filter(|level| (0..9).contains(level)) {
            write!(properties, r#"<outlineLvl val="{level}"/>"#).ok();
        }
        properties.push_str(if paragraph.is_drop_cap { r#"<framePr dropCap="drop"/>"# } else { "" });
        self.story.end_paragraph(&properties, table_depth);
    }

    fn end_group(&mut self) {
        self.write_text();
        if self.group.is_field {
            let form = std::mem::take(&mut self.form);
            let tick = match (form.kind, form.result.or(form.default)) {
                (Some(CHECK_BOX), Some(1)) => "☒",
                (Some(CHECK_BOX), _) => "☐",
                _ => "",
            };
            self.story.runs.extend([r#"<r><fldChar fldCharType="end"/></r><r><t>"#, tick, "</t></r>"]);
        }
        if self.group.aside.is_some() || self.outer.len() == 1 {
            self.end_paragraph(0);
        }
        let aside = self.group.aside;
        (self.group, self.stand_ins_left, self.is_optional) = (self.outer.pop().unwrap_or_default(), 0, false);
        let Some(aside) = aside else { return };
        let blocks = std::mem::replace(&mut self.story, self.interrupted.pop().unwrap_or_default()).finish();
        match aside {
            Aside::Margin => self.margins.push_str(&blocks),
            _ if self.group.look.is_hidden || self.group.look.is_deleted => {}
            Aside::TextBox => self.story.runs.extend(["<r><txbxContent>", &blocks, "</txbxContent></r>"]),
            Aside::Note => {
                let id = self.notes.len();
                self.notes.push(format!(r#"<footnote id="{id}">{blocks}</footnote>"#));
                write!(self.story.runs, r#"<r><footnoteReference id="{id}"/></r>"#).ok();
            }
        }
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let passed = self.stand_ins_left.min(bytes.len());
        self.stand_ins_left -= passed;
        self.bytes.extend(&bytes[passed..]);
    }

    fn add_unit(&mut self, unit: u16) {
        self.decode();
        self.units.push(unit);
        self.stand_ins_left = 0;
    }

    fn font(&self) -> Option<&(String, i32)> {
        self.fonts.get(&self.group.look.font.unwrap_or(self.default_font))
    }

    fn decode(&mut self) {
        let encoding = self.font().and_then(|(_, set)| words::encoding(*set)).or(self.encoding).unwrap_or(WINDOWS_1252);
        self.units.extend(encoding.decode_without_bom_handling(&self.bytes).0.encode_utf16());
        self.bytes.clear();
    }

    /// Hands the text so far to its destination, before its look changes.
    fn write_text(&mut self) {
        if self.bytes.is_empty() && self.units.is_empty() {
            return;
        }
        self.decode();
        let text = String::from_utf16_lossy(&std::mem::take(&mut self.units));
        let Group { look, paragraph, destination, .. } = self.group;
        match destination {
            Destination::Fonts => self.fonts.entry(look.font.unwrap_or(0)).or_default().0.push_str(&text),
            Destination::Styles if !text.trim().is_empty() => {
                let style = self.styles.entry(paragraph.style).or_default();
                style.0.push_str(&text);
                style.1 = paragraph.outline_level;
            }
            Destination::Title => self.title.push_str(&text),
            Destination::Instruction => self.story.runs.extend(["<r><instrText>", &escaped(&text), "</instrText></r>"]),
            Destination::Marker if !look.is_hidden && !look.is_deleted => self.story.marker.push_str(&text),
            Destination::Text if !look.is_deleted => {
                let symbols = self.font().filter(|(_, set)| *set == SYMBOLS);
                let font = symbols.map_or("", |(name, _)| name.split(';').next().unwrap_or_default().trim());
                let font = format!(r#"<rFonts ascii="{}"/>"#, escaped(font));
                let marks = [
                    (symbols.is_some(), font.as_str()),
                    (look.is_bold, "<b/>"),
                    (look.is_struck, "<strike/>"),
                    (look.is_hidden, "<vanish/>"),
                    (look.is_raised, r#"<vertAlign val="superscript"/>"#),
                ];
                let marks: String = marks.iter().filter(|(is_on, _)| *is_on).map(|(_, mark)| *mark).collect();
                self.story.runs.extend(["<r><rPr>", &marks, "</rPr><t>", &escaped(&text), "</t></r>"]);
            }
            _ => {}
        }
    }

    fn finish(self) -> Result<Contents, ReadError> {
        let part = |root: &str, content: &str| (format!("<{root}>{content}</{root}>"), Addresses::new());
        let others = [
            part("footnotes", &self.notes.concat()),
            part("hdr", &self.margins),
            part("coreProperties", &format!("<title>{}</title>", escaped(&self.title))),
        ];
        let document = part("document", &self.story.finish());
        let mut contents = docx::read_parts(&document, &others, BTreeMap::new())?.unwrap_or_default();
        if self.has_equations {
            contents.warnings.push("its equations and embedded objects were not read; export it as .pdf".into());
        }
        Ok(contents)
    }
}
