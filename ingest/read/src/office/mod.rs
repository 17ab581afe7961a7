//! Reads the documents, decks and workbooks of Microsoft Office and OpenDocument.

pub(crate) mod archive;
pub(crate) mod doc;
pub(crate) mod docx;
mod drawing;
mod equation;
mod odf;
pub(crate) mod odt;
pub(crate) mod rtf;
pub(crate) mod slides;
pub(crate) mod symbol_font;
mod wingdings;
pub(crate) mod workbook;
pub(crate) mod xml;
