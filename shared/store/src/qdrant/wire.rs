//! Rows, chunks and conditions as the server holds them.
//!
//! A field whose name starts with `_` is pincite's own. docs/qdrant.md lists the others, which any client may use.

use std::collections::HashMap;

use half::f16;
use pincite_catalog::{Chunk, ChunkId, Generation, Kind, Lane, Revision, Vector, Wait};
use pincite_core::hash::digest;
use pincite_core::lexical::Sparse;
use pincite_core::{Error, Result};
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::vector_output::Vector as Output;
use qdrant_client::qdrant::{Condition, Value};
use serde_json::{Map, json};
use uuid::Uuid;

use super::ranges;
use crate::session::{Edition, Indexed, Keyword, Row, Rows, Scope, Selection, Test};

pub(super) const DENSE: &str = "dense";
pub(super) const SPARSE: &str = "sparse";

// Of a row. Every release finds the stamp's `json`, `labels`, `order` and `revision`, and so can refuse a newer format.
pub(super) const KEY: &str = "_key";
pub(super) const JSON: &str = "json";
pub(super) const LABELS: &str = "labels";
pub(super) const ORDER: &str = "order";
pub(super) const REVISION: &str = "revision";

// Of a row or a chunk.
pub(super) const KEYWORDS: &str = "_keywords";

// Of a chunk.
pub(super) const KIND: &str = "kind";
/// Whether its row has switched to its edition.
pub(super) const CURRENT: &str = "current";
/// The revision of its row.
pub(super) const EDITION: &str = "_edition";
pub(super) const CHUNK_ORDER: &str = "_order";
pub(super) const AUDIENCES: &str = "_audiences";
pub(super) const OPENS: &str = "_opens";
/// The sparse vector's term ids, whose index counts only live points.
pub(super) const TERMS: &str = "_terms";
pub(super) const MEASURES: &str = "_measures";
pub(super) const NEWEST: &str = "_newest";
/// Its lane and what it waits for, or 0.
pub(super) const WAIT: &str = "_wait";
pub(super) const INPUT: &str = "_input";
const COMPANIONS: &str = "_companions";
const CHUNK: &str = "_chunk";
const CONTENT: &str = "content";

pub(super) type Payload = HashMap<String, Value>;

/// A point that was read.
pub(super) struct Point {
    pub id: u128,
    pub payload: Payload,
    pub dense: Vec<f32>,
    pub sparse: Sparse,
}

pub(super) fn point_id(id: u128) -> grpc::PointId {
    Uuid::from_u128(id).to_string().into()
}

pub(super) fn row_id(key: &str) -> grpc::PointId {
    point_id(digest(&[key]))
}

pub(super) fn kind_name(kind: Kind) -> &'static str {
    ["document", "code", "note"][kind as usize]
}

pub(super) fn wait_code(Lane { kind, is_public }: Lane, wait: Option<Wait>) -> i64 {
    wait.map_or(0, |wait| kind as i64 * 100 + i64::from(is_public) * 10 + wait as i64)
}

/// Each kind's words are counted apart.
pub(super) fn term_code(kind: Kind, term: u32) -> i64 {
    (kind as i64) << 32 | i64::from(term)
}

pub(super) fn any_of(field: &str, numbers: impl IntoIterator<Item = i64>) -> Condition {
    Condition::matches(field, Vec::from_iter(numbers))
}

fn numbers(keywords: &[Keyword]) -> Vec<i64> {
    keywords.iter().map(|keyword| keyword.0).collect()
}

/// `None` if it can match nothing.
pub(super) fn rows_filter(Rows { all_of, none_of, min_order }: &Rows) -> Option<grpc::Filter> {
    let any = |keywords: &Vec<Keyword>| any_of(KEYWORDS, numbers(keywords));
    let from = |min: i64| Condition::range(ORDER, grpc::Range { gte: Some(min as f64), ..Default::default() });
    all_of.iter().all(|group| !group.is_empty()).then(|| grpc::Filter {
        must: all_of.iter().map(any).chain(min_order.map(from)).collect(),
        must_not: Vec::from_iter((!none_of.is_empty()).then(|| any(none_of))),
        ..Default::default()
    })
}

