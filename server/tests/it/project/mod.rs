//! The project tools, through the real server.

mod conflicts;
mod generate;
mod openspec;
mod sample;
mod sources;
mod support;
