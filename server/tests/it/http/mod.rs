//! `serve --http`, on loopback.

mod client;
mod guards;
mod routes;
mod tokens;
