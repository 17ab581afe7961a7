//! Keeps rows that no header names as a person sees them: each value in its row and its column, with no label added.

use std::collections::BTreeSet;

use super::row::{Row, blocks};
use super::source::Source;
use crate::body::words::one_line;
use crate::data::records::{Origin, Records};

/// A longer block is several records, so that a hit's row is near its text.
const MAX_ROWS: usize = 20;

pub(super) fn add(records: &mut Records, rows: &[Row], source: Source) {
    for block in blocks(rows) {
        let (top, below) = (&block[0], &block[1..]);
        // A line above the others is their caption, unless they have more of its kind among them.
        let is_alike = |row: &Row| row.is_lone() && (row.is_bold() || !top.is_bold());
        let caption = (top.is_lone() && !below.iter().any(is_alike)).then(|| top.as_note());
        let is_pair = |row: &Row| row.own().count() == 2 && row.indent() == top.indent();
        let pairs = if caption.is_some() { below } else { block };
        let has_names = (0..pairs.len().min(3)).any(|at| pairs[at].heads_numbers(&pairs[at + 1..]));
        let is_list = block.iter().all(|row| row.is_lone() || row.is_labelled() && is_pair(row))
            || pairs.iter().all(is_pair) && pairs.iter().any(|row| row.amounts() > 0) && !has_names;
        let columns: BTreeSet<usize> = block.iter().flat_map(Row::shape).collect();
        // A long grid's names stay in sight.
        let caption = caption.or_else(|| (!is_list && top.heads_numbers(below)).then(|| line(top, &columns)));
        let parts = block.chunk_by(|above, row| above.is_hidden == row.is_hidden);
        for (at, part) in parts.flat_map(|part| part.chunks(if is_list { 1 } else { MAX_ROWS })).enumerate() {
            let hidden: BTreeSet<usize> = part.iter().flat_map(Row::shape).filter(|at| source.hides(*at)).collect();
            let hidden = hidden.into_iter().map(|at| source.unnamed(at)).collect::<Vec<_>>().join(", ");
            let origin = Origin {
                fields: Vec::from_iter((!hidden.is_empty()).then_some(("hidden columns", &*hidden))),
                caption: caption
                    .as_deref()
                    .map(str::trim_end)
                    .filter(|caption| at > 0 && caption.len() <= super::caption::MAX_BYTES),
                ..source.origin(&part[0])
            };
            let text = match part {
                [row] if is_list || below.is_empty() => row.as_note(),
                _ => part.iter().map(|row| line(row, &columns)).collect(),
            };
            records.add_note(&text, &origin);
        }
    }
}

/// A row of a Markdown table.
fn line(row: &Row, columns: &BTreeSet<usize>) -> String {
    if row.is_labelled() && row.own().count() == 2 {
        return format!("| {} |\n", one_line(&row.as_note()));
    }
    let last = row.own().last().map_or(0, |(at, _)| at);
    let cell =
        |at: &usize| if row.is_copy(*at) { String::new() } else { one_line(&row.linked(*at)).replace('|', "\\|") };
    format!("| {} |\n", columns.range(..=last).map(cell).collect::<Vec<_>>().join(" | "))
}
