//! What the handlers share.

use std::sync::Arc;

use super::cancel::Cancellations;
use super::capacity::Capacity;
use super::health::Readiness;
use super::hosts::Hosts;
use super::metrics::Metrics;
use super::tokens::Keyring;
use crate::app::App;
use crate::workers::Workers;

pub(super) struct Server {
    pub app: Arc<App>,
    pub hosts: Hosts,
    /// `None` if no token is needed.
    pub keyring: Option<Keyring>,
    /// Whether, without tokens, it serves other accounts than its own.
    pub allows_other_accounts: bool,
    pub capacity: Capacity,
    pub workers: Workers,
    pub cancellations: Cancellations,
    pub readiness: Readiness,
    pub metrics: Metrics,
}
