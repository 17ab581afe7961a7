//! Where cited text is now: the one search for a note's citation and for a hit's quote.
//!
//! Text has moved only if its old place is gone and its new place is new, with the same surroundings. When in doubt, it
//! has changed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use pincite_shared::Result;
use pincite_shared::catalog::{Documents, FileRecord, Head, Loss, Stamp, StoredChunk};
use pincite_shared::shelf::{Shelf, Text, resembles};

/// Past this much text, the documents that were read are let go.
const MAX_HELD_BYTES: usize = 32 << 20;

/// What has become of cited text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Whereabouts {
    /// It is in the document that is stored under `source`: at these lines or bytes, or else all of it.
    At { source: String, lines: Option<(usize, usize)>, bytes: Option<Range<usize>>, has_moved: bool },
    /// An earlier reader found it in the very bytes that its file still has.
    Reread,
    /// It was edited or deleted. It had these lines.
    Gone { lines: Option<(usize, usize)> },
}

/// What there is to show for cited text.
pub enum Found {
    /// The document that has it, or had it. For a row that was edited, that is the row that is most like it.
    In(Arc<Text>, Whereabouts),
    /// It was a row of this file, and no one row there is like it.
    OnlyTable(String),
}

/// What is left where text was cited.
pub struct Origin {
    pub document: Option<Arc<Text>>,
    /// The file, if the text was in one of its rows and it still has any.
    pub table: Option<String>,
    pub loss: Loss,
}

/// Text that was cited, and the way to recognize it.
pub trait CitedText {
    /// Its first and last line when it was cited.
    fn lines(&self) -> Option<(usize, usize)>;

    /// Whether it has so few words that other documents have them by chance.
    fn is_short(&self) -> bool;

    /// A line by which a keyword search finds it.
    fn sample(&self) -> String;

    /// The keywords of its row.
    fn row_terms(&self) -> Vec<u32>;

    /// Its place in a document, which `is_own` if the text was cited there.
    fn place_in(&self, shelf: Shelf, document: &Text, is_own: bool) -> Result<Option<Whereabouts>>;

    /// Whether the section that it was in is still in its own document, so that it was edited or deleted there.
    fn section_stands(&self, own: &Text) -> bool;

    /// Whether a document, which an ingest first read at `first_ms`, is known not to have had the text before.
    fn is_new_in(&self, shelf: Shelf, origin: &Origin, head: &Head, first_ms: Option<i64>) -> Result<bool>;

    /// Whether it was in the text that an earlier reader made of the same file.
    fn is_reread(&self, _visible: Shelf, _source: &str) -> Result<bool> {
        Ok(false)
    }
}

/// Follows cited text through the documents that a caller sees, and keeps those that it has read.
pub struct Follower<'a> {
    shelf: Shelf<'a>,
    stamp: Option<&'a Stamp>,
    documents: HashMap<String, Option<Arc<Text>>>,
    held_bytes: usize,
    /// The document that the last text of each source was found in. Its other citations are likely there too.
    successors: HashMap<String, Head>,
}

impl<'a> Follower<'a> {
    pub fn new(shelf: Shelf<'a>, stamp: Option<&'a Stamp>) -> Self {
        Self { shelf, stamp, documents: HashMap::new(), held_bytes: 0, successors: HashMap::new() }
    }

    /// Where the text that was cited in `source` is now. `own` is the document that `source` stands for, if any.
    pub fn follow(mut self, text: &impl CitedText, source: &str, own: Option<Arc<Text>>) -> Result<Option<Found>> {
        let source = own.as_ref().map_or(source, |own| &own.head.source).to_owned();
        self.documents.insert(source.clone(), own);
        let place = self.find(text, &source)?;
        self.found(text, &source, place)
    }

    /// The very reading that `place` was just taken from, since without transactions another may differ.
    pub(crate) fn found(mut self, text: &impl CitedText, own: &str, place: Whereabouts) -> Result<Option<Found>> {
        let source = if let Whereabouts::At { source, .. } = &place { source } else { own };
        let document = self.read(source)?.map_or_else(|| self.shelf.resolve(source, None), |it| Ok(Some(it)))?;
        if let Some(document) = document {
            return Ok(Some(Found::In(document, place)));
        }
        let (Some(file), Some(stamp)) = (self.origin(own)?.table, self.stamp) else { return Ok(None) };
        let row = self.shelf.likest_row(stamp, &file, &text.row_terms())?;
        let row = row.map(|source| self.read(&source)).transpose()?.flatten();
        Ok(Some(row.map_or(Found::OnlyTable(file), |row| Found::In(row, Whereabouts::Gone { lines: None }))))
    }