/// Matches the rows of formats 1 and 2.
pub(super) fn old_points() -> grpc::Filter {
    grpc::Filter::must([Condition::is_empty(KEY)])
}

/// The caller's audiences, as a condition on chunks.
pub(super) fn seen(scope: &Scope) -> Option<Condition> {
    scope.audiences.as_deref().map(|own| any_of(AUDIENCES, numbers(own)))
}

/// `None` if it can match nothing.
pub(super) fn chunks_filter(scope: &Scope, Selection { all_of, none_of }: &Selection) -> Option<grpc::Filter> {
    let conditions = |tests: &Vec<Test>| {
        let keywords: Vec<i64> = tests.iter().filter_map(Test::keyword).map(|keyword| keyword.0).collect();
        let others = tests.iter().filter_map(|test| match *test {
            Test::Has(_) => None,
            Test::Waits(wait) => Some(any_of(WAIT, scope.kind.lanes().map(|lane| wait_code(lane, Some(wait))))),
            Test::Between(name, least, most) => Some(any_of(MEASURES, ranges::of_range(name, least, most))),
        });
        others.chain((!keywords.is_empty()).then(|| any_of(KEYWORDS, keywords))).collect::<Vec<_>>()
    };
    let any = |tests| Condition::from(grpc::Filter::should(conditions(tests)));
    let kind = Condition::matches(KIND, kind_name(scope.kind).to_owned());
    all_of.iter().all(|group| !group.is_empty()).then(|| grpc::Filter {
        must: all_of.iter().map(any).chain([kind]).chain(seen(scope)).collect(),
        must_not: conditions(none_of),
        ..Default::default()
    })
}

fn payload_of<'a>(fields: impl IntoIterator<Item = (&'a str, serde_json::Value)>) -> Payload {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
}

/// The JSON stays text, since Qdrant would reorder its keys and round its large numbers.
pub(super) fn row_point(row: &Row) -> grpc::PointStruct {
    let payload = payload_of([
        (KEY, json!(row.key)),
        (KEYWORDS, json!(row.keywords)),
        (ORDER, json!(row.order)),
        (REVISION, json!(row.revision.0)),
        (JSON, json!(row.json)),
        (LABELS, json!([])),
    ]);
    grpc::PointStruct {
        id: Some(row_id(&row.key)),
        payload,
        vectors: Some(HashMap::<String, grpc::Vector>::new().into()),
    }
}

pub(super) fn row_fields() -> Vec<&'static str> {
    vec![KEY, ORDER, REVISION, JSON]
}

/// The points of an edition's chunks, which are not current yet. `plain` are its plain fields.
pub(super) fn chunk_points(
    generation: Generation,
    edition: &Edition,
    plain: &Map<String, serde_json::Value>,
) -> Vec<grpc::PointStruct> {
    let Edition { row, audiences, measures, companions, .. } = edition;
    let newest = measures.iter().find(|(name, _)| *name == Keyword::newest()).map(|(_, time)| time);
    let shared = payload_of(plain.iter().map(|(name, value)| (name.as_str(), value.clone())).chain([
        (CURRENT, json!(false)),
        (KEY, json!(row.key)),
        (EDITION, json!(row.revision.0)),
        (COMPANIONS, json!(companions)),
        (AUDIENCES, json!(audiences)),
        (MEASURES, measures.iter().flat_map(|(name, value)| ranges::of_value(*name, *value)).collect()),
        (NEWEST, json!(newest)),
    ]));
    let point = |(index, Indexed { chunk, lane, order, opens, keywords }): (usize, &Indexed)| {
        let mut payload = payload_of([
            (KIND, json!(kind_name(lane.kind))),
            ("title", json!(chunk.title)),
            (CONTENT, json!(chunk.content)),
            ("start_line", json!(chunk.start_line)),
            ("end_line", json!(chunk.end_line)),
            ("page", json!(chunk.page)),
            ("symbol", json!(chunk.symbol)),
            (CHUNK, json!(json!(chunk).to_string())),
            (CHUNK_ORDER, json!(order)),
            (OPENS, json!(opens)),
            (KEYWORDS, json!(keywords)),
            (TERMS, chunk.terms.0.iter().map(|(term, _)| term_code(lane.kind, *term)).collect()),
            (WAIT, json!(wait_code(*lane, chunk.wait(generation.models)))),
            (INPUT, json!(chunk.input_digest)),
        ]);
        payload.extend(shared.clone());
        // Rounded as in the embedded store, so that both give the same scores.
        let terms: Vec<_> =
            chunk.terms.0.iter().map(|(term, weight)| (*term, f16::from_f32(*weight).to_f32())).collect();
        let mut vectors = dense_vector(generation, &chunk.vectors);
        vectors.extend((!terms.is_empty()).then(|| (SPARSE.into(), terms.into())));
        let id = digest(&[&row.key, &row.revision.0.to_string(), &index.to_string()]);
        grpc::PointStruct { id: Some(point_id(id)), payload, vectors: Some(vectors.into()) }
    };
    edition.chunks.iter().flatten().enumerate().map(point).collect()
}

