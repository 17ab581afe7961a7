//! Reads CSV and TSV as spreadsheets save them: any delimiter, with titles, notes and empty rows around the table.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::contents::{Contents, ReadError};
use crate::pattern::pattern;
use crate::records::Records;
use crate::words::one_line;

/// How many rows at the start decide the delimiter and the header.
const SAMPLE_ROWS: usize = 200;

struct Row {
    line: usize,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last one that is filled.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell)).count()
    }
}

/// Reads a record a row. `usual` is the delimiter that the file's extension promises.
pub(super) fn read(text: &str, usual: u8) -> Result<Contents, ReadError> {
    // Excel's own way to name the delimiter. Its line end stays, so that line numbers hold.
    let (text, delimiter) = match pattern!(r#"(?i)^"?sep=([\t[:punct:]])"?\n"#).captures(text) {
        Some(found) => (&text[found.get_match().end() - 1..], found[1].as_bytes()[0]),
        None => (text, find_delimiter(text, usual)),
    };
    let text = &without_padding(text, delimiter);
    if let Some(line) = unclosed_quote(text, delimiter) {
        return Err(ReadError::Failed(format!(
            "line {line}: a quotation mark opens a value and is never closed; close it, or double it if it is text"
        )));
    }
    let sample: Vec<Row> = rows(text, delimiter).take(SAMPLE_ROWS).collect();
    let Some(at) = find_header(&sample) else { return Ok(Contents::default()) };
    let header = &sample[at];
    let is_year = |cell: &&String| pattern!(r"^(?:19|20)[0-9]{2}(?:-[0-9-]+)?$").is_match(cell);
    let counts_up = header.cells.windows(2).any(|pair| pair[0] == "1" && pair[1] == "2");
    let has_names = counts_up || 2 * (header.numbers() - header.cells.iter().filter(is_year).count()) < header.filled();
    let mut names = column_names(if has_names { &header.cells } else { &[] });
    let units = sample.get(at + 1).filter(|row| has_names && is_units(row, &sample[at + 2..]));
    for (name, unit) in names
        .iter_mut()
        .zip(units.iter().flat_map(|row| &row.cells))
        .filter(|(_, unit)| !matches!(unit.as_str(), "" | "-"))
    {
        *name = format!("{name} ({})", unit.trim_matches(['(', ')', '[', ']']));
    }

    let mut records = Records::default();
    let mut warnings = Vec::new();
    if !has_names {
        warnings.push(format!(
            "line {} holds values, not column names, so columns are numbered; add a header row",
            header.line
        ));
    }
    let mut too_wide = Vec::new();
    for row in rows(text, delimiter).skip(at + usize::from(has_names) + usize::from(units.is_some())) {
        let is_comment = row.cells[0].starts_with("# ") && row.cells.len() < header.cells.len();
        let is_rule = row
            .cells
            .iter()
            .all(|cell| cell.is_empty() || cell.len() > 2 && cell.trim_matches(['-', '=', ':']).is_empty());
        if is_comment || is_rule || has_names && row.cells == header.cells {
            continue;
        }
        if row.width() > header.cells.len() {
            too_wide.push(row.line);
        }
        let name = |column: usize| names.get(column).cloned().unwrap_or_else(|| format!("column {}", column + 1));
        let values = row.cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        records.add(&values.map(|(column, cell)| (name(column), Value::String(cell))).collect::<Map<_, _>>());
    }
    if let Some(first) = too_wide.first() {
        warnings.push(format!(
            "{} of its rows, first on line {first}, have more values than the header has names, so values may be under \
             the wrong name; put quotation marks around a value that holds `{}`",
            too_wide.len(),
            delimiter.escape_ascii()
        ));
    }
    let mut contents = records.finish();
    if contents.documents.is_empty() {
        return Err(ReadError::Skipped("it has a header row and no records; add rows under the header".into()));
    }
    contents.warnings.extend(warnings);
    Ok(contents)
}

