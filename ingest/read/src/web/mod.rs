//! Reads web pages, and the formats that hold HTML: books, mail and notebooks.

pub(crate) mod epub;
pub(crate) mod html;
pub(crate) mod mail;
pub(crate) mod notebook;
