//! The passages by which a note is searched: slices of its body, each with its title and tags in front.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use pincite_shared::catalog::Stamp;
use pincite_shared::embed::Embedder;
use pincite_shared::embed::split_to_fit;
use pincite_shared::hash::hex_digest;
use pincite_shared::lexical::Sparse;
use pincite_shared::store::{Filter, Kind, Listing, Point, PointId};
use pincite_shared::{Collection, Error, Result};
use serde::{Deserialize, Serialize};

use crate::access;
use crate::note::Note;

/// On the first passage of each note.
pub(crate) const LEAD: &str = "note-lead";

/// A passage's payload. It holds none of the note's text.
#[derive(Serialize, Deserialize)]
pub(crate) struct Passage {
    pub note: i64,
    pub version: String,
    /// Its place in the body.
    pub bytes: Range<usize>,
    /// A digest of what was embedded, by which the next version reuses the vector.
    text: String,
}

/// One version's passages, with vectors that suit one generation.
pub(crate) struct Passages {
    pub generation: u32,
    pub points: Vec<Point>,
}

/// The collection's model, loaded.
pub(crate) struct Model {
    pub stamp: Stamp,
    pub embedder: Arc<Embedder>,
}

impl Model {
    /// The model, or why it cannot be used now.
    pub fn of(collection: &Collection) -> Result<Self> {
        let stamp = collection.store().read(|points| collection.stamp(points))?;
        let stamp = stamp.ok_or_else(|| Error::unavailable("the collection does not exist yet"))?;
        Ok(Self { embedder: collection.embedder(&stamp.model)?, stamp })
    }

    /// `known` has vectors by the digests of their texts.
    pub fn embed(&self, note: &Note, known: &HashMap<String, Vec<f32>>) -> Result<Vec<Point>> {
        let (tokenizer, room) = (self.embedder.tokenizer(), self.embedder.max_passage_tokens());
        let heading = heading(note);
        // Twenty long tags could crowd the body out. Keywords still find all of them.
        let short = &heading[split_to_fit(tokenizer, &heading, false, room / 4).first().cloned().unwrap_or_default()];
        let mut slices = split_to_fit(tokenizer, &note.body, true, room - room / 4);
        if slices.is_empty() {
            slices.push(0..note.body.len());
        }
        let point = |(index, bytes): (usize, Range<usize>)| {
            let slice = &note.body[bytes.clone()];
            let embedded = format!("{short}\n{slice}");
            let text = hex_digest(&[&embedded]);
            let dense = known.get(&text).cloned().map_or_else(|| self.embedder.embed_passage(&embedded), Ok)?;
            let mut labels = access::labels(note);
            labels.push(version_label(note));
            labels.extend((index == 0).then(|| LEAD.to_owned()));
            let id = PointId::of(&["note passage", &note.id.to_string(), note.version(), &index.to_string()]);
            let passage = Passage { note: note.id, version: note.version().into(), bytes, text };
            let sparse = Sparse::of_passage(&format!("{heading}\n{slice}"));
            Ok(Point { labels, order: note.created_at.0, dense, sparse, ..Point::new(id, &passage) })
        };
        slices.into_iter().enumerate().map(point).collect()
    }
}

/// A note's passages, or why the model cannot make them now. What `earlier_version` had too is not embedded again.
pub(crate) fn passages(collection: &Collection, note: &Note, earlier_version: Option<&Note>) -> Result<Passages> {
    let model = Model::of(collection)?;
    let mut known = HashMap::new();
    if let Some(version) = earlier_version {
        let (space, listing) = (model.stamp.space(Kind::Notes), Listing { page: None, vectors: true });
        for point in collection.store().read(|points| points.list(space, &of_version(version), &listing))? {
            known.insert(point.parse::<Passage>()?.text, point.dense);
        }
    }
    Ok(Passages { generation: model.stamp.generation, points: model.embed(note, &known)? })
}

/// The keywords of a whole note, which need no model.
pub(crate) fn keywords(note: &Note) -> Sparse {
    Sparse::of_passage(&format!("{}\n{}", heading(note), note.body))
}

/// Matches the passages of one version of a note.
pub(crate) fn of_version(note: &Note) -> Filter {
    Filter::label(version_label(note))
}

fn version_label(note: &Note) -> String {
    format!("#note-version={}/{}", note.id, note.version())
}

fn heading(note: &Note) -> String {
    if note.tags.is_empty() { note.title.clone() } else { format!("{} ({})", note.title, note.tags.join(", ")) }
}
