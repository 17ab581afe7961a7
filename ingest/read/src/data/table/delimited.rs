//! Reads CSV and TSV as spreadsheets save them: any delimiter, with titles, notes and empty rows around the table.

use super::header::{self, SAMPLE_ROWS};
use super::{Row, Source};
use crate::contents::{Contents, ReadError};
use crate::data::records::Records;
use crate::pattern;

/// Reads a record a row. `usual` is the delimiter that the file's extension promises.
pub(crate) fn read(text: &str, usual: u8) -> Result<Contents, ReadError> {
    // Excel's own way to name the delimiter. Its line end stays, so that line numbers hold.
    let named = pattern!(r#"(?i)^"?sep=([\t[:punct:]])"?\n"#).captures(text);
    let (text, delimiter) = match &named {
        Some(found) => (&text[found.get_match().end() - 1..], found[1].as_bytes()[0]),
        None => (text, find_delimiter(text, usual)),
    };
    let text = &without_padding(text, delimiter);
    if let Some(line) = unclosed_quote(text, delimiter) {
        return Err(ReadError::Failed(format!(
            "line {line}: a quotation mark opens a value and is never closed; close it, or double it if it is text"
        )));
    }
    // Excel does not show that line as a row.
    let shown = |row: Row| Row { number: row.number - usize::from(named.is_some()), ..row };
    let rows: Vec<Row> = rows(text, delimiter).map(shown).collect();
    if rows.is_empty() {
        return Ok(Contents::default());
    }
    let mut records = Records::default();
    let columns: Vec<usize> = (0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)).collect();
    super::add(&mut records, &rows, Source { delimiter: Some(delimiter), columns: &columns, ..Source::default() });
    let contents = Contents { has_semicolons: delimiter == b';', ..records.finish() };
    if contents.documents.is_empty() {
        return Err(ReadError::Skipped("it has a header row and no records; add rows under the header".into()));
    }
    Ok(contents)
}

/// The rows that hold anything.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.into_records().flatten().scan(0, |number, record| {
        // A record's position is in front of the blank lines above it.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let blank = text.as_bytes().iter().skip(byte).take_while(|byte| **byte == b'\n').count();
        *number += blank + 1;
        let cells = record.iter().map(cell).collect();
        Some(Row { number: *number, line: line + blank, cells, written: record.len(), ..Row::default() })
    });
    rows.filter(|row| row.filled() > 0)
}

/// A value without padding, or the `="007"` that keeps Excel from reading it as a number.
fn cell(written: &str) -> String {
    let written = written.trim();
    written.strip_prefix("=\"").and_then(|inner| inner.strip_suffix('"')).unwrap_or(written).to_owned()
}

/// The delimiter that cuts the most rows into as many cells as their header has.
fn find_delimiter(text: &str, usual: u8) -> u8 {
    let text = &text[..text.floor_char_boundary(1 << 20)];
    let score = |delimiter: u8| {
        let sample: Vec<Row> = rows(&without_padding(text, delimiter), delimiter).take(SAMPLE_ROWS).collect();
        let at = (!sample.is_empty()).then(|| header::position(&sample)).filter(|&at| sample[at].cells.len() > 1)?;
        let width = sample[at].cells.len();
        let fitting = sample[at..].iter().filter(|row| row.cells.len() == width).count();
        let cut = sample[at..].iter().filter(|row| row.cells.len() > 1).count();
        // One column of prose has commas here and there, but none in its header.
        let (names, below) = (&sample[at], &sample[at + 1..]);
        let is_ragged = 5 * fitting < 4 * (sample.len() - at);
        let is_punctuation = || {
            let has_spaces = text.as_bytes().windows(2).all(|pair| pair[0] != delimiter || pair[1] == b' ');
            has_spaces && (at > 1 || delimiter == b';' || names.cells[1..].iter().any(|cell| cell.contains(' ')))
        };
        let is_prose = at > 0
            && sample[..at].iter().all(|row| row.cells.len() == 1)
            && (below.is_empty()
                || at == 1 && is_ragged
                || names.follows(&sample[at - 1]) && !names.heads_numbers(below) && (is_ragged || is_punctuation()));
        (2 * cut > sample.len() - at && !is_prose).then_some((fitting + cut, width))
    };
    let best = [b'|', b',', b';', b'\t', usual].into_iter().filter_map(|each| Some((score(each)?, each)));
    // With one column, a byte that decoded text never holds keeps every line whole.
    best.max_by_key(|(score, _)| *score).map_or(0, |(_, delimiter)| delimiter)
}

/// Matches a quoted value with the delimiter and spaces in front of it, or else up to the end of the text.
fn quoted_values(delimiter: u8) -> regex::Regex {
    regex::Regex::new(&format!(r#"(?m)(^|\x{delimiter:02x}) *("(?:[^"]|"")*)("|\z)"#)).expect("the pattern is valid")
}

/// People type `a, "b, c"`, where the space would make the quotation marks plain text.
fn without_padding(text: &str, delimiter: u8) -> std::borrow::Cow<'_, str> {
    if text.contains(" \"") { quoted_values(delimiter).replace_all(text, "$1$2$3") } else { text.into() }
}

/// The line of a quoted value that swallows the rows below it, or in which the file ends.
fn unclosed_quote(text: &str, delimiter: u8) -> Option<usize> {
    let swallows = |value: &regex::Captures| {
        let after = text[value.get_match().end()..].trim_start_matches(' ').bytes().next();
        let is_followed = after.is_some_and(|next| next != delimiter && next != b'\n');
        value[3].is_empty() || is_followed && value[2].trim_end().contains('\n')
    };
    let start = quoted_values(delimiter).captures_iter(text).find(swallows)?.get_match().start();
    Some(text[..start].matches('\n').count() + 1)
}
