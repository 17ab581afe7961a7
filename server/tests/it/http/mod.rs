//! `serve --http`, on loopback.

pub mod client;
mod guards;
mod mcp;
mod routes;
mod tokens;
