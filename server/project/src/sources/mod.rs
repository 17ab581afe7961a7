//! Readers for what other tools keep in a project. Each takes every shape that is found in the wild.

pub(super) mod brain;
pub(super) mod code;
pub(super) mod intents;
mod json;
pub(super) mod memories;
pub(super) mod personas;
mod rule_file;
pub(super) mod rules;
pub(super) mod serena;
pub(super) mod symbols;