/// The rows that hold anything.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.into_records().flatten().map(|record| {
        // A record's position is in front of the blank lines above it.
        let line = record.position().map_or(1, |position| {
            let blank = text.as_bytes().iter().skip(position.byte() as usize).take_while(|byte| **byte == b'\n');
            position.line() as usize + blank.count()
        });
        Row { line, cells: record.iter().map(cell).collect() }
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
        let at = find_header(&sample).filter(|&at| sample[at].cells.len() > 1)?;
        let width = sample[at].cells.len();
        let fitting = sample[at..].iter().filter(|row| row.cells.len() == width).count();
        let cut = sample[at..].iter().filter(|row| row.cells.len() > 1).count();
        // One column of prose has commas here and there, but none in its header.
        let is_prose = at == 1 && sample[0].cells.len() == 1 && 5 * fitting < 4 * (sample.len() - at);
        (2 * cut > sample.len() - at && !is_prose).then_some((fitting + cut, width))
    };
    let best = [b'|', b',', b';', b'\t', usual].into_iter().filter_map(|each| Some((score(each)?, each)));
    // With one column, a byte that decoded text never holds keeps every line whole.
    best.max_by_key(|(score, _)| *score).map_or(0, |(_, delimiter)| delimiter)
}

/// The first row that is about as full as the table's rows. Those above it are titles and notes.
fn find_header(sample: &[Row]) -> Option<usize> {
    let mut counts = HashMap::new();
    for row in sample {
        *counts.entry(row.filled()).or_insert(0) += row.filled().min(3);
    }
    let (usual, _) = counts.into_iter().max_by_key(|&(filled, count)| (count, filled))?;
    let fits = |at: &usize| {
        let row = &sample[*at];
        // A note such as `Exported, 3 May` may be nearly as wide, but then the true header follows it.
        let is_note = sample.get(at + 1).is_some_and(|next| {
            next.width() > row.width()
                && next.filled() > row.filled()
                && next.numbers() == 0
                && (row.numbers() > 0
                    || row.cells[0].contains(':')
                    || row.cells.len() < next.cells.len()
                        && sample[at + 1..].iter().all(|row| row.cells.len() == next.cells.len()))
        });
        let is_comment = row.cells[0].starts_with("# ") && row.filled() < usual;
        row.filled() >= usual.min(2) && 2 * row.filled() > usual && !is_note && !is_comment
    };
    (0..sample.len()).find(fits).or(Some(0))
}

/// Whether `row` holds only short words such as `kg`, each above a column of numbers.
fn is_units(row: &Row, below: &[Row]) -> bool {
    let is_unit = |(column, cell): (usize, &String)| {
        let mut values =
            below.iter().filter_map(|row| row.cells.get(column)).filter(|value| !value.is_empty()).peekable();
        cell.len() <= 12 && !is_number(cell) && values.peek().is_some() && values.all(|value| is_number(value))
    };
    row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).all(is_unit)
}

fn is_number(cell: &str) -> bool {
    pattern!(r"^[-+−$€£(]?[0-9][0-9.,:/ T-]*[%€)]?$").is_match(cell)
}

/// A name for each column, none empty and none twice.
fn column_names(header: &[String]) -> Vec<String> {
    let mut seen = HashMap::new();
    let name = |(column, written): (usize, &String)| {
        let name = one_line(written.strip_prefix("# ").filter(|_| column == 0).unwrap_or(written));
        let name = if name.is_empty() { format!("column {}", column + 1) } else { name };
        let count = seen.entry(name.to_lowercase()).and_modify(|count| *count += 1).or_insert(1);
        if *count == 1 { name } else { format!("{name} {count}") }
    };
    header.iter().enumerate().map(name).collect()
}

/// Matches a quoted value with the delimiter and spaces in front of it, or else up to the end of the text.
fn quoted_values(delimiter: u8) -> regex::Regex {
    regex::Regex::new(&format!(r#"(?m)(^|\x{delimiter:02x}) *("(?:[^"]|"")*)("|\z)"#)).expect("the pattern is valid")
}

/// People type `a, "b, c"`, where the space would make the quotation marks plain text.
fn without_padding(text: &str, delimiter: u8) -> std::borrow::Cow<'_, str> {
    if text.contains(" \"") { quoted_values(delimiter).replace_all(text, "$1$2$3") } else { text.into() }
}

/// The line of a quoted value that swallows the rows below it.
fn unclosed_quote(text: &str, delimiter: u8) -> Option<usize> {
    let swallows = |value: &regex::Captures| {
        let after = text[value.get_match().end()..].trim_start_matches(' ').bytes().next();
        let ends_badly = value[3].is_empty() || after.is_some_and(|next| next != delimiter && next != b'\n');
        ends_badly && value[2].trim_end().contains('\n')
    };
    let start = quoted_values(delimiter).captures_iter(text).find(swallows)?.get_match().start();
    Some(text[..start].matches('\n').count() + 1)
}
