//! The rows, in the collection `<name>__records`.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use pincite_catalog::Revision;
use pincite_core::{ErrorKind, Result};
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::{Condition, UpdateMode};

use super::requests::{BATCH_POINTS, Parts, Requests, deletion};
use super::wire::{self, ORDER, Point, REVISION, any_of};
use crate::session::{Row, Rows};

pub(super) struct Records<'a> {
    pub requests: Requests<'a>,
    /// What a search has read ahead, with `None` for a row that does not exist.
    pub ahead: RefCell<HashMap<String, Option<Row>>>,
}

fn parts() -> Parts {
    Parts { fields: wire::row_fields(), vectors: false }
}

pub(super) fn descending(field: &str) -> grpc::Query {
    grpc::OrderBy { key: field.into(), direction: Some(grpc::Direction::Desc.into()), start_from: None }.into()
}

impl Records<'_> {
    pub fn get(&self, keys: &[String]) -> Result<Vec<Row>> {
        let ahead = self.ahead.borrow();
        let (known, others): (Vec<_>, Vec<_>) =
            BTreeSet::from_iter(keys).into_iter().partition(|key| ahead.contains_key(*key));
        let points =
            self.requests.get(&others.into_iter().map(|key| wire::row_id(key)).collect::<Vec<_>>(), &parts())?;
        points.iter().map(Point::row).chain(known.into_iter().filter_map(|key| ahead[key].clone().map(Ok))).collect()
    }

    /// The revision of each of these rows that exists.
    pub fn revisions(&self, keys: impl Iterator<Item = impl AsRef<str>>) -> Result<HashMap<String, Revision>> {
        let ids: Vec<_> = keys.map(|key| wire::row_id(key.as_ref())).collect();
        let points = self.requests.get(&ids, &Parts { fields: vec![wire::KEY, REVISION], vectors: false })?;
        points.iter().map(|point| Ok((point.text(wire::KEY)?.into(), Revision(point.number(REVISION)?)))).collect()
    }

    pub fn list(&self, rows: &Rows, page: Option<Range<usize>>) -> Result<Vec<Row>> {
        let Some(filter) = wire::rows_filter(rows) else { return Ok(Vec::new()) };
        let Some(mut page) = page else {
            return self.requests.all(&filter, &parts())?.iter().map(Point::row).collect();
        };
        // The server makes room for as many points as it is asked for.
        if page.end > BATCH_POINTS {
            page.end = page.end.min(self.count(rows)?);
        }
        let query = (!page.is_empty()).then(|| grpc::QueryPoints {
            query: Some(descending(ORDER)),
            filter: Some(filter),
            offset: Some(page.start as u64),
            limit: Some(page.len() as u64),
            ..Default::default()
        });
        match self.requests.query(vec![query], &parts()) {
            // Ordering needs an index, which a collection that is just being made lacks. It has no points either.
            Err(error) if error.kind() == ErrorKind::NoIndex && self.count(rows)? == 0 => Ok(Vec::new()),
            lists => lists?.iter().flatten().map(Point::row).collect(),
        }
    }

    pub fn count(&self, rows: &Rows) -> Result<usize> {
        Ok(self.requests.count(&[wire::rows_filter(rows)])?[0])
    }

    pub fn put(&self, rows: &[Row]) -> Result<()> {
        // Of several with one key, the last counts.
        let latest: HashMap<&String, &Row> = rows.iter().map(|row| (&row.key, row)).collect();
        self.requests.upsert(latest.into_values().map(wire::row_point), UpdateMode::Upsert, None)
    }

    /// Writes each row in place of its expected revision. The server does not say which conditions held.
    pub fn put_if(&self, rows: &[(&Row, Option<Revision>)]) -> Result<()> {
        let (updates, inserts): (Vec<_>, Vec<_>) = rows.iter().copied().partition(|(_, expected)| expected.is_some());
        let point = |(row, _): &(&Row, _)| wire::row_point(row);
        for batch in updates.chunks(BATCH_POINTS) {
            // Revisions are random, so no row has the one that is expected of another.
            let only_if = grpc::Filter::must([any_of(
                REVISION,
                batch.iter().filter_map(|(_, expected)| Some(expected.as_ref()?.0)),
            )]);
            self.requests.upsert(batch.iter().map(point), UpdateMode::UpdateOnly, Some(&only_if))?;
        }
        self.requests.upsert(inserts.iter().map(point), UpdateMode::InsertOnly, None)
    }

    pub fn delete(&self, keys: &[String]) -> Result<()> {
        let ids = |keys: &[String]| keys.iter().map(|key| wire::row_id(key)).collect::<Vec<_>>();
        keys.chunks(BATCH_POINTS).try_for_each(|keys| self.requests.apply([deletion(ids(keys))]))
    }

    /// Deletes each row that still has this revision.
    pub fn delete_if(&self, rows: &[(&str, Revision)]) -> Result<()> {
        rows.chunks(BATCH_POINTS).try_for_each(|rows| {
            let ids = Condition::has_id(rows.iter().map(|(key, _)| wire::row_id(key)));
            let revisions = any_of(REVISION, rows.iter().map(|(_, revision)| revision.0));
            self.requests.apply([deletion(grpc::Filter::must([ids, revisions]))])
        })
    }
}
