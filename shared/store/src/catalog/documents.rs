//! Documents: a head that says what each is, its text, and its chunks.

use std::borrow::Cow;
use std::collections::HashMap;

use pincite_catalog::access::{Sort, Viewer};
use pincite_catalog::{
    Documents, Draft, FileRecord, Generation, Head, Import, Kind, Lane, Revision, Root, composed, shown_source,
};
use pincite_core::document::Body;
use pincite_core::hash::digest;
use pincite_core::{Error, Result};

use super::Catalog;
use super::entries::{MAX_ATTEMPTS, row_key};
use crate::keywords::{self, audiences_of, audiences_with, in_root};
use crate::plain;
use crate::session::{Edition, Indexed, Keyword, Replacement, Row, Rows, Writer};

/// The key of the row that is written anew whenever a document is.
const REVISION_KEY: &str = "documents changed";

fn key(source: &str) -> String {
    format!("document/{source}")
}

/// The keywords of which each of these documents' heads has one.
fn keywords_of(documents: Documents) -> Vec<Keyword> {
    match documents {
        Documents::All => vec![Keyword::of(&["document"])],
        Documents::OfRoot(name) => vec![in_root(name)],
        Documents::OfFiles(files) => files.iter().map(|file| Keyword::of(&["of file", file])).collect(),
        Documents::Put => vec![Keyword::of(&["put"])],
        Documents::PutAs(source) => vec![Keyword::of(&["put as", &composed(source)])],
        Documents::TypedAs(source) => vec![Keyword::of(&["typed as", &composed(source)])],
        Documents::ImportedPart(root, part) => vec![Keyword::of(&["imported", root, &part.to_string()])],
    }
}

fn visible(viewer: &Viewer, documents: Documents) -> Rows {
    let mut rows = Rows::with_any(keywords_of(documents));
    rows.all_of.extend(audiences_with(viewer, Sort::Document));
    rows.none_of.extend(viewer.unseen_roots.iter().map(|root| in_root(root)));
    rows
}

fn row(head: &Head) -> Row {
    let mut groups = vec![Documents::All, Documents::OfFiles(std::slice::from_ref(&head.file))];
    match head.put {
        Some(_) => groups.extend([Documents::Put, Documents::PutAs(shown_source(&head.source))]),
        None => groups.push(Documents::OfRoot(&head.root)),
    }
    let part = || (digest(&[&head.source]) % Import::PARTS as u128) as usize;
    groups.extend(head.imported.map(|_| Documents::ImportedPart(&head.root, part())));
    groups.extend((composed(&head.source) != head.source).then_some(Documents::TypedAs(&head.source)));
    let keywords = groups.into_iter().flat_map(keywords_of).chain(audiences_of(head.access.as_ref()));
    Row::new(key(&head.source), keywords.collect(), head)
}

/// A draft's text as it is stored, without the empty lines that only stand for the start of an imported file.
fn stored_body(Draft { head, body, .. }: &Draft) -> Cow<'_, Body> {
    match head.blank_lines() {
        0 => Cow::Borrowed(body),
        blank => Cow::Owned(Body { text: body.text[blank..].into(), ..body.clone() }),
    }
}

fn edition<'a>(Draft { head, chunks, .. }: &'a Draft, body: &'a Body) -> Edition<'a> {
    let (shared, measures) = keywords::of_document(head);
    let mut opened = Vec::new();
    let indexed = chunks.iter().enumerate().map(|(index, chunk)| {
        let kind = if chunk.symbol.is_some() { Kind::Code } else { Kind::Documents };
        let opens = !opened.contains(&kind);
        opened.extend(opens.then_some(kind));
        Indexed {
            chunk: chunk.clone(),
            lane: Lane { kind, is_public: !head.is_restricted() },
            order: head.order_of_chunk(index),
            opens,
            keywords: [shared.clone(), keywords::of_chunk(chunk), Vec::from_iter(opens.then(keywords::opens))].concat(),
        }
    });
    let companions = [row_key::<FileRecord>(&head.file), row_key::<Root>(&Root::key_of(&head.root))];
    Edition {
        row: row(head),
        body: Some(body),
        chunks: Some(indexed.collect()),
        audiences: audiences_of(head.access.as_ref()),
        measures,
        companions: companions.into_iter().filter(|_| head.put.is_none()).collect(),
        plain: Box::new(|| plain::of_document(head)),
    }
}

