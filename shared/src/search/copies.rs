//! Folds the passages of several files that say the same, or nearly the same, into one hit.

use std::borrow::Cow;

use super::passing::Passing;
use super::standing::is_superseded;
use crate::catalog::{FileRecord, Head, name_of};
use crate::lexical::Sparse;
use crate::store::Catalog;
use crate::value::Period;
use crate::{Result, pattern};

const MAX_NAMED: usize = 10;

/// Near copies have at least this many words, of which this share is the same. In shorter texts one word is the point.
const MIN_WORDS: usize = 12;
const MIN_LIKENESS: f64 = 0.8;

/// Metadata that versions of one text differ in, beside dates.
const VERSION_KEYS: [&str; 7] = ["version", "revision", "status", "author", "authors", "year", "superseded_by"];

pub(super) struct Folder<'a> {
    /// The query's terms. Passages that differ in one of these are told apart by the question.
    pub asked: &'a Sparse,
    /// Whether the caller asked for dates, so that a passage of another date is another answer.
    pub dates_matter: bool,
    pub catalog: Catalog<'a>,
}

pub(super) struct Folded {
    pub shown: Passing,
    pub copies: Vec<String>,
    pub near_copies: Vec<String>,
}

impl Folder<'_> {
    /// Takes the first of `passing` out of it, with its copies. If they differ, the newest is shown.
    pub fn take_first(&self, passing: &mut Vec<Passing>) -> Result<Folded> {
        let mut first = passing.remove(0);
        first.read(self.catalog)?;
        passing.iter_mut().filter(|other| may_be_copy(&first, other)).try_for_each(|other| other.read(self.catalog))?;
        let is_like = |other: &mut Passing| {
            !other.chunk().content.is_empty() && (is_copy(&first, other) || self.is_near_copy(&first, other))
        };
        let mut others: Vec<Passing> = passing.extract_if(.., is_like).collect();
        let mut shown = first;
        if others.iter().any(|other| !is_copy(&shown, other)) {
            let files = self.catalog.get_many::<FileRecord>(others.iter().chain([&shown]).map(|it| &it.head().file))?;
            let saved_ms = |head: &Head| Some(files.iter().find(|it| it.source == head.file)?.stat.modified_us / 1000);
            let age = |head: &Head| (!is_superseded(head), head.time().or_else(|| saved_ms(head)));
            let newest = others.iter_mut().rev().max_by_key(|other| age(other.head()));
            if let Some(newest) = newest.filter(|newest| age(newest.head()) > age(shown.head())) {
                std::mem::swap(&mut shown, newest);
            }
        }
        let sources = |are_copies: bool| {
            let mut named: Vec<String> = Vec::new();
            for other in others.iter().filter(|other| is_copy(&shown, other) == are_copies) {
                let source = &other.head().source;
                if named.len() < MAX_NAMED && !named.contains(source) && *source != shown.head().source {
                    named.push(source.clone());
                }
            }
            named
        };
        Ok(Folded { copies: sources(true), near_copies: sources(false), shown })
    }

    fn is_near_copy(&self, left: &Passing, right: &Passing) -> bool {
        let (ours, theirs) = (left.chunk(), right.chunk());
        may_be_copy(left, right)
            && self.asked.terms().all(|term| ours.terms.has(term) == theirs.terms.has(term))
            && [left, right].into_iter().all(is_prose)
            && self.are_versions(left.head(), right.head())
            && unversioned(headings(left)).eq_ignore_ascii_case(&unversioned(headings(right)))
            && is_alike(&ours.content, &theirs.content)
    }

    /// Whether nothing but their dates and versions sets two documents apart.
    fn are_versions(&self, left: &Head, right: &Head) -> bool {
        let lasting = |head: &Head| {
            let is_version = |key: &str, texts: &[String]| {
                VERSION_KEYS.contains(&&*key.to_lowercase()) || texts.iter().all(|text| Period::parse(text).is_some())
            };
            let metadata = head.fields.metadata.clone().into_iter().filter(|(key, texts)| !is_version(key, texts));
            (metadata.collect::<Vec<_>>(), head.fields.tags.clone(), head.author().map(str::to_owned))
        };
        // Entries of a log are alike, and each is of its own day.
        let is_entry = |head: &Head| head.put.is_some() || !name_of(&head.source).contains(char::is_alphabetic);
        let is_by_date = self.dates_matter || is_entry(left) || is_entry(right);
        (!is_by_date || left.fields.date() == right.fields.date()) && lasting(left) == lasting(right)
    }
}

/// What can be told without their content: they are of two files, and are as long or share most of their terms.
fn may_be_copy(left: &Passing, right: &Passing) -> bool {
    let (ours, theirs) = (left.chunk(), right.chunk());
    let most = ours.terms.0.len().max(theirs.terms.0.len());
    let mut lacking = ours.terms.terms().filter(|term| !theirs.terms.has(*term));
    let spare = ours.terms.0.len().checked_sub(most / 2 + 1);
    left.head().file != right.head().file
        && (ours.bytes.len() == theirs.bytes.len() || spare.is_some_and(|spare| lacking.nth(spare).is_none()))
}

/// Like rows of tables are never versions of each other, nor are like definitions, each of which a program may run.
fn is_prose(passage: &Passing) -> bool {
    let chunk = passage.chunk();
    let has_rows = chunk.context.is_some() || chunk.content.lines().any(|line| line.starts_with('|'));
    chunk.symbol.is_none() && passage.head().source == passage.head().file && !has_rows
}

fn is_alike(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let edits = strsim::generic_levenshtein(&left, &right) as f64;
    left.len().min(right.len()) >= MIN_WORDS && 1.0 - edits / left.len().max(right.len()) as f64 >= MIN_LIKENESS
}

/// Its title, without the file's name that stands in for a missing one.
fn headings(passage: &Passing) -> &str {
    let (name, title) = (passage.head().file.rsplit('/').next().unwrap_or_default(), &passage.chunk().title);
    title.strip_prefix(name.rsplit_once('.').map_or(name, |(stem, _)| stem)).unwrap_or(title)
}

fn unversioned(title: &str) -> Cow<'_, str> {
    let mark = pattern!(
        r"(?i-u)[ ,(-]*\b(?:(?:v|version|rev|revision|draft|final|copy)[ .]?[0-9.]*|old|new|updated|revised|20[0-9]{2})\b\)?"
    );
    mark.replace_all(title, "")
}

/// Whether two files have the same passage under the same headings, tags, metadata and date. Their categories may
/// differ, since that is often only a folder.
fn is_copy(left: &Passing, right: &Passing) -> bool {
    let (ours, theirs) = (&left.head().fields, &right.head().fields);
    left.chunk().symbol.is_none()
        && left.chunk().content == right.chunk().content
        && left.chunk().context == right.chunk().context
        && left.head().file != right.head().file
        && (left.chunk().title == right.chunk().title || headings(left) == headings(right))
        && (&ours.tags, &ours.metadata, ours.date()) == (&theirs.tags, &theirs.metadata, theirs.date())
}
