//! Counts the requests in flight, in all and for each token.

use std::collections::HashMap;

use axum::http::StatusCode;
use parking_lot::Mutex;
use pincite_shared::Error;

use super::reply::Refusal;

pub(super) struct Capacity {
    max_in_flight: usize,
    /// The requests in flight by token id, which is empty without tokens.
    in_flight: Mutex<HashMap<String, usize>>,
}

impl Capacity {
    pub fn new(max_in_flight: usize) -> Self {
        Self { max_in_flight, in_flight: Mutex::default() }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.lock().values().sum()
    }

    pub fn enter(&self, token_id: &str) -> Result<(), Refusal> {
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

    pub fn leave(&self, token_id: &str) {
        self.in_flight.lock().retain(|id, count| {
            *count -= usize::from(id == token_id);
            *count > 0
        });
    }
}
