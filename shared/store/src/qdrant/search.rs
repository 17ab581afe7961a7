//! A search's three round trips: the counts, the candidates, and then their rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use pincite_catalog::{Census, Prefer, Wait};
use pincite_core::Result;
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::Condition;

use super::requests::{Parts, Requests};
use super::rows::{Records, descending};
use super::wire::{self, CHUNK_ORDER, CURRENT, DENSE, EDITION, KEY, NEWEST, OPENS, Point, SPARSE, TERMS, any_of};
use crate::session::{Fetched, Scope, Search, Selection, Test, Unit};

/// Extra candidates, since the server breaks ties at random.
const SLACK: usize = 10;

/// How widely the server's graph is searched. Its default of 100 is little more than what a search asks for.
const MIN_BEAM: usize = 256;

/// How often the candidates are asked for while some are of editions that their rows do not have.
const MAX_ROUNDS: usize = 4;

pub(super) fn census(
    chunks: &Requests,
    scope: &Scope,
    terms: &[u32],
    selections: &[Selection],
    unit: Unit,
) -> Result<Census> {
    let all = |tests: Option<Test>| {
        wire::chunks_filter(
            scope,
            &Selection { all_of: tests.map(|test| vec![vec![test]]).unwrap_or_default(), none_of: vec![] },
        )
    };
    let matching = |selection| {
        let mut filter = wire::chunks_filter(scope, selection)?;
        filter.must.extend(
            (unit == Unit::Texts)
                .then_some(OPENS)
                .into_iter()
                .chain([CURRENT])
                .map(|field| Condition::matches(field, true)),
        );
        Some(filter)
    };
    let with = |term: &u32| {
        let has_term = Condition::matches(TERMS, wire::term_code(scope.kind, *term));
        Some(grpc::Filter::must([has_term].into_iter().chain(wire::seen(scope))))
    };
    let totals = [None, Some(Test::Waits(Wait::Pending)), Some(Test::Waits(Wait::Partial))].map(all);
    let filters = totals.into_iter().chain(selections.iter().map(matching)).chain(terms.iter().map(with));
    let mut counts = chunks.count(&filters.collect::<Vec<_>>())?;
    let (with_term, matching) = (counts.split_off(3 + selections.len()), counts.split_off(3));
    // The counts are not taken at one moment.
    let chunks = with_term.iter().chain(&counts).copied().max().unwrap_or(0);
    Ok(Census { chunks, with_term, pending: counts[1], partial: counts[2], matching })
}

/// Two queries, either of which may be none.
fn queries(scope: &Scope, search: &Search, outdated: &[i64]) -> [Option<grpc::QueryPoints>; 2] {
    let Some(mut filter) = wire::chunks_filter(scope, &search.selection) else { return [None, None] };
    filter.must_not.extend((!outdated.is_empty()).then(|| any_of(EDITION, outdated.iter().copied())));
    let by = |query: grpc::Query, limit: usize| grpc::QueryPoints {
        query: Some(query),
        filter: Some(filter.clone()),
        limit: Some(limit as u64),
        ..Default::default()
    };
    match search.prefer {
        Prefer::Any => [Some(by(descending(CHUNK_ORDER), search.limit)), None],
        Prefer::Newest => [Some(by(descending(NEWEST), search.limit)), None],
        Prefer::Nearest { dense, terms, exact } => {
            let limit = search.limit + SLACK;
            let params = grpc::SearchParams {
                hnsw_ef: Some(MIN_BEAM.max(limit) as u64),
                exact: Some(*exact),
                ..Default::default()
            };
            let nearest = |using: &str, query| grpc::QueryPoints {
                using: Some(using.into()),
                params: Some(params.clone()),
                ..by(query, limit)
            };
            [
                (!dense.is_empty()).then(|| nearest(DENSE, dense.clone().into())),
                (!terms.is_empty()).then(|| nearest(SPARSE, terms.0.clone().into())),
            ]
        }
    }
}

pub(super) fn find(
    chunks: &Requests,
    records: &Records,
    scope: &Scope,
    searches: &[Search],
    wanted: &[String],
) -> Result<Vec<Vec<Fetched>>> {
    let (parts, mut outdated) = (Parts { fields: wire::chunk_fields(), vectors: true }, Vec::new());
    for round in 1.. {
        let lists =
            chunks.query(searches.iter().flat_map(|search| queries(scope, search, &outdated)).collect(), &parts)?;
        let keys: Vec<String> = lists.iter().flatten().flat_map(Point::keys).chain(wanted.iter().cloned()).collect();
        records.ahead.take();
        let rows: HashMap<_, _> = records.get(&keys)?.into_iter().map(|row| (row.key.clone(), Arc::new(row))).collect();
        let (mut lists, mut found, mut stale) = (lists.into_iter(), Vec::new(), HashSet::new());
        while let Some((first, second)) = lists.next().zip(lists.next()) {
            let (mut list, mut seen) = (Vec::new(), HashSet::new());
            for point in first.into_iter().chain(second).filter(|point| seen.insert(point.id)) {
                let (edition, order) = (point.number(EDITION)?, point.number(CHUNK_ORDER)?);
                let Some(row) = rows.get(point.text(KEY)?).filter(|row| row.revision.0 == edition).cloned() else {
                    stale.insert(edition);
                    continue;
                };
                let (id, chunk) = point.chunk(scope.generation)?;
                list.push(Fetched { id, order, chunk, row });
            }
            found.push(list);
        }
        if stale.is_empty() || round == MAX_ROUNDS {
            records.ahead.replace(
                keys.into_iter().map(|key| (key.clone(), rows.get(&key).map(|row| (**row).clone()))).collect(),
            );
            return Ok(found);
        }
        // An edition that is not current may be about to be, so it is left out only when it is met a second time.
        outdated.extend(stale.into_iter().filter(|_| round > 1));
    }
    unreachable!("the last round returns")
}
