//! Bounds the work in flight. A request keeps its place until its work ends, even if its client has gone.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::http::StatusCode;
use parking_lot::Mutex;
use pincite_shared::{Error, Result};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::reply::Refusal;
use super::{Grant, Server};
use crate::app::App;
use pincite_tool::Caller;

/// The most requests that run at once. The others wait in order, and are dropped if their client goes.
const WORKERS: usize = 8;

pub(super) struct Capacity {
    max_in_flight: usize,
    /// The requests in flight by token id, which is empty without tokens.
    in_flight: Mutex<HashMap<String, usize>>,
    workers: Arc<Semaphore>,
}

impl Capacity {
    pub fn new(max_in_flight: usize) -> Self {
        Self { max_in_flight, in_flight: Mutex::default(), workers: Arc::new(Semaphore::new(WORKERS)) }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.lock().values().sum()
    }

    fn enter(&self, token_id: &str) -> Result<(), Refusal> {
        let mut in_flight = self.in_flight.lock();
        let (most, most_each) = (self.max_in_flight, self.max_in_flight.div_ceil(2));
        if !token_id.is_empty() && in_flight.get(token_id).is_some_and(|count| *count >= most_each) {
            let message = format!("this token has its limit of {most_each} requests in flight; wait for their answers");
            return Err(Refusal(StatusCode::TOO_MANY_REQUESTS, Error::unavailable(message)));
        }
        if in_flight.values().sum::<usize>() >= most {
            let message = format!("the server has its limit of {most} requests in flight; try again shortly");
            return Err(Error::unavailable(message).into());
        }
        *in_flight.entry(token_id.to_owned()).or_default() += 1;
        Ok(())
    }

    fn leave(&self, token_id: &str) {
        self.in_flight.lock().retain(|id, count| {
            *count -= usize::from(id == token_id);
            *count > 0
        });
    }
}

/// A request's caller, and its place among the requests in flight.
pub(crate) struct Admission {
    pub caller: Caller,
    pub(super) server: Arc<Server>,
    token_id: String,
}

impl Admission {
    pub(super) fn new(server: &Arc<Server>, grant: Option<&Grant>) -> Result<Self, Refusal> {
        let token_id = grant.map(Grant::id).unwrap_or_default().to_owned();
        server.capacity.enter(&token_id)?;
        let caller = grant.map_or_else(|| server.app.own_caller(), Grant::caller);
        Ok(Self { caller, server: server.clone(), token_id })
    }

    /// Runs blocking work when its turn comes.
    pub(super) async fn run(
        self: Arc<Self>,
        work: impl FnOnce(&App, &Caller) -> Result<Value> + Send + 'static,
    ) -> Result<Value> {
        let worker = self.server.capacity.workers.clone().acquire_owned().await;
        let outcome = tokio::task::spawn_blocking(move || {
            let _worker = worker;
            work(&self.server.app, &self.caller)
        });
        outcome.await.unwrap_or_else(|error| Err(Error::store(error.to_string())))
    }

    /// Runs a tool as this caller.
    pub async fn call(self: Arc<Self>, name: String, arguments: Value) -> Result<Value> {
        let (server, started) = (self.server.clone(), Instant::now());
        self.run(move |app, caller| {
            let outcome = app.call(&name, arguments, caller);
            // Only real names become labels, or a client could make the metrics grow without end.
            let tool = app.tools(&app.own_caller()).find(|tool| tool.name == name).map_or("other", |tool| tool.name);
            server.metrics.count_call(tool, &outcome, started.elapsed());
            outcome
        })
        .await
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.server.capacity.leave(&self.token_id);
    }
}
