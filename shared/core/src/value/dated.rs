//! Chooses a document's one date.

use std::collections::BTreeMap;

use super::written::Written;
use super::{DateOrder, Period, prose};
use crate::pattern;

/// How well a key says when its document is of. Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Date,
    Created,
    Published,
    Start,
    FileName,
    Other,
    Updated,
    Modified,
}

/// `None` for a date that is about something else, such as a birth or a deadline.
fn rank(key: &str) -> Option<Rank> {
    let key = key.trim().to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| key.contains(word));
    Some(match key.as_str() {
        "date" | "datum" | "fecha" | "dato" | "data" | "day" | "tag" => Rank::Date,
        _ if has(&["birth", "geburt", "expir", "deadline"])
            || pattern!(r"\b(?:dob|born|due)(?:\b|_|date)").is_match(&key) =>
        {
            return None;
        }
        _ if has(&["updated", "edited"]) => Rank::Updated,
        _ if has(&["modified", "lastmod"]) => Rank::Modified,
        _ if has(&["created", "creation"]) => Rank::Created,
        _ if has(&["publish", "pubdate"]) => Rank::Published,
        _ if pattern!(r"(?:^|[ _.])end").is_match(&key) => Rank::Other,
        _ if is_date_key(&key) || has(&["start", "begin"]) => Rank::Start,
        _ => Rank::Other,
    })
}

/// Whether a name alone says that its values are dates.
pub fn is_date_key(key: &str) -> bool {
    pattern!(r"(?i)(?:^|[^a-z])(?:date|datetime|fecha|dato|timestamp|created|published)(?:$|[^a-z])|datum|(?-i:[a-z]Date)|_at$|^(?:day|tag|data|when)$")
        .is_match(key.trim())
}

/// Which of a table's columns of dates, given by name, says when each row is of.
pub fn date_column<'a>(names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // In a table, a column of dates says more than when the row was entered, and the local day more than UTC's.
    let in_table = |rank| if rank == Rank::Start { Rank::Date } else { rank };
    let ranked = names.filter_map(|name| {
        rank(name).map(|rank| ((in_table(rank), rank, !name.to_lowercase().contains("local")), name))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, name)| name)
}

/// The date of a document with this metadata, in the file at `path`. The error is the text that would be its date, if
/// that leaves day and month open.
pub fn date_of(
    metadata: &BTreeMap<String, Vec<String>>,
    path: &str,
    order: Option<DateOrder>,
) -> Result<Option<Period>, String> {
    let own = metadata.iter().filter_map(|(key, texts)| {
        let (written, text) = texts.iter().find_map(|text| Some((Written::parse(text)?, text.clone())))?;
        // Under any other key, `2026` may be an amount, and `1.2.10` a version.
        let is_clear = !written.has_short_year() && written.read(order).is_none_or(|date| !date.is_year());
        let rank = rank(key).filter(|rank| is_clear || is_date_key(key) || *rank > Rank::Other)?;
        written.is_possible().then_some((rank, written, text))
    });
    let named = prose::in_name(path).map(|(written, text)| (Rank::FileName, written, text));
    let mut all: Vec<_> = own.chain(named).collect();
    all.sort_by_key(|(rank, ..)| *rank);
    let Some((best, written, text)) = all.first() else { return Ok(None) };
    // A file's name may settle what its metadata leaves open.
    let agrees =
        |date: &Period| [DateOrder::Dmy, DateOrder::Mdy].iter().any(|order| written.in_order(*order) == Some(*date));
    let other = || all.iter().filter_map(|(_, other, _)| other.read(order)).find(agrees);
    match written.read(order).or_else(other) {
        None if *best != Rank::Other => Err(text.clone()),
        date => Ok(date),
    }
}
