//! `serve --http`, on loopback.

mod accounts;
pub mod client;
mod guards;
mod mcp;
mod routes;
mod tokens;
