//! All that tables read from the store.

use pincite_shared::catalog::{Documents, FileRecord, Head, Root, composed};
use pincite_shared::document::Body;
use pincite_shared::shelf::Shelf;
use pincite_shared::{Error, Result};

/// It differs whenever the documents that the caller sees do.
#[derive(Clone, PartialEq)]
pub(super) struct Revision {
    documents: pincite_shared::catalog::Revision,
    pub roots: Vec<Root>,
}

pub(super) fn revision(shelf: Shelf) -> Result<Revision> {
    Ok(Revision { documents: shelf.catalog.documents_revision()?, roots: shelf.roots()? })
}

/// The heads that the caller sees, of one file or of all.
pub(super) fn heads(shelf: Shelf, file: Option<&str>) -> Result<Vec<Head>> {
    file.map_or_else(|| shelf.heads(Documents::All), |file| shelf.heads(Documents::OfFiles(&[file.into()])))
}

/// The heads of the file that has this source, or this path in its repository.
pub(super) fn heads_at(shelf: Shelf, name: &str) -> Result<Vec<Head>> {
    let mut files = [vec![name.to_owned(), composed(name)], shelf.sources_at(name, false)?].concat().into_iter();
    files
        .find_map(|file| Some(heads(shelf, Some(&file))).filter(|it| !it.as_ref().is_ok_and(Vec::is_empty)))
        .unwrap_or(Ok(Vec::new()))
}

/// The body of each of `heads`, in order.
pub(super) fn bodies(shelf: Shelf, heads: &[Head]) -> Result<Vec<Body>> {
    let documents = shelf.read_all(heads.iter().map(|head| &head.source))?;
    if !documents.iter().map(|(head, _)| &head.digest).eq(heads.iter().map(|head| &head.digest)) {
        return Err(Error::conflict("the documents are being changed; try again"));
    }
    Ok(documents.into_iter().map(|(_, body)| body).collect())
}

/// What ingest knows of these files, which the caller sees.
pub(super) fn files(shelf: Shelf, sources: &[&str]) -> Result<Vec<FileRecord>> {
    let mut files: Vec<FileRecord> = shelf.catalog.get_many(sources)?;
    files.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(files)
}
