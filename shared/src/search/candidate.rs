//! What retrieval, ranking and selection hand each other.

use super::evidence::Explanation;
use crate::catalog::StoredChunk;

/// A chunk with its evidence. Its parent is a document's head or a note.
#[derive(Debug, Clone)]
pub struct Candidate<Parent> {
    pub stored: StoredChunk<Parent>,
    /// Its vector as the question's is compared with it. Empty if it has none yet, or needs none.
    pub(super) dense: Vec<f32>,
    /// Whether it waits for that vector.
    pub(super) is_pending: bool,
    /// The cosine of each model of a pair, or the one cosine twice.
    pub(super) cosines: Option<[f32; 2]>,
    pub evidence: Explanation,
}
