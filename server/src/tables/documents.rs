//! Makes rows of documents that have no cells of their own, from their dates and metadata.

use std::collections::BTreeMap;

use pincite_shared::catalog::Head;
use pincite_shared::document::{Cell, Fields, Record};
use pincite_shared::value::{self, Column, Hints, Kind, Settled, Typed, Value};

const OWN_COLUMNS: [&str; 6] = ["title", "date", "category", "tags", "_author", "text"];

/// Gives each of `heads` its cells, and the first the columns. Returns what was left open or guessed.
pub(super) fn add_cells(heads: &mut [Head]) -> Vec<String> {
    let mut by_key = BTreeMap::<&str, Vec<(usize, String)>>::new();
    for (row, head) in heads.iter().enumerate() {
        for (key, texts) in head.fields.metadata.iter().filter(|(key, _)| *key != "date") {
            by_key.entry(key).or_default().push((row, texts.join(", ")));
        }
    }
    let table: Vec<_> =
        by_key.iter().map(|(key, cells)| (*key, cells.iter().map(|(_, text)| Typed(text, None)).collect())).collect();
    let settled = value::settle(&table, Hints::default());
    let own = |name: &str| Column {
        name: name.into(),
        kind: if name == "date" { Kind::Date } else { Kind::Text },
        unit: None,
    };
    let mut columns = Vec::from(OWN_COLUMNS.map(own));
    columns.retain(|column| column.name != "_author" || heads.iter().any(|head| head.author().is_some()));
    let (mut rows, mut doubts) = (heads.iter().map(own_cells).collect::<Vec<_>>(), Vec::new());
    for (Settled { mut column, values, doubt }, (key, cells)) in settled.into_iter().zip(by_key) {
        if OWN_COLUMNS.contains(&key) {
            column.name = format!("metadata.{key}");
        }
        let mut is_settled = column.kind == Kind::Date;
        for ((row, text), value) in cells.into_iter().zip(values) {
            // Ingest knew the root's order of dates.
            let given = heads[row].fields.settled.get(key).and_then(|values| values.first().copied());
            let value = value.or(given.filter(|_| column.kind == Kind::Date));
            is_settled &= value.is_some();
            rows[row].push(Cell { column: column.name.clone(), text, lines: None, value });
        }
        doubts.extend(doubt.filter(|_| !is_settled));
        columns.push(column);
    }
    for (head, cells) in heads.iter_mut().zip(rows) {
        head.fields.record = Some(Record { columns: std::mem::take(&mut columns), cells, ..Record::default() });
    }
    doubts
}

fn own_cells(head: &Head) -> Vec<Cell> {
    let Fields { title, category, tags, metadata, .. } = &head.fields;
    let cell = |column: &str, text: &str| Cell { column: column.into(), text: text.into(), ..Cell::default() };
    let date = head.fields.date();
    let written = date.map(|date| date.to_string()).or_else(|| Some(metadata.get("date")?.join(", ")));
    let mut cells = vec![
        cell("title", title),
        Cell { value: date.map(Value::Date), ..cell("date", &written.unwrap_or_default()) },
        cell("category", category.as_deref().unwrap_or_default()),
        cell("tags", &tags.join(", ")),
        cell("_author", head.author().unwrap_or_default()),
    ];
    cells.retain(|cell| !cell.text.is_empty());
    cells.push(Cell { lines: Some(0..usize::MAX), ..cell("text", "") });
    cells
}
