//! The project's part of the collection. When it cannot answer, the tools go on from the files and say so.

use pincite_shared::access::{Access, Viewer};
use pincite_shared::catalog::{Condition, Kind, Root};
use pincite_shared::search::{Hit, SearchRequest};
use pincite_shared::shelf::Shelf;
use pincite_shared::{Collection, Result};
use pincite_tool::IndexState;
use schemars::JsonSchema;
use serde::Serialize;

use super::code_map::CodeMap;
use super::paths;
use super::view::View;

/// Below the usual threshold: a task is a description of work, and what it needs seldom answers it like a question.
pub(super) const THRESHOLD: f32 = 0.58;

/// A search within the project.
pub(super) struct Search<'a> {
    pub kind: Kind,
    pub query: &'a str,
    /// A folder of the project, or `""` for all of it.
    pub below: &'a str,
    /// Folders of the project that are left out.
    pub not_below: &'a [&'a str],
    pub namespaces: &'a [&'a str],
    pub count: usize,
    pub per_file: usize,
    pub threshold: f32,
}

impl<'a> Search<'a> {
    pub fn code(query: &'a str, count: usize) -> Self {
        Self {
            kind: Kind::Code,
            query,
            below: "",
            not_below: &[],
            namespaces: &[],
            count,
            per_file: 2,
            threshold: THRESHOLD,
        }
    }

    pub fn documents(query: &'a str, below: &'a str, count: usize) -> Self {
        Self { kind: Kind::Documents, below, per_file: 1, ..Self::code(query, count) }
    }
}

/// A hit, with its path in the project.
pub(super) struct Located {
    pub path: String,
    pub hit: Hit,
}

// Where a hit stands in its file, and how good it is.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Evidence {
    title: String,
    source: String,
    start_line: usize,
    end_line: usize,
    similarity: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    /// The file has changed since it was indexed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stale: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ProjectIndex {
    status: Readiness,
    #[serde(flatten)]
    indexed: Option<Indexed>,
    /// Why it is unavailable.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Readiness {
    Ready,
    Indexing,
    NotIndexed,
    Unavailable,
}

#[derive(Serialize, JsonSchema)]
struct Indexed {
    collection: String,
    root: String,
    model: String,
    document_chunks: usize,
    code_chunks: usize,
}

impl Located {
    pub fn evidence(&self) -> Evidence {
        let hit = &self.hit;
        Evidence {
            title: hit.title.clone(),
            source: hit.source.clone(),
            start_line: hit.start_line,
            end_line: hit.end_line,
            similarity: hit.similarity,
            namespace: hit.symbol.as_ref().and_then(|symbol| symbol.namespace.clone()),
            stale: hit.stale,
        }
    }

    pub fn label(&self) -> String {
        format!("{}:{}", self.path, self.hit.start_line)
    }
}

pub(super) struct Searcher<'a> {
    collection: &'a Collection,
    view: &'a View<'a>,
    /// What the project's sources start with, and whether all of it has been indexed.
    root: Result<Option<(String, bool)>>,
    /// Only callers that see the project's root get here, so it is searched as its owner would, and no other caller's is.
    viewer: Viewer,
    is_indexing: bool,
}

impl<'a> Searcher<'a> {
    /// Warns if it is not whole.
    pub fn new(view: &'a View<'a>) -> Self {
        let (index, state) = Self::quietly(view);
        match (&index.root, state) {
            (Err(error), _) => view.warn(format!("the index cannot be read: {error}")),
            (_, Some(IndexState::Failing(reason))) => {
                view.warn(format!("the index is not being kept current: {reason}"));
            }
            (Ok(Some((_, true))), _) => {}
            _ if index.is_indexing => view.warn("the project is still being indexed, so searches may miss files"),
            _ => view.warn("the project is not fully indexed; run `pincite ingest --project DIR`"),
        }
        index
    }

    /// The path that a hit's `source` stands for, if this is one.
    pub fn path_of(view: &'a View<'a>, source: &str) -> Option<String> {
        let (prefix, _) = Self::quietly(view).0.root.ok()??;
        Some(source.strip_prefix(&prefix)?.strip_prefix('/')?.to_owned())
    }

