//! Whether the store can be trusted: with many processes, kills, damage, and a model that is missing.

mod backfill;
mod contents;
mod damage;
mod format;
mod history;
mod index;
mod kills;
mod model;
mod processes;
mod rebuild;
mod server;
mod store;
