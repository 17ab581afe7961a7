//! What the builder of an agent needs: documents that are no files, kept apart and filtered, in replies that fit.

mod agent;
mod filters;
mod hidden;
mod identity;
mod put;
mod replies;