    fn quietly(view: &'a View<'a>) -> (Self, Option<IndexState>) {
        let (collection, state) = (&*view.project.collection, (view.project.index_state)());
        let mut viewer = Viewer::stranger();
        let root = collection.store().read(|catalog| catalog.all::<Root>()).map(|roots| {
            let around = roots.into_iter().filter(|root| view.folder.root().starts_with(&root.path));
            let root = around.max_by_key(|root| root.path.components().count())?;
            viewer = root.access.as_ref().map_or_else(Viewer::stranger, Access::owner);
            let below = view.folder.root().strip_prefix(&root.path).ok()?.to_string_lossy();
            Some((paths::tidy(&format!("{}/{below}", root.name)), root.complete && state != Some(IndexState::Indexing)))
        });
        let is_indexing = state == Some(IndexState::Indexing);
        (Self { collection, view, root, viewer, is_indexing }, state)
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.root, Ok(Some((_, true))))
    }

    /// The source under which a file of the project is indexed.
    pub fn source_of(&self, path: &str) -> Option<String> {
        self.root.as_ref().ok()?.as_ref().map(|(prefix, _)| paths::join(prefix, path))
    }

    /// Runs the searches side by side. A store that cannot be reached is an error, never an empty answer.
    pub fn try_search<const N: usize>(&self, searches: [Option<Search>; N]) -> Result<[Vec<Located>; N]> {
        let mut found = std::array::from_fn(|_| Vec::new());
        let Some((prefix, _)) = self.root.clone()? else { return Ok(found) };
        let collection = self.collection;
        let answers = std::thread::scope(|scope| {
            let start = |search: Search| {
                let (kind, mut request) = (search.kind, request(&prefix, &search));
                request.viewer = Some(self.viewer.clone());
                scope.spawn(move || {
                    if kind == Kind::Code { collection.search_code(&request) } else { collection.search(&request) }
                })
            };
            let running = searches.map(|search| search.map(start));
            running.map(|thread| {
                thread.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        });
        for (found, answer) in found.iter_mut().zip(answers) {
            let Some(answer) = answer.transpose()? else { continue };
            if answer.degraded {
                self.view.warn("degraded: the model is not available, so only keywords were matched");
            }
            let path_of = |hit: &Hit| Some(hit.source.strip_prefix(&prefix)?.strip_prefix('/')?.to_owned());
            found.extend(
                answer
                    .results
                    .into_iter()
                    .filter(|hit| hit.author.is_none())
                    .filter_map(|hit| Some(Located { path: path_of(&hit)?, hit })),
            );
        }
        Ok(found)
    }

    /// For a tool whose answer the hits only add to: a failure is a warning.
    pub fn search<const N: usize>(&self, searches: [Option<Search>; N]) -> [Vec<Located>; N] {
        self.try_search(searches).unwrap_or_else(|error| {
            self.view.warn(format!("the index cannot be read: {error}"));
            std::array::from_fn(|_| Vec::new())
        })
    }

    pub fn code_map(&self) -> CodeMap {
        let Ok(Some((prefix, _))) = &self.root else { return CodeMap::default() };
        let map = self.collection.store().read(|catalog| {
            self.collection.stamp(catalog)?;
            CodeMap::read(Shelf { catalog, viewer: &self.viewer }, prefix, &self.view.project.namespaces)
        });
        map.inspect_err(|error| self.view.warn(format!("the index cannot be read: {error}"))).unwrap_or_default()
    }

    pub fn status(&self) -> ProjectIndex {
        let (status, indexed, error) = match self.indexed() {
            Err(error) => (Readiness::Unavailable, None, Some(error.to_string())),
            Ok(indexed @ Some(_)) if self.is_complete() => (Readiness::Ready, indexed, None),
            Ok(indexed) if self.is_indexing => (Readiness::Indexing, indexed, None),
            Ok(indexed) => (Readiness::NotIndexed, indexed, None),
        };
        ProjectIndex { status, indexed, error }
    }

    fn indexed(&self) -> Result<Option<Indexed>> {
        let Some((prefix, _)) = self.root.clone()? else { return Ok(None) };
        self.collection.store().read(|catalog| {
            let Some(stamp) = self.collection.stamp(catalog)? else { return Ok(None) };
            let chunks = |kind| {
                Shelf { catalog, viewer: &self.viewer }.count_chunks(
                    &stamp,
                    kind,
                    &Condition::Below(prefix.clone()).into(),
                )
            };
            Ok(Some(Indexed {
                collection: self.collection.name().to_owned(),
                root: prefix.clone(),
                model: stamp.model.name.clone(),
                document_chunks: chunks(Kind::Documents)?,
                code_chunks: chunks(Kind::Code)?,
            }))
        })
    }
}

fn request(prefix: &str, search: &Search) -> SearchRequest {
    let mut request =
        SearchRequest::new(search.query.chars().take(pincite_shared::search::MAX_QUERY_CHARS).collect::<String>());
    request.source_prefix = Some(paths::join(prefix, search.below));
    request.not_below = search.not_below.iter().map(|folder| paths::join(prefix, folder)).collect();
    request.counts_matches = false;
    request.filters = search.namespaces.iter().map(|namespace| format!("namespace={namespace}")).collect();
    request.match_count = search.count;
    request.max_per_source = search.per_file;
    request.match_threshold = Some(search.threshold);
    request
}