impl Catalog<'_> {
    /// The heads of these documents that the caller sees, in any order.
    pub fn heads(&self, viewer: &Viewer, documents: Documents) -> Result<Vec<Head>> {
        self.0.list(&visible(viewer, documents), None)?.iter().map(Row::parse).collect()
    }

    pub fn count_documents(&self, viewer: &Viewer, documents: Documents) -> Result<usize> {
        self.0.count(&visible(viewer, documents))
    }

    /// The heads that are stored under these sources, whoever may see them.
    pub fn heads_at(&self, sources: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Head>> {
        Ok(self.stored_heads(sources)?.into_values().map(|(head, _)| head).collect())
    }

    fn stored_heads(
        &self,
        sources: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<HashMap<String, (Head, Revision)>> {
        let rows = self.0.get(&sources.into_iter().map(|source| key(source.as_ref())).collect::<Vec<_>>())?;
        rows.iter().map(|row| row.parse().map(|head: Head| (head.source.clone(), (head, row.revision)))).collect()
    }

    /// A document's present version, whole, whoever may see it.
    pub fn document(&self, source: &str) -> Result<Option<(Head, Body)>> {
        Ok(self.documents([source])?.pop())
    }

    /// The same of those of several that exist, in the order that is given.
    pub fn documents(&self, sources: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<(Head, Body)>> {
        let keys: Vec<String> = sources.into_iter().map(|source| key(source.as_ref())).collect();
        let (mut due, mut found) = (keys.clone(), HashMap::new());
        for _ in 0..MAX_ATTEMPTS {
            let rows = self.0.get(&std::mem::take(&mut due))?;
            for (row, body) in rows.iter().zip(self.0.bodies(&rows)?) {
                let Some(mut body) = body else {
                    due.push(row.key.clone());
                    continue;
                };
                let head: Head = row.parse()?;
                body.text.insert_str(0, &"\n".repeat(head.blank_lines()));
                found.insert(row.key.clone(), (head, body));
            }
            if due.is_empty() {
                return Ok(keys.iter().filter_map(|key| found.remove(key)).collect());
            }
        }
        let source = &due[0][key("").len()..];
        Err(Error::store(format!(
            "the text of `{source}` is missing from the store; forget its root and ingest it again"
        )))
    }

    /// It is another one after any document has changed.
    pub fn documents_revision(&self) -> Result<Revision> {
        Ok(self.0.get(&[REVISION_KEY.into()])?.pop().map(|row| row.revision).unwrap_or_default())
    }

    fn note_change_of_documents(&self) -> Result<()> {
        self.0.put(&[Row::new(REVISION_KEY.into(), Vec::new(), &())])
    }

    /// Stores each draft in place of the document with its source, unless that has the same head.
    ///
    /// A chunk without vectors gets those that the generation has for the same input, and otherwise waits for them.
    pub fn write_documents(&self, writer: &Writer, generation: Generation, drafts: &[Draft]) -> Result<()> {
        let mut due: Vec<&Draft> = drafts.iter().collect();
        for _ in 0..MAX_ATTEMPTS {
            let stored = self.stored_heads(due.iter().map(|draft| &draft.head.source))?;
            due.retain(|draft| stored.get(&draft.head.source).is_none_or(|(head, _)| *head != draft.head));
            if due.is_empty() {
                return Ok(());
            }
            let bodies: Vec<_> = due.iter().map(|draft| stored_body(draft)).collect();
            let mut editions: Vec<_> = due.iter().zip(&bodies).map(|(draft, body)| edition(draft, body)).collect();
            self.complete_vectors(generation, &mut editions)?;
            let change = |(draft, edition): (&&Draft, _)| Replacement {
                key: key(&draft.head.source),
                expected: stored.get(&draft.head.source).map(|(_, revision)| *revision),
                edition: Some(edition),
            };
            let changes: Vec<_> = due.iter().zip(editions).map(change).collect();
            let mut stands = self.0.replace(writer, generation, &changes)?.into_iter();
            drop(changes);
            self.note_change_of_documents()?;
            due.retain(|_| stands.next() == Some(false));
        }
        let source = due.first().map(|draft| &draft.head.source);
        source.map_or(Ok(()), |source| Err(Error::conflict(format!("another job keeps rewriting {source}; try again"))))
    }

    /// Removes each of these documents with its text and chunks, unless another job has changed it since it was read.
    pub fn remove_documents(&self, writer: &Writer, generation: Generation, heads: &[Head]) -> Result<()> {
        let stored = self.stored_heads(heads.iter().map(|head| &head.source))?;
        let removal = |head: &Head| {
            let (_, revision) = stored.get(&head.source).filter(|(now, _)| now == head)?;
            Some(Replacement { key: key(&head.source), expected: Some(*revision), edition: None })
        };
        let changes: Vec<_> = heads.iter().filter_map(removal).collect();
        if changes.is_empty() {
            return Ok(());
        }
        self.0.replace(writer, generation, &changes)?;
        self.note_change_of_documents()
    }

    /// Clears away what killed jobs left, and nothing that a live one still needs. The writer holds its root's lock.
    pub fn sweep(&self, writer: &Writer, generation: Generation) -> Result<()> {
        if self.0.sweep(writer, generation)? { self.note_change_of_documents() } else { Ok(()) }
    }

    /// The sources of the documents that have no chunks in a generation that is being filled.
    pub fn unchunked_documents(&self, generation: Generation) -> Result<Vec<String>> {
        self.0.prune(generation)?;
        let all = Rows::with_any(keywords_of(Documents::All));
        let rows = self.0.unchunked(generation, &all, &[Kind::Documents, Kind::Code])?;
        Ok(rows.into_iter().map(|row| row.key[key("").len()..].to_owned()).collect())
    }

    /// Gives such documents their chunks. One that has changed since it was read is passed over.
    pub fn add_document_chunks(&self, generation: Generation, drafts: &[Draft]) -> Result<()> {
        let stored = self.stored_heads(drafts.iter().map(|draft| &draft.head.source))?;
        let bodies: Vec<_> = drafts.iter().map(stored_body).collect();
        let mut editions = Vec::new();
        for (draft, body) in drafts.iter().zip(&bodies) {
            if let Some((_, revision)) = stored.get(&draft.head.source).filter(|(head, _)| *head == draft.head) {
                let edition = edition(draft, body);
                editions.push(Edition { row: Row { revision: *revision, ..edition.row }, ..edition });
            }
        }
        self.complete_vectors(generation, &mut editions)?;
        self.0.add_chunks(generation, &editions)
    }
}
