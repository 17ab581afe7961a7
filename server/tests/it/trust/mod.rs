//! Whether the store can be trusted: with many processes, kills, damage, and a model that is missing.

mod contents;
mod damage;
mod format;
mod history;
mod kills;
mod model;
mod processes;
mod rebuild;
mod server;
mod store;
