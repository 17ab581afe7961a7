//! The server's collections: their names, their making, and the mark that says that they are ours.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use qdrant_client::qdrant as grpc;
use qdrant_client::qdrant::{FieldType, payload_index_params::IndexParams};

use serde_json::{Map, Value};

use super::link::Link;
use super::requests::Requests;
use super::wire::{self, DENSE, SPARSE};
use crate::format::{FORMAT, newer_format};
use pincite_core::value::Period;
use pincite_core::{Error, Result};

/// The key in a collection's metadata whose value is the stored format. Nothing without it is written or deleted.
const MARK: &str = "pincite_format";
const RECORDS_SUFFIX: &str = "__records";

/// An older server ignores `update_mode`, and a conditional write would overwrite another writer's.
const OLDEST_SERVER: [u32; 2] = [1, 17];

/// The most keys of metadata that get a payload index. Filters work on the others too, more slowly.
const MAX_METADATA_INDEXES: usize = 32;

/// One of the server's collections.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Records,
    Generation(u32),
}

/// How a payload field is indexed.
#[derive(Clone, Copy)]
enum Indexing {
    Keyword,
    /// A keyword that nearly every search filters by, which earns extra links in the graph of vectors.
    Partition,
    Lookup,
    /// The same for a number.
    PartitionLookup,
    Ordered,
    Float,
    Date,
    Flag,
}

const RECORD_INDEXES: [(&str, Indexing); 4] = [
    (wire::KEYWORDS, Indexing::Lookup),
    (wire::KEY, Indexing::Keyword),
    (wire::ORDER, Indexing::Ordered),
    (wire::REVISION, Indexing::Lookup),
];

const CHUNK_INDEXES: [(&str, Indexing); 19] = [
    (wire::KIND, Indexing::Partition),
    ("source", Indexing::Keyword),
    ("category", Indexing::Keyword),
    ("tags", Indexing::Keyword),
    ("date", Indexing::Date),
    ("visibility", Indexing::Keyword),
    ("owner", Indexing::Keyword),
    ("team", Indexing::Keyword),
    (wire::CURRENT, Indexing::Flag),
    (wire::KEYWORDS, Indexing::PartitionLookup),
    (wire::AUDIENCES, Indexing::PartitionLookup),
    (wire::EDITION, Indexing::Lookup),
    (wire::TERMS, Indexing::Lookup),
    (wire::WAIT, Indexing::Lookup),
    (wire::INPUT, Indexing::Lookup),
    (wire::OPENS, Indexing::Flag),
    (wire::CHUNK_ORDER, Indexing::Ordered),
    (wire::NEWEST, Indexing::Float),
    (wire::MEASURES, Indexing::Lookup),
];

pub(super) struct Layout {
    pub link: Link,
    pub name: String,
    pub shards: Option<u32>,
    pub replicas: Option<u32>,
    /// The fields that each collection had an index of when it was last opened.
    pub indexed: Mutex<HashMap<Place, HashSet<String>>>,
}

impl Layout {
    fn collection(&self, place: Place) -> String {
        match place {
            Place::Records => format!("{}{RECORDS_SUFFIX}", self.name),
            Place::Generation(number) => format!("{}__g{number}", self.name),
        }
    }

