//! All that tables read from the store.

use pincite_shared::catalog::{FileRecord, FileState, Freshness, Head, Root, Shelf, Stamp, composed};
use pincite_shared::document::Body;
use pincite_shared::hash::hex_digest;
use pincite_shared::{Error, Result};
use serde_json::json;

/// A text that differs whenever the documents that the caller sees do. `None` while they are being changed.
pub(super) fn revision(shelf: Shelf) -> Result<Option<String>> {
    let roots = shelf.roots()?;
    let mut parts =
        vec![json!([roots, Stamp::read(shelf.points)?, shelf.count_documents(Head::filter())?]).to_string()];
    for root in &roots {
        let files: Vec<FileRecord> = shelf.points.records(&FileRecord::filter(&root.name))?;
        let is_importing = root.import.as_ref().is_some_and(|import| import.finished_ms.is_none());
        if root.is_changing_access || is_importing || files.iter().any(|file| file.state == FileState::Pending) {
            return Ok(None);
        }
        parts.extend(files.iter().map(|file| format!("{} {} {}", file.source, file.sha256, file.recipe)));
    }
    parts.extend(shelf.heads_with(Head::filter_of_put())?.into_iter().map(|head| head.version));
    parts.sort_unstable();
    Ok(Some(hex_digest(&[&parts.join("\n")])))
}

/// The heads that the caller sees, of one file or of all.
pub(super) fn heads(shelf: Shelf, file: Option<&str>) -> Result<Vec<Head>> {
    file.map_or_else(|| shelf.heads(), |file| shelf.heads_in(file))
}

/// The heads of the file that has this source, or this path in its repository.
pub(super) fn heads_at(shelf: Shelf, name: &str) -> Result<Vec<Head>> {
    let mut files = [vec![name.to_owned(), composed(name)], shelf.sources_at(name, false)?].concat().into_iter();
    files
        .find_map(|file| Some(shelf.heads_in(&file)).filter(|it| !it.as_ref().is_ok_and(Vec::is_empty)))
        .unwrap_or(Ok(Vec::new()))
}

/// The body of each of `heads`, in order.
pub(super) fn bodies(shelf: Shelf, heads: &[Head]) -> Result<Vec<Body>> {
    let mut bodies = Vec::new();
    for batch in heads.chunks(500) {
        bodies.extend(Head::bodies(shelf.points, batch)?.into_iter().map(|(_, body)| body));
    }
    if bodies.len() < heads.len() {
        Err(Error::conflict("the documents are being changed; try again"))
    } else {
        Ok(bodies)
    }
}

/// What ingest knows of these files, which the caller sees, and what tells whether they have changed since.
pub(super) fn files(shelf: Shelf, sources: &[&str]) -> Result<(Vec<FileRecord>, Freshness)> {
    let record = |source: &&str| shelf.points.record::<FileRecord>(FileRecord::id(source)).transpose();
    let records = sources.iter().filter_map(record).map(|found| Ok(found?.0)).collect::<Result<_>>()?;
    Ok((records, Freshness::read(shelf.points, sources.iter().copied())?))
}

/// The roots that have not been ingested to the end.
pub(super) fn unfinished_roots(shelf: Shelf) -> Result<Vec<Root>> {
    Ok(shelf.roots()?.into_iter().filter(|root| !root.complete).collect())
}
