//! Carries `notifications/cancelled` from its own HTTP request to the one that it names.

use rmcp::model::RequestId;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Sender, channel};

/// More cancellations than this in one instant, and the earliest are lost, which the protocol allows.
const BACKLOG: usize = 256;

/// Names a request among all clients'. Each client numbers its own from the start, so the id alone does not.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Ticket {
    pub token_id: String,
    pub session: Vec<u8>,
    pub id: RequestId,
}

pub(super) struct Cancellations(Sender<Ticket>);

impl Cancellations {
    pub fn new() -> Self {
        Self(channel(BACKLOG).0)
    }

    pub fn cancel(&self, ticket: Ticket) {
        drop(self.0.send(ticket));
    }

    /// Ends when this request is cancelled.
    pub async fn of(&self, ticket: &Ticket) {
        let mut cancelled = self.0.subscribe();
        loop {
            match cancelled.recv().await {
                Ok(named) if named == *ticket => return,
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}
