//! Finds the dates in a question or in a file's name.

use std::ops::Range;

use chrono::{Datelike, Local, NaiveDate};

use super::written::{Written, month};
use super::{DateOrder, Period};
use crate::pattern;

/// The most words that a date has, as `5th of March, 2026` does.
const MAX_WORDS: usize = 5;

/// The days, and the months with a year, that a question names. `03/05/2026` gives both of its readings, and a day
/// without a year is the latest such day up to today.
pub fn dates_in(question: &str) -> Vec<Period> {
    dates_on(question, Local::now().date_naive())
}

pub(super) fn dates_on(question: &str, today: NaiveDate) -> Vec<Period> {
    let readings = |text: &str| {
        let Some(written) = whole_date(text) else { return latest(text, today).map(|day| vec![day]) };
        let both = || [DateOrder::Dmy, DateOrder::Mdy].iter().filter_map(|order| written.in_order(*order)).collect();
        Some(written.read(None).map_or_else(both, |date| vec![date]))
    };
    // `March 5 km` and `may 10 minutes` name no day.
    let question = pattern!(r"(?i)\b[0-9]{1,2} ?(?:%|(?:km|k|mi|miles?|kg|lbs?|min|minutes|hours|reps|sets|times)\b)")
        .replace_all(question, "#");
    let mut dates = Vec::new();
    for date in find(&question, readings).into_iter().flatten() {
        if !dates.contains(&date) {
            dates.push(date);
        }
    }
    dates
}

/// The first date in the name of the file at `path`, or in folders such as `2026/03/09.md`, and its text.
pub(super) fn in_name(path: &str) -> Option<(Written, String)> {
    let path = path.replace('\\', "/");
    let path = pattern!(r"\.[A-Za-z][A-Za-z0-9]*$").replace(&path, "");
    let path = pattern!(r"(^|/)([0-9]{4})[/-]([0-9]{2})/([0-9]{2})((?:[^0-9/][^/]*)?)$").replace(&path, "$1$2-$3-$4$5");
    let name = path.rsplit('/').next()?.replace('_', "-");
    let compact =
        pattern!(r"(^|[^0-9A-Za-z])((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])(?:[0-9]{4}|[0-9]{6})?($|[^0-9])");
    let name = compact.replace(&name, "$1$2-$3-$4 $5");
    // `2025-12` may be a month, and `plan 2011-12` is as likely a season.
    let is_clear = |written: &Written, text: &str| {
        written.read(None).is_none_or(|date| {
            date.is_within_a_day()
                || text.contains(char::is_alphabetic)
                || date.start.year() % 100 + 1 != date.start.month() as i32
        })
    };
    let date = |text: &str| whole_date(text).filter(|it| !it.has_short_year() && is_clear(it, text));
    find(&name, |text| Some((date(text)?, text.to_owned()))).into_iter().next()
}

/// A date of more than a year, whose year is beyond doubt.
fn whole_date(text: &str) -> Option<Written> {
    let is_complete =
        pattern!(r"(?:^|[^0-9])[12][0-9]{3}(?:$|[^0-9])|^[0-9]{1,2}(?:/[0-9]{1,2}/|\.[0-9]{2}\.|-\p{L}+-)[0-9]{2}$");
    Written::parse(text).filter(|written| {
        is_complete.is_match(text) && written.is_possible() && written.read(None).is_none_or(|date| !date.is_year())
    })
}

/// The latest day up to `today` that `5 March` or `March 5th` can be.
fn latest(text: &str, today: NaiveDate) -> Option<Period> {
    let text = text.to_lowercase();
    let day_first = pattern!(r"^(?<d>[0-9]{1,2})(?:st|nd|rd|th|er|\.)? (?:of |de )?(?<m>\p{L}+)$").captures(&text);
    let found = day_first
        .or_else(|| pattern!(r"^(?<m>\p{L}+)\.? (?:the )?(?<d>[0-9]{1,2})(?:st|nd|rd|th)?$").captures(&text))?;
    // Other languages' short names are English words: `set`, `out`, `ago`, `mag`.
    let is_name = pattern!(r"^(?:jan|feb|mar|apr|may|ma[ij]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|\p{L}{5,}$|märz)")
        .is_match(&found["m"]);
    let (month, day) = (month(&found["m"]).filter(|_| is_name)?, found["d"].parse().ok()?);
    let mut days = (0..8).filter_map(|back| Period::of(today.year() as u32 - back, Some(month), Some(day)));
    days.find(|day| day.start.date() <= today)
}

/// What `read` makes of runs of words, from left to right and the longest first.
fn find<T>(text: &str, read: impl Fn(&str) -> Option<T>) -> Vec<T> {
    let words: Vec<Range<usize>> = pattern!(r"[0-9]+(?:st|nd|rd|th|er)?|[年月日]|[\p{L}--[年月日]]+")
        .find_iter(text)
        .map(|it| it.range())
        .collect();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let run = |last: usize| Some((last, read(&text[words[at].start..words[last].end])?));
        let (last, date) = (at + 1..words.len().min(at + MAX_WORDS + 1)).rev().find_map(run).unzip();
        found.extend(date);
        at = last.unwrap_or(at) + 1;
    }
    found
}
