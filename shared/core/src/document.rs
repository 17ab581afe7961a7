//! A document as a reader hands it over: its text, its fields, and the parts worth indexing.
//!
//! These types are stored, so that a rebuild can chunk a document again where its file is not.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::{self, Column, DateOrder, Period, Value};

/// The column of the caption that a row stands under.
pub const CAPTION: &str = "_caption";
/// The column that says `row` or `sheet`, where that is hidden.
pub const HIDDEN: &str = "_hidden";

/// The metadata that names the attachment that a document is, or is a row of.
pub const ATTACHMENT: &str = "attachment";

/// What a document says about itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// Empty when the document names none; a file's name then serves.
    pub title: String,
    /// With none, the root's category or the parent folder's name serves.
    pub category: Option<String>,
    /// Free-form tags.
    pub tags: Vec<String>,
    /// Every other filterable key, with its values. Source files have `language`, and `assembly` when it is known.
    pub metadata: BTreeMap<String, Vec<String>>,
    /// The values of each key whose first text means something else in its column than alone, as `1,200` does.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settled: BTreeMap<String, Vec<Value>>,
    /// The document's one date. Read it with [`Fields::date`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Period>,
    /// Present if the document is one of a file's records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
    /// Whether it is a whole text inside another file: a message of a mailbox, or an attachment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_enclosed: bool,
}

impl Fields {
    /// Each metadata key with each of its texts, and that text's numbers and dates.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str, Vec<Value>)> {
        self.metadata.iter().flat_map(move |(key, texts)| {
            texts.iter().enumerate().map(move |(at, text)| {
                let settled = self.settled.get(key).filter(|_| at == 0).cloned();
                (key.as_str(), text.as_str(), settled.unwrap_or_else(|| Value::all_of(text)))
            })
        })
    }

    /// The document's one date. One that an earlier release stored has it only in its metadata.
    pub fn date(&self) -> Option<Period> {
        self.date.or_else(|| self.record.is_none().then(|| value::date_of(&self.metadata, "", None).ok())??)
    }

    /// Sets the date of a document that is no record, from its metadata or the name of its file at `path`.
    /// Gives the text that would have been its date, if that leaves day and month open.
    pub fn settle_date(&mut self, path: &str, order: Option<DateOrder>) -> Option<String> {
        for (key, texts) in &self.metadata {
            let text = texts.first().map_or("", String::as_str);
            if let Some(date) = Period::parse_in(text, order).filter(|date| Period::parse(text) != Some(*date)) {
                self.settled.insert(key.clone(), vec![Value::Date(date)]);
            }
        }
        let date = value::date_of(&self.metadata, path, order);
        self.date = date.clone().ok().flatten();
        date.err()
    }
}

/// A record's place in its file, and its cells. The tables of a file are put together from these alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Its place among the file's records, from 0.
    pub position: usize,
    /// The sheet or list that it is a row of, which is empty for a plain table. `None` for text beside the tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The table's columns, in order. Only its first row has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Column>,
    /// The cells that are not empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<Cell>,
    /// Whether it sums up other rows, so that adding it to them would count them twice.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_total: bool,
}

/// One value of a record. Every row stores these, so their keys are short.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    /// Its column's name.
    #[serde(rename = "c")]
    pub column: String,
    /// As it was typed, or is shown. Empty if `lines` is given.
    #[serde(rename = "t")]
    pub text: String,
    /// The lines of [`Body::text`], from 0, that hold a long text, which is not stored twice.
    #[serde(rename = "l", skip_serializing_if = "Option::is_none")]
    pub lines: Option<Range<usize>>,
    /// Its value as its column's type, if that is not text and the cell can be read so.
    #[serde(rename = "v", skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
}

impl Cell {
    /// Its text, given its record's.
    pub fn text_in<'a>(&'a self, record: &'a str) -> &'a str {
        let Some(lines) = &self.lines else { return &self.text };
        let after = |count| record.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
        let text = record[after(lines.start)..after(lines.end)].trim_end();
        text.strip_prefix(&self.column).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(text)
    }
}

/// A document's text and structure.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Body {
    /// What `get_document` returns and line numbers index. Lines end in `\n` alone, and there is no byte-order mark.
    pub text: String,
    /// The parts to index, in order and not overlapping. Text outside them (front matter, picture data) is never found.
    pub sections: Vec<Section>,
    /// The byte at which each page starts, for formats that have pages. No chunk crosses one.
    pub page_starts: Vec<usize>,
}

/// A stretch of text that no chunk leaves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Section {
    /// Where it lies in [`Body::text`], on character boundaries. The heading's own line is left out.
    pub bytes: Range<usize>,
    /// The headings above it, outermost first. One that repeats the document's title is dropped when chunking.
    pub headings: Vec<String>,
    /// Whether to split it at Markdown's block boundaries rather than at plain lines.
    pub markdown: bool,
    /// What each of its chunks needs in order to be understood: a table's header row.
    pub context: Option<String>,
    /// A list of citations. It is found by its words but never by meaning, so it cannot crowd out the findings.
    pub references: bool,
    /// The symbol that it defines. Such sections are found by `search_code`, and not by `search_knowledge`.
    pub symbol: Option<Symbol>,
    /// Where it is, in a format whose parts are not pages or lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<Locator>,
    /// Its text was recognized in a picture, so it may hold misread letters and digits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ocr: bool,
}

/// A place in a table, a workbook, a slide deck, a notebook or a transcript.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Locator {
    /// The sheet's name.
    pub sheet: Option<String>,
    /// The slide's number, from 1.
    pub slide: Option<usize>,
    /// The row's number in a spreadsheet program, from 1.
    pub row: Option<usize>,
    /// The number of a notebook's cell, from 1.
    pub cell: Option<usize>,
    /// How far into a recording it starts, as `00:12:03`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
}

/// A definition in source code.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Symbol {
    /// Its own name, unqualified.
    pub name: String,
    /// Such as `class`, `struct`, `function` or `method`.
    pub kind: String,
    /// Such as `csharp` or `rust`.
    pub language: String,
    /// Its namespace, module or package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The type that it is a member of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enclosing_type: Option<String>,
    /// The assembly, crate or package that builds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assembly: Option<String>,
    /// Its declaration without the body, on one line.
    pub signature: String,
    /// Its doc comment, without the comment marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    /// The first line of the whole definition, from 1.
    pub first_line: usize,
    /// The last line of the whole definition.
    pub last_line: usize,
}

/// One document of a file. Most files hold one; a table or a JSON array holds one for each record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// The record's id, unique in its file, or `None` when the document is the whole file.
    pub record_id: Option<String>,
    /// Title, category, tags and metadata.
    pub fields: Fields,
    /// Text and structure.
    pub body: Body,
}
