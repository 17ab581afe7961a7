//! `/healthz` and `/readyz`. They need no token, so they tell no name, path or reason.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::Server;

/// However often it is asked, the store is probed at most once in this time.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
const PROBE_TIME: Duration = Duration::from_secs(5);

/// Whether the store answered the last probe, and when.
#[derive(Default)]
pub(super) struct Readiness(Arc<Mutex<Option<(bool, Instant)>>>);

pub(super) async fn alive() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// A server without its model is still ready, since it answers from keywords.
pub(super) async fn ready(State(server): State<Arc<Server>>) -> (StatusCode, Json<Value>) {
    let is_ready = tokio::time::timeout(PROBE_TIME, store_answers(&server)).await.unwrap_or(false);
    let (code, status) = match (is_ready, server.app.collection.loader().loaded()) {
        (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        (true, None) => (StatusCode::OK, "degraded"),
        (true, Some(_)) => (StatusCode::OK, "ready"),
    };
    (code, Json(json!({"status": status, "indexing": server.app.indexer.is_indexing()})))
}

async fn store_answers(server: &Server) -> bool {
    let mut last = server.readiness.0.clone().lock_owned().await;
    if let Some((answered, _)) = last.filter(|(_, when)| when.elapsed() < PROBE_INTERVAL) {
        return answered;
    }
    let app = server.app.clone();
    // The probe keeps the lock, so a store that hangs takes one thread and no more.
    let probe = tokio::task::spawn_blocking(move || {
        let stamp = app.collection.store().read(|points| app.collection.stamp(points));
        let answered = stamp.is_ok_and(|stamp| stamp.is_some() || !app.options.read_only);
        *last = Some((answered, Instant::now()));
        answered
    });
    probe.await.unwrap_or(false)
}
