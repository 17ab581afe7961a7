//! Reads files that are text already: plain text, Markdown and its front matter.

pub(crate) mod decode;
pub(crate) mod front_matter;
pub(crate) mod lines;
pub(crate) mod markdown;
mod obsidian;
pub(crate) mod plain;
