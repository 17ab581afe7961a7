//! Whether the store can be trusted: with many processes, kills, damage, and a model that is missing.

mod backfill;
mod contents;
mod damage;
mod deletion;
mod endpoint;
mod format;
mod history;
mod index;
mod kills;
mod migration;
mod model;
mod payloads;
mod processes;
mod profiles;
mod rebuild;
mod server;
mod store;
mod upgrade;