pub(super) fn dense_vector(generation: Generation, vectors: &[Vector]) -> HashMap<String, grpc::Vector> {
    let dense = Vector::joined(vectors, generation.models);
    HashMap::from_iter((!dense.is_empty()).then(|| (DENSE.into(), dense.into())))
}

pub(super) fn chunk_fields() -> Vec<&'static str> {
    vec![KEY, EDITION, COMPANIONS, CHUNK, CONTENT, CHUNK_ORDER, WAIT, INPUT]
}

fn foreign() -> Error {
    Error::store("Qdrant holds a point that pincite did not write; delete it, or use another --collection")
}

impl Point {
    pub fn new(id: Option<grpc::PointId>, payload: Payload, vectors: Option<&grpc::VectorsOutput>) -> Result<Self> {
        let Some(grpc::point_id::PointIdOptions::Uuid(id)) = id.and_then(|id| id.point_id_options) else {
            return Err(foreign());
        };
        let vector = |name| vectors.and_then(|vectors| vectors.get_vector_by_name(name));
        let mut sparse: Vec<(u32, f32)> = match vector(SPARSE) {
            Some(Output::Sparse(sparse)) => sparse.indices.into_iter().zip(sparse.values).collect(),
            _ => Vec::new(),
        };
        sparse.sort_unstable_by_key(|(term, _)| *term);
        let dense = if let Some(Output::Dense(dense)) = vector(DENSE) { dense.data } else { Vec::new() };
        Ok(Self { id: Uuid::parse_str(&id).map_err(|_| foreign())?.as_u128(), payload, dense, sparse: Sparse(sparse) })
    }

    pub fn number(&self, field: &str) -> Result<i64> {
        self.payload.get(field).and_then(Value::as_integer).ok_or_else(foreign)
    }

    pub fn text(&self, field: &str) -> Result<&str> {
        self.payload.get(field).and_then(Value::as_str).map(String::as_str).ok_or_else(foreign)
    }

    pub fn texts(&self, field: &str) -> impl Iterator<Item = String> {
        let items = self.payload.get(field).and_then(Value::try_list_iter).into_iter().flatten();
        items.filter_map(|item| item.as_str().cloned())
    }

    pub fn row(&self) -> Result<Row> {
        let (key, json) = (self.text(KEY)?.into(), self.text(JSON)?.into());
        Ok(Row {
            key,
            keywords: Vec::new(),
            order: self.number(ORDER)?,
            revision: Revision(self.number(REVISION)?),
            json,
        })
    }

    /// The keys of a chunk's row and of that row's companions.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.text(KEY).ok().map(Into::into).into_iter().chain(self.texts(COMPANIONS))
    }

    pub fn chunk(self, generation: Generation) -> Result<(ChunkId, Chunk)> {
        let chunk: Chunk = serde_json::from_str(self.text(CHUNK)?).map_err(|_| foreign())?;
        let mut vectors =
            if self.dense.is_empty() { Vec::new() } else { Vector::split(&self.dense, generation.models) };
        // A kill can come between a vector and the mark that says so.
        let wait = self.number(WAIT)? % 10;
        vectors.truncate(if wait == 0 { generation.models } else { wait as usize - 1 });
        let (content, input_digest) = (self.text(CONTENT)?.into(), self.number(INPUT).ok());
        Ok((ChunkId(self.id), Chunk { content, input_digest, terms: self.sparse, vectors, ..chunk }))
    }
}
