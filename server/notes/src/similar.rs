//! Notes that resemble a given one: its near-duplicates, and those close to it in meaning or tags.

use std::collections::HashMap;

use pincite_shared::Result;
use pincite_shared::catalog::{Chunk, Condition, Filter, Note, NoteField, NoteFilter, Prefer, Probe, Vector, dot};
use pincite_shared::lexical::Sparse;

use crate::arrears::Arrears;
use crate::index::{self, Chunks};
use crate::reader::Reader;

/// From this closeness two notes are related, and from the next they are duplicates.
const RELATED: f32 = 0.45;
const DUPLICATE: f32 = 0.9;

/// From this cosine of their keywords, two notes that cannot be compared by meaning are duplicates.
const DUPLICATE_OVERLAP: f32 = 0.9;
const MAX_DUPLICATES: usize = 5;

/// How many notes are compared one by one, where no index can help.
const NEWEST_COMPARED: usize = 100;

/// More than the longest note has.
const MAX_OWN_CHUNKS: usize = 1000;

/// What having all of a note's tags adds to a cosine, in ranking related notes.
const TAGS_WEIGHT: f32 = 0.4;

pub(crate) struct Resemblance {
    pub note: Note,
    /// Present if it is close in meaning.
    pub cosine: Option<f32>,
}

/// The notes that say nearly what a new one says, closest first. Where either has no vector, words are compared.
pub(crate) fn duplicates(reader: &Reader, note: &Note, chunks: Option<&Chunks>) -> Result<Vec<(Note, f32)>> {
    let Some(stamp) = &reader.stamp else { return Ok(Vec::new()) };
    let task = NoteFilter::any([NoteField::Task(note.task_code.clone())]);
    let first = chunks.filter(|chunks| chunks.generation == stamp.present()).map(|chunks| &chunks.all[0]);
    let (mut found, unmeasured) = match first.and_then(|chunk| vector(reader, chunk)) {
        Some(vector) => {
            let Arrears { waiting, pending } = Arrears::read(reader, &task)?;
            let newest = [waiting, pending].into_iter().flat_map(|notes| notes.into_iter().take(NEWEST_COMPARED));
            (closest(reader, &vector, DUPLICATE, MAX_DUPLICATES + 1)?, newest.collect())
        }
        None => (Vec::new(), reader.page(&task, 0..NEWEST_COMPARED)?),
    };
    let words = index::whole(note).terms;
    for other in unmeasured {
        let overlap = overlap(&words, &index::whole(&other).terms);
        if overlap >= DUPLICATE_OVERLAP && found.iter().all(|(known, _)| known.id != other.id) {
            found.push((other, overlap));
        }
    }
    found.retain(|(other, _)| other.id != note.id);
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.truncate(MAX_DUPLICATES);
    Ok(found)
}

/// At least `count` notes like this one if there are as many, best first, and whether meaning could be compared.
pub(crate) fn alike(reader: &Reader, note: &Note, count: usize) -> Result<(Vec<Resemblance>, bool)> {
    let filter = Condition::Note(NoteField::Id(note.id)).into();
    let own = reader.find(Probe { prefer: Prefer::Any, filter, limit: MAX_OWN_CHUNKS })?;
    let own: Vec<_> = own.iter().filter_map(|stored| vector(reader, &stored.chunk)).collect();
    let mut found = HashMap::new();
    if !note.tags.is_empty() {
        let tags = || note.tags.iter().cloned().map(NoteField::Tag);
        let with_all = NoteFilter { all_of: tags().map(|tag| vec![tag]).collect(), since: None };
        for filter in (note.tags.len() > 1).then_some(with_all).into_iter().chain([NoteFilter::any(tags())]) {
            let notes = reader.page(&filter, 0..NEWEST_COMPARED.max(count + 1))?;
            found.extend(notes.into_iter().map(|note| (note.id, Resemblance { note, cosine: None })));
        }
    }
    if !own.is_empty() {
        let close = closest(reader, &centre(&own), RELATED, count + 1)?.into_iter();
        found.extend(close.map(|(note, cosine)| (note.id, Resemblance { note, cosine: Some(cosine) })));
    }
    found.remove(&note.id);
    let score = |other: Resemblance| {
        let tags = note.shared_tags(&other.note).len() as f32 / note.tags.len().max(1) as f32;
        (other.cosine.unwrap_or(0.0) + TAGS_WEIGHT * tags, other)
    };
    let mut ranked: Vec<_> = found.into_values().map(score).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.note.created_at.cmp(&a.1.note.created_at)));
    Ok((ranked.into_iter().map(|(_, other)| other).collect(), !own.is_empty()))
}

/// `None` while the chunk waits for it.
fn vector(reader: &Reader, chunk: &Chunk) -> Option<Vec<f32>> {
    let models = reader.stamp.as_ref()?.model.models();
    Some(Vector::joined(chunk.vectors.get(..models)?, models))
}

/// The `count` notes whose first chunks are closest to `to`, none of them further than `min_cosine`.
fn closest(reader: &Reader, to: &[f32], min_cosine: f32, count: usize) -> Result<Vec<(Note, f32)>> {
    let Some(stamp) = &reader.stamp else { return Ok(Vec::new()) };
    let prefer = Prefer::Nearest { dense: to.to_vec(), terms: Sparse::default(), exact: false };
    let mut found = Vec::new();
    for stored in reader.find(Probe { prefer, filter: Filter::from(Condition::Opens), limit: count })? {
        let cosine = vector(reader, &stored.chunk).map(|other| stamp.model.tuning().closeness(dot(to, &other)));
        found.extend(cosine.filter(|cosine| *cosine >= min_cosine).map(|cosine| (Note::clone(&stored.parent), cosine)));
    }
    found.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.created_at.cmp(&a.0.created_at)));
    found.truncate(count);
    Ok(found)
}

/// The unit vector in the middle of these.
fn centre(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mut sum = vec![0.0; vectors[0].len()];
    for vector in vectors {
        sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
    }
    let length = dot(&sum, &sum).sqrt().max(f32::EPSILON);
    sum.iter().map(|value| value / length).collect()
}

/// The cosine of two texts' keywords.
fn overlap(left: &Sparse, right: &Sparse) -> f32 {
    left.dot(right) / (left.dot(left) * right.dot(right)).sqrt().max(f32::EPSILON)
}
