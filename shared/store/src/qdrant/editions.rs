//! Replaces rows with their texts and chunks on a server that has no transactions. The order of the writes matters:
//!
//! 1. record an intent that names every edition involved;
//! 2. write the new editions' texts and chunks, which no reader believes yet;
//! 3. switch each row, on condition that nobody else did;
//! 4. delete the editions that lost, mark the chunks of those that won as current, and delete the intent.
//!
//! Readers believe only the row. An intent that stays behind tells a later job what to sweep.

use std::collections::{HashMap, HashSet};

use pincite_catalog::{Entry, Generation, Kind, Revision, Stamp};
use pincite_core::document::Body;
use pincite_core::hash::token;
use pincite_core::process::now_ms;
use pincite_core::{Error, ErrorKind, Result};
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::{Condition, UpdateMode};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::requests::{BATCH_POINTS, Parts, Requests, deletion, setting};
use super::rows::Records;
use super::wire::{self, CURRENT, EDITION, KEY, KIND, OPENS, any_of};
use crate::format::superseded;
use crate::session::{Edition, Keyword, Replacement, Row, Rows, Writer};

/// A writer gives up rather than switch rows later than this after its intent...
const WRITER_PATIENCE_MS: i64 = 10 * 60 * 1000;
/// ...so another machine's intent is dead at this age, even if the clocks differ.
const DEAD_AFTER_MS: i64 = 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
struct Intent {
    writer: Writer,
    started_ms: i64,
    contests: Vec<Contest>,
}

/// The editions of one row, of which at most one survives.
#[derive(Serialize, Deserialize)]
struct Contest {
    key: String,
    /// Once the row has another revision than this, the outcome is decided for good. Not so for a row that did not
    /// exist, which may be deleted again before this writer's turn.
    old: Option<i64>,
    new: Option<i64>,
}

pub(super) struct Editions<'a> {
    pub layout: &'a Layout,
    pub records: &'a Records<'a>,
    pub chunks: Requests<'a>,
    pub generation: Generation,
}

fn intents() -> Keyword {
    Keyword::of(&["intent"])
}

fn text_key(edition: i64) -> String {
    format!("text/{edition}")
}

pub(super) fn bodies(records: &Records, rows: &[Row]) -> Result<Vec<Option<Body>>> {
    let keys: Vec<String> = rows.iter().map(|row| text_key(row.revision.0)).collect();
    let texts: HashMap<String, Row> = records.get(&keys)?.into_iter().map(|text| (text.key.clone(), text)).collect();
    keys.iter().map(|key| texts.get(key).map(Row::parse).transpose()).collect()
}

