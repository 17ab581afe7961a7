//! The released items of `pincite-shared` and `pincite-ingest`, each with its released signature and traits.

use std::fmt::{Debug, Display};
use std::ops::ControlFlow;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use pincite_ingest::{Options, Problem, Report, WatchEvent};
use pincite_shared::{Answer, Code, Collection, Error, Explanation, Hit, Result, SearchRequest, Settings, Symbol};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::harness::Sandbox;

type Observer = fn(WatchEvent) -> ControlFlow<()>;
type Text = Option<String>;

const _: fn(Settings) -> Result<Collection> = Collection::open;
const _: fn(&Collection) -> &str = Collection::name;
const _: fn(&Collection, &SearchRequest) -> Result<Answer> = Collection::search;
const _: fn(&Collection, &SearchRequest) -> Result<Answer, Error> = Collection::search_code;
const _: fn(String) -> SearchRequest = SearchRequest::new;
const _: fn(&Error) -> Code = Error::code;
const _: fn(&Collection, &[PathBuf], &Options) -> Result<Report> = pincite_ingest::ingest;
const _: fn(&Collection, &str, &Options) -> Result<Report> = pincite_ingest::forget;
const _: fn(&Collection, &Options) -> Result<Report> = pincite_ingest::rebuild;
const _: fn(&Collection, &Path, &Options, Observer) -> Result<()> = pincite_ingest::watch;
const _: fn() = pincite_ingest::run_as_reader_if_asked;

/// Compiles only if the type has these traits, can cross threads, and has these fields.
macro_rules! holds {
    ($item:ty: [$($bounds:tt)*] $($field:ident: $kind:ty),* $(,)?) => {
        const _: fn() = {
            fn implements<T: Send + Sync + $($bounds)*>() {}
            implements::<$item>
        };
        $(const _: fn(&$item) -> &$kind = |item| &item.$field;)*
    };
}

holds!(Collection: ['static]);
holds!(Code: [Debug + Copy + Eq + Serialize + DeserializeOwned]);
holds!(Error: [std::error::Error + Clone + Eq + UnwindSafe + RefUnwindSafe]);
holds!(WatchEvent<'static>: [Debug]);
holds!(Settings: [Debug + Clone + Default + clap::Args]
    data: Text, collection: Text, qdrant_url: Text, qdrant_shards: Text, qdrant_replicas: Text, qdrant_timeout: Text,
    model: Text, project: Text, agent: Text, team: Text);
holds!(SearchRequest: [Debug + Clone + PartialEq]
    query: String, match_count: usize, match_threshold: Option<f32>, max_per_source: usize, category: Text,
    tags: Vec<String>, source_prefix: Text, filters: Vec<String>, explain: bool);
holds!(Answer: [Debug + Clone + Default + PartialEq + Serialize + DeserializeOwned]
    results: Vec<Hit>, result_count: usize, message: Text, degraded: bool);
holds!(Hit: [Debug + Clone + PartialEq + Serialize + DeserializeOwned]
    title: String, content: String, similarity: f64, category: String, tags: Vec<String>, source: String,
    start_line: usize, end_line: usize, page: Option<usize>, context: Text, symbol: Option<Symbol>, stale: bool,
    explanation: Option<Explanation>);
holds!(Explanation: [Debug + Copy + Default + PartialEq + Serialize + DeserializeOwned]
    cosine: Option<f32>, bm25: f32, coverage: f32, chunks: usize, exact: bool, score: f32);
holds!(Symbol: [Debug + Clone + Default + Eq + Serialize + DeserializeOwned]
    name: String, kind: String, language: String, namespace: Text, enclosing_type: Text, assembly: Text,
    signature: String, doc: Text, first_line: usize, last_line: usize);
holds!(Options: [Clone + Default]
    name: Text, category: Text, tags: Option<Vec<String>>, excludes: Option<Vec<String>>, code: Option<bool>,
    dry_run: bool, moved: bool, progress: bool, workers: Option<usize>);
holds!(Report: [Debug + Display + Clone + Default + PartialEq + Serialize + DeserializeOwned]
    indexed: usize, unchanged: usize, removed: usize, chunks: usize, embedded: usize, seconds: f64,
    skipped: Vec<Problem>, failed: Vec<Problem>, warnings: Vec<Problem>);
holds!(Problem: [Debug + Clone + Eq + Serialize + DeserializeOwned] source: String, reason: String);

#[test]
fn the_codes_keep_their_names() {
    let codes =
        [Code::InvalidInput, Code::NotFound, Code::Forbidden, Code::Conflict, Code::Unavailable, Code::SearchError];
    let names = r#"["INVALID_INPUT","NOT_FOUND","FORBIDDEN","CONFLICT","UNAVAILABLE","SEARCH_ERROR"]"#;
    assert_eq!(serde_json::to_string(&codes).unwrap(), names);
}

#[test]
fn a_program_ingests_searches_watches_rebuilds_and_forgets() -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write("zoo/otters.md", "Otters float on their backs.");
    sandbox.write("zoo/feed.py", "def feed_otters():\n    pass\n");
    let mut settings = Settings::default();
    settings.data = Some(sandbox.path("data").display().to_string());
    let collection = Collection::open(settings)?;
    assert_eq!(collection.name(), "knowledge");
    let mut options = Options::default();
    options.code = Some(true);

    // A search finds by meaning as soon as the ingest returns.
    assert_eq!(pincite_ingest::ingest(&collection, &[sandbox.path("zoo")], &options)?.indexed, 2);
    let mut request = SearchRequest::new("do otters float?");
    request.explain = true;
    let hit = collection.search(&request)?.results.remove(0);
    assert!(hit.source == "zoo/otters.md" && hit.explanation.unwrap().cosine.is_some(), "{hit:?}");
    assert_eq!(collection.search(&SearchRequest::new(" ")).unwrap_err().code(), Code::InvalidInput);

    // `Symbol` is exhaustive, so a new field would break a program that takes one apart.
    let symbol = collection.search_code(&SearchRequest::new("feed_otters"))?.results.remove(0).symbol.unwrap();
    let Symbol {
        name,
        kind,
        language,
        namespace: _,
        enclosing_type,
        assembly: _,
        signature,
        doc,
        first_line,
        last_line,
    } = symbol;
    assert_eq!([name, kind, language], ["feed_otters", "function", "python"]);
    assert!(signature.contains("feed_otters()"));
    assert_eq!((enclosing_type, doc, first_line, last_line), (None, None, 1, 2));

    let mut unchanged = 0;
    pincite_ingest::watch(&collection, &sandbox.path("zoo"), &options, |event| {
        match event {
            WatchEvent::Synced(report) => unchanged = report.unchanged,
            WatchEvent::Failed(error) => panic!("{error}"),
            _ => return ControlFlow::Continue(()),
        }
        ControlFlow::Break(())
    })?;
    assert_eq!(unchanged, 2);
    assert_eq!(pincite_ingest::rebuild(&collection, &options)?.indexed, 2);
    assert_eq!(pincite_ingest::forget(&collection, "zoo", &options)?.removed, 2);
    Ok(())
}
