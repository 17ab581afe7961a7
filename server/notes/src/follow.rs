//! Where cited text is now: the one search for a note's citation and for a hit's quote.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pincite_shared::Result;
use pincite_shared::catalog::{Head, Stamp, StoredChunk};
use pincite_shared::document::Body;
use pincite_shared::shelf::Shelf;

use crate::fingerprint::Lines;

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

/// Text that was cited, and the way to recognize it.
pub trait CitedText {
    /// Its first and last line when it was cited.
    fn lines(&self) -> Option<(usize, usize)>;

    /// Whether it has so few words that other documents have them by chance.
    fn is_short(&self) -> bool;

    /// A line by which a keyword search finds it.
    fn sample(&self) -> String;

    /// Of the chunks that have the sample, keeps those whose documents are worth reading, the likeliest first.
    fn sift(&self, chunks: &mut Vec<StoredChunk<Head>>);

    /// Its place in a document, which `is_own` if the text was cited there.
    fn place_in(&self, document: &Document, is_own: bool) -> Option<Whereabouts>;

    /// Whether it was in the text that an earlier reader made of the same file.
    fn is_reread(&self, _visible: Shelf, _source: &str) -> Result<bool> {
        Ok(false)
    }
}

pub struct Document {
    pub head: Head,
    pub body: Body,
    lines: OnceCell<Lines>,
}

impl Document {
    fn new((head, body): (Head, Body)) -> Self {
        Self { head, body, lines: OnceCell::new() }
    }

    pub(crate) fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::of(&self.body.text))
    }
}

/// Follows cited text through the documents that a caller sees, and keeps those that it has read.
pub struct Follower<'a> {
    shelf: Shelf<'a>,
    stamp: Option<&'a Stamp>,
    documents: HashMap<String, Option<Document>>,
    held_bytes: usize,
}

impl<'a> Follower<'a> {
    pub fn new(shelf: Shelf<'a>, stamp: Option<&'a Stamp>) -> Self {
        Self { shelf, stamp, documents: HashMap::new(), held_bytes: 0 }
    }

    /// Where the text is now, with the document that has it, or else `own`, which had it. `None` if there is neither.
    pub fn follow(
        mut self,
        text: &impl CitedText,
        own: Option<(Head, Body)>,
    ) -> Result<Option<((Head, Body), Whereabouts)>> {
        let source = own.as_ref().map(|(head, _)| head.source.clone());
        self.documents.extend(source.clone().zip(own.map(|own| Some(Document::new(own)))));
        let place = self.find(text, source.as_deref())?;
        Ok(self.into_document(&place, source.as_deref())?.map(|document| (document, place)))
    }

    /// Where the text that was cited in the document `own` is now.
    pub(crate) fn find(&mut self, text: &impl CitedText, own: Option<&str>) -> Result<Whereabouts> {
        let document = own.map(|own| self.read(own)).transpose()?.flatten();
        if let Some(place) = document.and_then(|document| text.place_in(document, true)) {
            return Ok(place);
        }
        // A few words are followed only together with their document.
        let stays = document.is_some() && text.is_short();
        if own.map(|own| text.is_reread(self.shelf, own)).transpose()? == Some(true) {
            return Ok(Whereabouts::Reread);
        }
        let moved = if stays { None } else { self.elsewhere(text, 1)?.pop() };
        Ok(moved.map_or(Whereabouts::Gone { lines: text.lines() }, |(_, place)| place))
    }

    /// The first `limit` other documents that have the text, each with its place there.
    pub(crate) fn elsewhere(&mut self, text: &impl CitedText, limit: usize) -> Result<Vec<(String, Whereabouts)>> {
        let (mut found, mut tried) = (Vec::new(), HashSet::new());
        let Some(stamp) = self.stamp else { return Ok(found) };
        let mut chunks = self.shelf.chunks_with(stamp, &text.sample())?;
        text.sift(&mut chunks);
        for source in chunks.iter().map(|chunk| chunk.parent.source.clone()) {
            if found.len() < limit && tried.insert(source.clone()) {
                let place = self.read(&source)?.and_then(|document| text.place_in(document, false));
                found.extend(place.map(|place| (source, place)));
            }
        }
        Ok(found)
    }

    pub(crate) fn read(&mut self, source: &str) -> Result<Option<&Document>> {
        if !self.documents.contains_key(source) {
            if self.held_bytes > MAX_HELD_BYTES {
                (self.documents, self.held_bytes) = (HashMap::new(), 0);
            }
            let document = self.shelf.read(source)?.map(Document::new);
            self.held_bytes += document.as_ref().map_or(0, |document| document.body.text.len());
            self.documents.insert(source.into(), document);
        }
        Ok(self.documents[source].as_ref())
    }

    /// The very reading that `place` was just taken from, since without transactions another may differ; or else `own`.
    pub(crate) fn into_document(mut self, place: &Whereabouts, own: Option<&str>) -> Result<Option<(Head, Body)>> {
        let source = if let Whereabouts::At { source, .. } = place { Some(source.as_str()) } else { own };
        let Some(source) = source else { return Ok(None) };
        self.read(source)?;
        Ok(self.documents.remove(source).flatten().map(|document| (document.head, document.body)))
    }
}
