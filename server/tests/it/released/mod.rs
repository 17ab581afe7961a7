//! What release 0.1.0 offers, which every later one must offer too.
//!
//! `tools.json` is what that release's `pincite tools` prints with a project and writes allowed, without descriptions.
//! `commands.json` is what [`commands`] reads in its help. Never write them again: only add what a later release adds.

mod commands;
mod routes;
mod tools;
