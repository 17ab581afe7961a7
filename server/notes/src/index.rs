//! The chunks by which a note is searched: slices of its body, each with its title and tags in front.

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Chunk, Generation, Note, NoteFilter, Stamp};
use pincite_shared::embed::{Tokens, split_to_fit};
use pincite_shared::{Collection, Error, Result};

/// Notes in one write.
const BATCH_NOTES: usize = 32;

/// One version's chunks, for one generation.
pub(crate) struct Chunks {
    pub generation: Generation,
    pub all: Vec<Chunk>,
    /// Why some are pending.
    pub fault: Option<Error>,
}

/// The stamp, or why its model cannot be used.
fn stamp(collection: &Collection) -> Result<Stamp> {
    let stamp = collection.store().read(|catalog| collection.stamp(catalog))?;
    stamp.ok_or_else(|| Error::unavailable("the collection does not exist yet"))
}

/// A note's chunks, without vectors.
fn cut(tokens: &Tokens, note: &Note) -> Vec<Chunk> {
    let (heading, room) = (note.heading(), tokens.max_passage_tokens());
    // Twenty long tags could crowd the body out. Keywords still find all of them.
    let short = &heading[split_to_fit(tokens, &heading, false, room / 4).first().cloned().unwrap_or_default()];
    let mut slices = split_to_fit(tokens, &note.body, true, room - room / 4);
    if slices.is_empty() {
        slices.push(0..note.body.len());
    }
    slices.into_iter().map(|bytes| note.chunk(bytes).led_by(format!("{short}\n"))).collect()
}

/// A whole note as one chunk, which needs no model.
pub(crate) fn whole(note: &Note) -> Chunk {
    note.chunk(0..note.body.len())
}

/// A note's chunks, embedded if the model is ready, or why not even its tokenizer is.
pub(crate) fn chunks(collection: &Collection, note: &Note) -> Result<Chunks> {
    let stamp = stamp(collection)?;
    let mut all = cut(&*collection.tokens(&stamp.model)?, note);
    collection.store().read(|catalog| catalog.reuse_vectors(stamp.present(), all.iter_mut()))?;
    let fault = collection.embed_now(&stamp.model, &mut all).err();
    Ok(Chunks { generation: stamp.present(), all, fault })
}

/// Gives pending chunks to the notes that this viewer sees and that have none: after a rebuild or a restore, or when the
/// tokenizer was missing. Until then a search reads their keywords from the notes themselves.
pub(crate) fn chunk_waiting(collection: &Collection, viewer: &Viewer) -> Result<()> {
    let (stamp, store) = (stamp(collection)?, collection.store());
    let notes = store.read(|catalog| catalog.unchunked_notes(stamp.present(), viewer, &NoteFilter::default()))?;
    notes.chunks(BATCH_NOTES).try_for_each(|batch| {
        let tokens = collection.tokens(&stamp.model)?;
        let chunked: Vec<_> = batch.iter().map(|note| (note.clone(), cut(&tokens, note))).collect();
        store.write(|catalog| catalog.add_note_chunks(stamp.present(), &chunked))
    })
}