    pub fn requests(&self, place: Place) -> Requests<'_> {
        Requests { link: &self.link, name: self.collection(place) }
    }

    /// The numbers of the generations that exist.
    pub fn generations(&self) -> Result<Vec<u32>> {
        let prefix = format!("{}__g", self.name);
        Ok(self.collections()?.iter().filter_map(|name| name.strip_prefix(&prefix)?.parse().ok()).collect())
    }

    /// The names of pincite's collections on the server.
    pub fn names(&self) -> Result<Vec<String>> {
        let all = self.collections()?;
        let mut names: Vec<_> = all.iter().filter_map(|name| Some(name.strip_suffix(RECORDS_SUFFIX)?.into())).collect();
        names.sort();
        Ok(names)
    }

    fn collections(&self) -> Result<Vec<String>> {
        let reply = self.link.read(&(), |client, ()| async move { client.list_collections().await })?;
        Ok(reply.into_iter().flat_map(|reply| reply.collections).map(|collection| collection.name).collect())
    }

    pub fn check_version(&self) -> Result<()> {
        let reply = self.link.read(&(), |client, ()| async move { client.health_check().await })?;
        let version = reply.unwrap_or_default().version;
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        if numbers[..] < OLDEST_SERVER[..] {
            let [major, minor] = OLDEST_SERVER;
            let server = self.link.describe();
            return Err(Error::unavailable(format!("{server} is version {version}; upgrade it to {major}.{minor}")));
        }
        Ok(())
    }

    /// Readies a collection for writing, and says whether it exists.
    pub fn open(&self, place: Place) -> Result<bool> {
        let collection = self.collection(place);
        let Some(info) = self.ours(&collection)? else { return Ok(false) };
        // Every time, since a kill may have come between a collection and its indexes.
        self.add_indexes(place, &info).map(|()| true)
    }

    /// Makes a collection, unless it exists.
    pub fn create(&self, place: Place, dimension: usize) -> Result<()> {
        self.alias_target()?;
        let collection = self.collection(place);
        if let Some(info) = self.ours(&collection)? {
            if self::dimension(&info) == dimension {
                return self.add_indexes(place, &info);
            }
            if info.points_count != Some(0) {
                return Err(Error::conflict(format!(
                    "`{collection}` in Qdrant holds vectors of another model; delete it, or use another --collection"
                )));
            }
            // A first run with another model was killed before it stored anything.
            self.delete(&collection)?;
        }
        let request = self.definition(place, dimension);
        let created =
            self.link.write(&request, |client, request| async move { client.create_collection(request).await });
        // Another job may have been quicker.
        let failure = || created.err().unwrap_or_else(|| Error::conflict("the collection was deleted; try again"));
        self.open(place)?.then_some(()).ok_or_else(failure)
    }

    fn definition(&self, place: Place, dimension: usize) -> grpc::CreateCollection {
        let mut request = grpc::CreateCollection {
            collection_name: self.collection(place),
            shard_number: self.shards,
            replication_factor: self.replicas,
            // Half, rounded up: two replicas and three both go on with one node down.
            write_consistency_factor: self.replicas.map(|replicas| replicas.div_ceil(2)),
            metadata: mark(),
            ..Default::default()
        };
        let mut dense = HashMap::new();
        if place != Place::Records {
            // The vectors have length 1 already, and `Cosine` would store them scaled and rounded again.
            let distance = grpc::Distance::Dot.into();
            dense.insert(
                DENSE.to_owned(),
                grpc::VectorParams { size: dimension as u64, distance, ..Default::default() },
            );
            let sparse = HashMap::from([(SPARSE.to_owned(), grpc::SparseVectorParams::default())]);
            request.sparse_vectors_config = Some(sparse.into());
        }
        request.vectors_config = Some(grpc::vectors_config::Config::ParamsMap(dense.into()).into());
        request
    }

    fn add_indexes(&self, place: Place, info: &grpc::CollectionInfo) -> Result<()> {
        self.indexed.lock().insert(place, info.payload_schema.keys().cloned().collect());
        let fields = if place == Place::Records { &RECORD_INDEXES[..] } else { &CHUNK_INDEXES };
        let mut lacking = fields.iter().filter(|(field, _)| !info.payload_schema.contains_key(*field));
        lacking.try_for_each(|(field, indexing)| self.add_index(place, field, *indexing))
    }

    /// Indexes each key of documents' `metadata` by the type of its first value. The generation has been opened.
    pub fn index_metadata<'m>(&self, generation: u32, all: impl Iterator<Item = &'m Map<String, Value>>) -> Result<()> {
        let place = Place::Generation(generation);
        for (key, value) in all.flatten().filter(|(key, _)| !key.is_empty() && !key.contains(['"', '\\'])) {
            let is_plain = key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            let field = if is_plain { format!("metadata.{key}") } else { format!("metadata.\"{key}\"") };
            let mut indexed = self.indexed.lock();
            let indexed = indexed.entry(place).or_default();
            if indexed.contains(&field)
                || indexed.iter().filter(|it| it.starts_with("metadata.")).count() >= MAX_METADATA_INDEXES
            {
                continue;
            }
            let indexing = match value.get(0).unwrap_or(value) {
                Value::Number(_) => Indexing::Float,
                Value::String(text) if Period::parse(text).is_some() => Indexing::Date,
                _ => Indexing::Keyword,
            };
            match self.add_index(place, &field, indexing) {
                // No search of pincite's needs it, so a limit on indexes does not stop an ingest.
                Err(error) if !error.is_transient() => tracing::info!("`{field}` has no payload index: {error}"),
                outcome => outcome?,
            }
            indexed.insert(field);
        }
        Ok(())
    }

    fn add_index(&self, place: Place, field: &str, indexing: Indexing) -> Result<()> {
        let enable_hnsw = Some(matches!(indexing, Indexing::Partition | Indexing::PartitionLookup));
        let (field_type, params) = match indexing {
            Indexing::Keyword | Indexing::Partition => (
                FieldType::Keyword,
                IndexParams::KeywordIndexParams(grpc::KeywordIndexParams { enable_hnsw, ..Default::default() }),
            ),
            Indexing::Lookup | Indexing::PartitionLookup | Indexing::Ordered => {
                let is_ordered = matches!(indexing, Indexing::Ordered);
                let (lookup, range) = (Some(!is_ordered), Some(is_ordered));
                let params = grpc::IntegerIndexParams { lookup, range, enable_hnsw, ..Default::default() };
                (FieldType::Integer, IndexParams::IntegerIndexParams(params))
            }
            Indexing::Float => (
                FieldType::Float,
                IndexParams::FloatIndexParams(grpc::FloatIndexParams { enable_hnsw, ..Default::default() }),
            ),
            Indexing::Date => {
                let params = grpc::DatetimeIndexParams { enable_hnsw, ..Default::default() };
                (FieldType::Datetime, IndexParams::DatetimeIndexParams(params))
            }
            Indexing::Flag => (
                FieldType::Bool,
                IndexParams::BoolIndexParams(grpc::BoolIndexParams { enable_hnsw, ..Default::default() }),
            ),
        };
        let request = grpc::CreateFieldIndexCollection {
            collection_name: self.collection(place),
            wait: Some(true),
            field_name: field.into(),
            field_type: Some(field_type.into()),
            field_index_params: Some(grpc::PayloadIndexParams { index_params: Some(params) }),
            ..Default::default()
        };
        self.link.write(&request, |client, request| async move { client.create_field_index(request).await }).map(drop)
    }

    /// Marks every collection as of the present format. An earlier release looks at that before each of its writes.
    pub fn raise_marks(&self) -> Result<()> {
        for place in self.generations()?.into_iter().map(Place::Generation).chain([Place::Records]) {
            let collection_name = self.collection(place);
            self.ours(&collection_name)?;
            let request = grpc::UpdateCollection { collection_name, metadata: mark(), ..Default::default() };
            self.link.write(&request, |client, request| async move { client.update_collection(request).await })?;
        }
        Ok(())
    }

    /// Points the collection's name at a generation. Unless `replaces`, only if it points nowhere yet.
    pub fn publish(&self, generation: u32, replaces: bool) -> Result<()> {
        let collection_name = self.collection(Place::Generation(generation));
        if self.alias_target()?.is_none_or(|target| replaces && target != collection_name) {
            let request = grpc::CreateAlias { collection_name, alias_name: self.name.clone() };
            self.link.write(&request, |client, request| async move { client.create_alias(request).await })?;
        }
        Ok(())
    }

    /// The generation that the name stands for. A name that somebody else uses is refused.
    fn alias_target(&self) -> Result<Option<String>> {
        let aliases = self.link.read(&(), |client, ()| async move { client.list_aliases().await })?;
        let alias = aliases.into_iter().flat_map(|reply| reply.aliases).find(|alias| alias.alias_name == self.name);
        match alias.map(|alias| alias.collection_name) {
            Some(target) if target.starts_with(&format!("{}__g", self.name)) => Ok(Some(target)),
            None if !self.collections()?.contains(&self.name) => Ok(None),
            _ => Err(self.not_ours(&self.name)),
        }
    }

    pub fn drop_generation(&self, generation: u32) -> Result<()> {
        let collection = self.collection(Place::Generation(generation));
        self.ours(&collection)?.map_or(Ok(()), |_| self.delete(&collection))
    }

    /// The records go last, so that a run that is cut short can be repeated.
    pub fn destroy(&self) -> Result<()> {
        self.generations()?.into_iter().try_for_each(|number| self.drop_generation(number))?;
        let records = self.collection(Place::Records);
        self.ours(&records)?.map_or(Ok(()), |_| self.delete(&records))
    }

    fn delete(&self, collection: &str) -> Result<()> {
        self.link.write(&collection.to_owned(), |client, name| async move { client.delete_collection(name).await })?;
        Ok(())
    }

    /// The collection's description, if it exists. One without our mark is refused.
    fn ours(&self, collection: &str) -> Result<Option<grpc::CollectionInfo>> {
        let name = collection.to_owned();
        let reply = self.link.read(&name, |client, name| async move { client.collection_info(name).await })?;
        let Some(info) = reply.and_then(|reply| reply.result) else { return Ok(None) };
        match info.config.as_ref().and_then(|config| config.metadata.get(MARK)?.as_integer()) {
            None => Err(self.not_ours(collection)),
            Some(format) if format > FORMAT.into() => Err(newer_format(format as u32)),
            Some(_) => Ok(Some(info)),
        }
    }

    fn not_ours(&self, collection: &str) -> Error {
        Error::conflict(format!(
            "{} has a collection or alias `{collection}` that pincite did not create; choose another name with \
             --collection. Nothing in it was changed",
            self.link.describe()
        ))
    }
}

fn mark() -> HashMap<String, grpc::Value> {
    HashMap::from([(MARK.into(), i64::from(FORMAT).into())])
}

/// 0 for a collection without vectors.
fn dimension(info: &grpc::CollectionInfo) -> usize {
    let config =
        info.config.as_ref().and_then(|config| config.params.as_ref()?.vectors_config.as_ref()?.config.as_ref());
    match config {
        Some(grpc::vectors_config::Config::ParamsMap(vectors)) => vectors.map.get(DENSE).map_or(0, |v| v.size as usize),
        _ => 0,
    }
}
