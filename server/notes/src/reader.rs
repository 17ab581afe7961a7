//! Reads on behalf of one agent. Tools reach notes only through this, so none can forget the visibility filter.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Citation, Kind, Note, NoteFilter, Probe, Revision, Stamp, StoredChunk, reference};
use pincite_shared::shelf::Shelf;
use pincite_shared::store::Catalog;
use pincite_shared::{Collection, Error, Result};

use crate::follow::{Found, Whereabouts};
use crate::reply;
use crate::sources::Library;

/// What has become of the source that a note lists as `cited`, and the document that has or had the text, if any.
pub fn follow_citation(shelf: Shelf, id: i64, cited: &str) -> Result<Option<Found>> {
    let reader = Reader { catalog: shelf.catalog, viewer: shelf.viewer, stamp: shelf.catalog.stamp()? };
    let note = reader.one("knowledge_id", id)?;
    let citation = reader.citations(&note).find(|citation| citation.to_string() == cited);
    let citation = citation.ok_or_else(|| Error::invalid("`source` must be one of that note's `sources`, exactly"))?;
    reader.library().follow(citation)
}

pub(crate) struct Reader<'a> {
    pub catalog: Catalog<'a>,
    pub viewer: &'a Viewer,
    /// `None` if the collection does not exist.
    pub stamp: Option<Stamp>,
}

impl Reader<'_> {
    pub fn run<T>(collection: &Collection, viewer: &Viewer, work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        collection.store().read(|catalog| work(&Reader { catalog, viewer, stamp: catalog.stamp()? }))
    }

    /// Those of these notes that the viewer sees, in any order.
    pub fn some(&self, ids: impl IntoIterator<Item = i64>) -> Result<Vec<Note>> {
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        Ok(self.catalog.visible_notes(self.viewer, &ids)?.into_iter().map(|(note, _)| note).collect())
    }

    /// The note that the argument `field` names. A hidden one is refused in the same words as a missing one.
    pub fn one(&self, field: &str, id: i64) -> Result<Note> {
        self.with_revision(field, id).map(|(note, _)| note)
    }

    pub fn with_revision(&self, field: &str, id: i64) -> Result<(Note, Revision)> {
        self.catalog.visible_notes(self.viewer, &[id])?.pop().ok_or_else(|| {
            Error::not_found(format!("`{field}` names no note that you can see; take an `id` from get_knowledge"))
        })
    }

    /// The notes at these positions, newest first.
    pub fn page(&self, filter: &NoteFilter, page: Range<usize>) -> Result<Vec<Note>> {
        if page.is_empty() { Ok(Vec::new()) } else { self.catalog.notes(self.viewer, filter, Some(page)) }
    }

    pub fn count(&self, filter: &NoteFilter) -> Result<usize> {
        self.catalog.count_notes(self.viewer, filter)
    }

    pub fn find(&self, probe: Probe) -> Result<Vec<StoredChunk<Note>>> {
        let Some(stamp) = &self.stamp else { return Ok(Vec::new()) };
        Ok(self.catalog.find(stamp, Kind::Notes, self.viewer, &[probe])?.remove(0))
    }

    /// The notes as tools return them: with their sources checked, and with no trace of a hidden parent.
    pub fn show<'n>(&self, notes: impl IntoIterator<Item = &'n Note>) -> Result<Vec<reply::Note>> {
        let notes: Vec<&Note> = notes.into_iter().collect();
        let mut visible: HashSet<_> = notes.iter().map(|note| note.id).collect();
        let parents = notes.iter().filter_map(|note| note.parent_knowledge_id);
        let parents = self.some(parents.filter(|id| !visible.contains(id)))?;
        visible.extend(parents.iter().map(|parent| parent.id));
        let mut library = self.library();
        library.look_up(notes.iter().flat_map(|note| &note.sources))?;
        let show = |note: &Note| {
            let (mut changed_sources, mut moved_sources) = (Vec::new(), Vec::new());
            for citation in self.citations(note) {
                match library.find(citation)? {
                    Whereabouts::At { source, lines, has_moved: true, .. } => {
                        moved_sources
                            .push(reply::MovedSource { cited: citation.to_string(), now: reference(&source, lines) });
                    }
                    Whereabouts::Gone { .. } => changed_sources.push(citation.to_string()),
                    Whereabouts::At { .. } | Whereabouts::Reread => {}
                }
            }
            Ok(reply::Note {
                id: note.id,
                task_code: note.task_code.clone(),
                author_agent_name: note.author_agent_name.clone(),
                created_at: note.created_at.into(),
                updated_at: note.updated_at.into(),
                knowledge_type: note.knowledge_type.clone(),
                title: note.title.clone(),
                body: note.body.clone(),
                tags: note.tags.clone(),
                visibility: note.visibility.clone(),
                parent_knowledge_id: note.parent_knowledge_id.filter(|id| visible.contains(id)),
                confidence_score: note.confidence_score,
                artifacts: note.artifacts.clone(),
                sources: self.citations(note).map(ToString::to_string).collect(),
                needs_review: !changed_sources.is_empty(),
                changed_sources,
                moved_sources,
                next_body_offset: None,
            })
        };
        notes.into_iter().map(show).collect()
    }

    /// Those that the viewer may see.
    pub fn citations<'n>(&self, note: &'n Note) -> impl Iterator<Item = &'n Citation> {
        note.sources.iter().filter(|citation| self.viewer.sees(citation.access.as_ref()))
    }

    pub fn library(&self) -> Library<'_> {
        Library::new(Shelf { catalog: self.catalog, viewer: self.viewer }, self.stamp.as_ref())
    }

    pub fn show_one(&self, note: &Note) -> Result<reply::Note> {
        Ok(self.show([note])?.remove(0))
    }
}
