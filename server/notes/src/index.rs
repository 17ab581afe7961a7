//! The passages by which a note is searched: slices of its body, each with its title and tags in front.

use std::collections::HashMap;
use std::ops::Range;

use pincite_shared::backfill::mark_pending;
use pincite_shared::catalog::Stamp;
use pincite_shared::embed::{Tokens, split_to_fit};
use pincite_shared::hash::hex_digest;
use pincite_shared::lexical::Sparse;
use pincite_shared::store::{Filter, Kind, Listing, Point, PointId};
use pincite_shared::{Collection, Error, Result};
use serde::{Deserialize, Serialize};

use crate::access;
use crate::note::Note;

/// On the first passage of each note.
pub(crate) const LEAD: &str = "note-lead";

/// A passage's payload. It holds the note's text only while it is pending.
#[derive(Serialize, Deserialize)]
pub(crate) struct Passage {
    pub note: i64,
    pub version: String,
    /// Its place in the body.
    pub bytes: Range<usize>,
    /// A digest of what was embedded, by which the next version reuses the vector.
    text: String,
}

/// One version's passages, for one generation.
pub(crate) struct Passages {
    pub generation: u32,
    pub points: Vec<Point>,
    /// Why some are pending.
    pub fault: Option<Error>,
}

/// The stamp, or why its model cannot be used.
pub(crate) fn stamp(collection: &Collection) -> Result<Stamp> {
    let stamp = collection.store().read(|points| collection.stamp(points))?;
    stamp.ok_or_else(|| Error::unavailable("the collection does not exist yet"))
}

/// A note's passages. They are pending, but for those that `known` has a vector for by the digest of their text.
pub(crate) fn cut(tokens: &Tokens, note: &Note, known: &HashMap<String, Vec<f32>>) -> Vec<Point> {
    let (heading, room) = (heading(note), tokens.max_passage_tokens());
    // Twenty long tags could crowd the body out. Keywords still find all of them.
    let short = &heading[split_to_fit(tokens, &heading, false, room / 4).first().cloned().unwrap_or_default()];
    let mut slices = split_to_fit(tokens, &note.body, true, room - room / 4);
    if slices.is_empty() {
        slices.push(0..note.body.len());
    }
    let point = |(index, bytes): (usize, Range<usize>)| {
        let slice = &note.body[bytes.clone()];
        let input = format!("{short}\n{slice}");
        let text = hex_digest(&[&input]);
        let dense = known.get(&text).cloned().unwrap_or_default();
        let mut labels = access::labels(note);
        labels.push(version_label(note));
        labels.extend((index == 0).then(|| LEAD.to_owned()));
        let id = PointId::of(&["note passage", &note.id.to_string(), note.version(), &index.to_string()]);
        let passage = Passage { note: note.id, version: note.version().into(), bytes, text };
        let sparse = Sparse::of_passage(&format!("{heading}\n{slice}"));
        let mut point = Point { labels, order: note.created_at.0, dense, sparse, ..Point::new(id, &passage) };
        if point.dense.is_empty() {
            mark_pending(&mut point, &input);
        }
        point
    };
    slices.into_iter().enumerate().map(point).collect()
}

/// A note's passages, embedded if the model is ready, or why not even its tokenizer is. What `earlier_version` had too
/// is not embedded again.
pub(crate) fn passages(collection: &Collection, note: &Note, earlier_version: Option<&Note>) -> Result<Passages> {
    let (stamp, mut known) = (stamp(collection)?, HashMap::new());
    if let Some(version) = earlier_version {
        let (space, listing) = (stamp.space(Kind::Notes), Listing { page: None, vectors: true });
        for point in collection.store().read(|points| points.list(space, &of_version(version), &listing))? {
            known.insert(point.parse::<Passage>()?.text, point.dense);
        }
    }
    let mut points = cut(&*collection.tokens(&stamp.model)?, note, &known);
    let is_whole = !points.iter().any(Point::is_pending);
    let fault = if is_whole { None } else { collection.embed_now(&stamp.model, &mut points).err() };
    Ok(Passages { generation: stamp.generation, points, fault })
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
