//! Tests of the real binaries, with the real model and the real store.

mod arguments;
mod backups;
mod citations;
mod code;
mod folders;
mod formats;
mod harness;
mod http;
mod import;
mod ingest;
mod notes;
mod operator;
mod orchestrator;
mod project;
mod protocol;
mod qdrant_support;
mod released;
mod roots;
mod schema;
mod search;
mod setup;
mod stdio;
mod support;
mod trust;
mod watch;
mod workspaces;