    /// Where the text that was cited in the document `source` is now.
    pub(crate) fn find(&mut self, text: &impl CitedText, source: &str) -> Result<Whereabouts> {
        let own = self.read(source)?;
        if let Some(place) = own.as_ref().map(|own| text.place_in(self.shelf, own, true)).transpose()?.flatten() {
            return Ok(place);
        }
        if text.is_reread(self.shelf, source)? {
            return Ok(Whereabouts::Reread);
        }
        let gone = Whereabouts::Gone { lines: text.lines() };
        // A few words are followed only together with their document.
        if own.is_some_and(|own| !own.is_record() && (text.is_short() || text.section_stands(&own))) {
            return Ok(gone);
        }
        let (origin, mut tried) = (self.origin(source)?, HashSet::from([source.to_owned()]));
        if let Some(head) = self.successors.get(source).cloned()
            && let Some(place) = self.place_in_other(text, &origin, &head)?
        {
            return Ok(place);
        }
        let mut chunks = self.chunks_with(&text.sample())?;
        chunks.sort_by(|a, b| a.parent.source.cmp(&b.parent.source));
        for head in chunks.iter().map(|chunk| &*chunk.parent).filter(|head| tried.insert(head.source.clone())) {
            if let Some(place) = self.place_in_other(text, &origin, head)? {
                self.successors.insert(source.into(), head.clone());
                return Ok(place);
            }
        }
        Ok(gone)
    }

    fn place_in_other(&mut self, text: &impl CitedText, origin: &Origin, head: &Head) -> Result<Option<Whereabouts>> {
        let first_ms = self.shelf.catalog.get::<FileRecord>(&head.file)?.and_then(|file| file.first_ms);
        if origin.table.as_ref().is_some_and(|file| *file != head.file)
            || !text.is_new_in(self.shelf, origin, head, first_ms)?
        {
            return Ok(None);
        }
        let Some(other) = self.read(&head.source)? else { return Ok(None) };
        let is_a_copy = |own: &Arc<Text>| !own.is_record() && resembles(&own.body.text, &other.body.text);
        Ok(text.place_in(self.shelf, &other, false)?.filter(|_| !origin.document.as_ref().is_some_and(is_a_copy)))
    }

    fn origin(&mut self, source: &str) -> Result<Origin> {
        let document = self.read(source)?;
        let files = if let Some(own) = &document {
            vec![own.head.file.clone()]
        } else {
            // A row's source is its file's, `#` and an id. Either may have a `#` of its own.
            let sources = [vec![source.to_owned()], self.shelf.sources_at(source, false)?].concat();
            let ends = |source: &String| source.match_indices('#').take(3).map(|(at, _)| at).collect::<Vec<_>>();
            let files = sources.iter().flat_map(|source| ends(source).into_iter().map(|end| source[..end].to_owned()));
            sources.iter().cloned().chain(files).collect()
        };
        let mut table = document.as_ref().filter(|own| own.is_record()).map(|own| own.head.file.clone());
        for file in files.iter().filter(|file| document.is_none() && source.contains('#') && *file != source) {
            if self.shelf.count_documents(Documents::OfFiles(std::slice::from_ref(file)))? > 0 {
                table = Some(file.clone());
            }
        }
        let loss = self.shelf.catalog.get_many(files.iter().map(|file| Loss::key_of(file)))?.pop().unwrap_or_default();
        Ok(Origin { document, table, loss })
    }

    pub(crate) fn chunks_with(&self, sample: &str) -> Result<Vec<StoredChunk<Head>>> {
        self.stamp.map_or(Ok(Vec::new()), |stamp| self.shelf.chunks_with(stamp, sample))
    }

    pub(crate) fn read(&mut self, source: &str) -> Result<Option<Arc<Text>>> {
        if !self.documents.contains_key(source) {
            if self.held_bytes > MAX_HELD_BYTES {
                (self.documents, self.held_bytes) = (HashMap::new(), 0);
            }
            let document = self.shelf.open(source)?;
            self.held_bytes += document.as_ref().map_or(0, |document| document.body.text.len());
            self.documents.insert(source.into(), document);
        }
        Ok(self.documents[source].clone())
    }
}
