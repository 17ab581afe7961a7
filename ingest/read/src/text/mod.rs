//! Reads files that are text already: plain text, Markdown and its front matter, other markup, and transcripts.

mod cues;
pub(crate) mod decode;
pub(crate) mod front_matter;
pub(crate) mod latex;
pub(crate) mod lines;
pub(crate) mod markdown;
mod obsidian;
pub(crate) mod org;
pub(crate) mod plain;
pub(crate) mod transcript;