impl Editions<'_> {
    pub fn replace(&self, writer: &Writer, changes: &[Replacement]) -> Result<Vec<bool>> {
        let contest = |Replacement { key, expected, edition }: &Replacement| Contest {
            key: key.clone(),
            old: expected.map(|revision| revision.0),
            new: edition.as_ref().map(|edition| edition.row.revision.0),
        };
        let intent =
            Intent { writer: writer.clone(), started_ms: now_ms(), contests: changes.iter().map(contest).collect() };
        let key = format!("intent/{}", token());
        self.records.put(&[Row::new(key.clone(), vec![intents()], &intent)])?;
        let editions: Vec<&Edition> = changes.iter().filter_map(|change| change.edition.as_ref()).collect();
        let text = |edition: &&Edition| Some(Row::new(text_key(edition.row.revision.0), Vec::new(), edition.body?));
        let prepared = self.records.put(&editions.iter().filter_map(text).collect::<Vec<_>>());
        let outcome = prepared.and_then(|()| self.put_chunks(&editions)).and_then(|()| self.switch(changes, &intent));
        // A write that timed out may still land, so only a later sweep can tell what lost.
        if outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::Superseded) {
            return outcome.map(|()| Vec::new());
        }
        let now = self.settle(&key, &intent, true)?;
        outcome.map(|()| intent.contests.iter().map(|it| now.get(&it.key).map(|now| now.0) == it.new).collect())
    }

    fn put_chunks(&self, editions: &[&Edition]) -> Result<()> {
        let plain: Vec<_> = editions.iter().map(|edition| (edition.plain)()).collect();
        self.layout
            .index_metadata(self.generation.number, plain.iter().filter_map(|fields| fields["metadata"].as_object()))?;
        let points = editions
            .iter()
            .zip(&plain)
            .flat_map(|(edition, plain)| wire::chunk_points(self.generation, edition, plain));
        self.chunks.upsert(points, UpdateMode::Upsert, None)
    }

    fn switch(&self, changes: &[Replacement], intent: &Intent) -> Result<()> {
        if now_ms() - intent.started_ms > WRITER_PATIENCE_MS {
            return Err(Error::store("the store took over ten minutes for one batch; run the ingest again"));
        }
        let written: Vec<_> = changes.iter().filter_map(|it| Some((&it.edition.as_ref()?.row, it.expected))).collect();
        self.records.put_if(&written)?;
        let removed = changes.iter().filter(|change| change.edition.is_none());
        self.records.delete_if(&removed.filter_map(|it| Some((it.key.as_str(), it.expected?))).collect::<Vec<_>>())?;
        // A rebuild that ended just now has missed these documents, so they must be written again. A note is chunked
        // again by itself.
        let with_text =
            changes.iter().filter_map(|change| change.edition.as_ref().filter(|edition| edition.body.is_some()));
        let documents: Vec<_> = with_text.map(|edition| (edition.row.key.as_str(), edition.row.revision)).collect();
        if !documents.is_empty() && self.stamp()?.is_some_and(|stamp| stamp.generation > self.generation.number) {
            self.records.delete_if(&documents)?;
            return Err(superseded());
        }
        Ok(())
    }

    fn stamp(&self) -> Result<Option<Stamp>> {
        self.records.get(&[Stamp::KIND.into()])?.first().map(Row::parse).transpose()
    }

    /// Deletes the editions that can never be current again, and gives the rows' revisions. With `is_over`, the intent's
    /// writer will switch no more rows.
    fn settle(&self, key: &str, intent: &Intent, is_over: bool) -> Result<HashMap<String, Revision>> {
        let now = self.records.revisions(intent.contests.iter().map(|contest| &contest.key))?;
        let (mut won, mut lost) = (Vec::new(), Vec::new());
        for Contest { key, old, new } in &intent.contests {
            let now = now.get(key).map(|revision| revision.0);
            if is_over || old.is_some() && now != *old {
                lost.extend([*old, *new].into_iter().flatten().filter(|edition| now != Some(*edition)));
                won.extend(new.filter(|_| now == *new));
            }
        }
        self.mark(&won, &lost)?;
        let texts = lost.into_iter().map(text_key);
        self.records.delete(&texts.chain(is_over.then(|| key.into())).collect::<Vec<_>>())?;
        Ok(now)
    }

    /// Deletes the chunks of the `lost` editions, and then lets those of the editions that `won` be current.
    fn mark(&self, won: &[i64], lost: &[i64]) -> Result<()> {
        let of = |editions: &[i64]| grpc::Filter::must([any_of(EDITION, editions.iter().copied())]);
        let deletions = lost.chunks(BATCH_POINTS).map(|lost| deletion(of(lost)));
        let operations: Vec<_> =
            deletions.chain(won.chunks(BATCH_POINTS).map(|won| setting(CURRENT, true, of(won)))).collect();
        match (!operations.is_empty()).then(|| self.chunks.apply(operations)) {
            Some(Err(error)) if error.kind() != ErrorKind::Superseded => Err(error),
            _ => Ok(()),
        }
    }

    pub fn sweep(&self, sweeper: &Writer) -> Result<bool> {
        let rows = self.records.list(&Rows::with_any([intents()]), None)?;
        for row in &rows {
            let intent: Intent = row.parse()?;
            let held_our_lock = intent.writer == *sweeper && !sweeper.root.is_empty();
            self.settle(&row.key, &intent, held_our_lock || now_ms() - intent.started_ms > DEAD_AFTER_MS)?;
        }
        Ok(!rows.is_empty())
    }

    /// See [`crate::session::Session::add_chunks`].
    pub fn add_chunks(&self, editions: &[Edition]) -> Result<()> {
        self.put_chunks(&editions.iter().collect::<Vec<_>>())?;
        let now = self.records.revisions(editions.iter().map(|edition| &edition.row.key))?;
        let (won, lost): (Vec<_>, Vec<_>) =
            editions.iter().map(|it| &it.row).partition(|row| now.get(&row.key) == Some(&row.revision));
        let [won, lost] = [won, lost].map(|rows| rows.iter().map(|row| row.revision.0).collect::<Vec<_>>());
        self.mark(&won, &lost)
    }

    /// The key and the edition of each text that has chunks which match.
    fn openings(&self, conditions: impl IntoIterator<Item = Condition>) -> Result<HashSet<(String, i64)>> {
        let filter = grpc::Filter::must(conditions.into_iter().chain([Condition::matches(OPENS, true)]));
        let points = self.chunks.all(&filter, &Parts { fields: vec![KEY, EDITION], vectors: false })?;
        points.iter().map(|point| Ok((point.text(KEY)?.into(), point.number(EDITION)?))).collect()
    }

    pub fn unchunked(&self, rows: &Rows, kinds: &[Kind]) -> Result<Vec<Row>> {
        let kinds: Vec<String> = kinds.iter().map(|kind| wire::kind_name(*kind).into()).collect();
        let mut rows = self.records.list(rows, None)?;
        let chunked = self.openings([Condition::matches(KIND, kinds), Condition::matches(CURRENT, true)])?;
        rows.retain(|row| !chunked.contains(&(row.key.clone(), row.revision.0)));
        Ok(rows)
    }

    pub fn prune(&self) -> Result<()> {
        // Once the generation answers, chunks that are not current yet may be a live writer's.
        let answers = self.stamp()?.is_some_and(|stamp| stamp.generation == self.generation.number);
        let chunked = self.openings(answers.then(|| Condition::matches(CURRENT, true)))?;
        let now = self.records.revisions(chunked.iter().map(|(key, _)| key))?;
        let lost = chunked.iter().filter(|(key, edition)| now.get(key) != Some(&Revision(*edition)));
        self.mark(&[], &lost.map(|(_, edition)| *edition).collect::<Vec<_>>())
    }
}
