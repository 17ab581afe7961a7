//! `/metrics`, for Prometheus. Every label comes from a fixed set, and none from what a client sent.

use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use pincite_shared::Result;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::{Value, json};

use crate::app::App;

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    registry: Registry,
    responses: Family<Labels, Counter>,
    calls: Family<Labels, Counter>,
    call_seconds: Family<Labels, Histogram>,
    searches: Family<Labels, Counter>,
    in_flight: Gauge,
    model_loaded: Gauge,
    indexing: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("pincite"),
            responses: Family::default(),
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 15))),
            searches: Family::default(),
            in_flight: Gauge::default(),
            model_loaded: Gauge::default(),
            indexing: Gauge::default(),
        };
        let Self { registry, responses, calls, call_seconds, searches, in_flight, model_loaded, indexing } =
            &mut metrics;
        registry.register("http_responses", "Responses by route and status", responses.clone());
        registry.register("tool_calls", "Tool calls by tool and outcome", calls.clone());
        registry.register("tool_call_seconds", "Time of a tool call, with its wait", call_seconds.clone());
        registry.register("searches", "Searches of documents and code by what they found", searches.clone());
        registry.register("requests_in_flight", "Requests that run or wait", in_flight.clone());
        registry.register("model_loaded", "Whether the embedding model is loaded", model_loaded.clone());
        registry.register("indexing", "Whether a watched path is in its first indexing", indexing.clone());
        metrics
    }

    pub fn count_response(&self, route: String, status: StatusCode) {
        self.responses.get_or_create(&vec![("route", route), ("status", status.as_str().into())]).inc();
    }

    pub fn count_call(&self, tool: &'static str, outcome: &Result<Value>, time: Duration) {
        let code = outcome.as_ref().map_or_else(|error| json!(error.code()), |_| json!("OK"));
        self.calls.get_or_create(&vec![("tool", tool.into()), ("code", code.as_str().unwrap_or("").into())]).inc();
        self.call_seconds.get_or_create(&vec![("tool", tool.into())]).observe(time.as_secs_f64());
        if let ("search_knowledge" | "search_code", Ok(answer)) = (tool, outcome) {
            let found = if answer["result_count"] == 0 { "nothing" } else { "passages" };
            let degraded = answer["degraded"] == true;
            self.searches.get_or_create(&vec![("found", found.into()), ("degraded", degraded.to_string())]).inc();
        }
    }

    pub fn show(&self, app: &App, in_flight: usize) -> Response {
        self.in_flight.set(in_flight as i64);
        self.model_loaded.set(app.collection.loader().loaded().is_some().into());
        self.indexing.set(app.indexer.is_indexing().into());
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.registry);
        ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response()
    }
}
