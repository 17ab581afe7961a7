//! Readers for what Serena and Project Brain keep in a project. Each takes every shape that is found in the wild.

pub(super) mod brain;
pub(super) mod code;
pub(super) mod intents;
mod json;
pub(super) mod memories;
pub(super) mod personas;
pub(super) mod rules;
pub(super) mod symbols;
