//! What is remembered of a file that was not public, so that it is recognized elsewhere. It holds digests, never text.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::access::Access;
use crate::store::{Filter, Point, PointId, Points, Space};

const LABEL: &str = "#trace";
const UNCHECKED_LABEL: &str = "#trace-unchecked";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// A digest that similar versions of one file share, so that the later replaces the earlier.
    pub key: String,
    pub access: Access,
    /// The file system's id of the file.
    pub file: Option<u64>,
    /// The ids of the folders between the file and its place.
    pub folders: Vec<u64>,
    /// A digest of all its sentences, until its owner lifts any.
    pub text: Option<u64>,
    /// The digests of its sentences that are at most `limit`, without those that a wider audience has.
    pub sentences: Vec<u64>,
    /// The others that are at most `limit`.
    pub common: Vec<u64>,
    pub limit: u64,
    /// Whether what a wider audience had already has been taken out.
    pub is_checked: bool,
}

impl Trace {
    fn id(&self) -> PointId {
        PointId::of(&["trace", &self.key])
    }

    pub fn all(points: &dyn Points) -> Result<Vec<Self>> {
        points.records(&Filter::label(LABEL))
    }

    pub fn unchecked(points: &dyn Points) -> Result<Vec<Self>> {
        points.records(&Filter::label(UNCHECKED_LABEL))
    }

    /// Stores the traces. One that has nothing left to recognize is deleted.
    pub fn store(points: &dyn Points, traces: &[Self]) -> Result<()> {
        let is_empty = |trace: &&Self| trace.file.is_none() && trace.folders.is_empty() && trace.sentences.is_empty();
        let (empty, others): (Vec<&Self>, Vec<&Self>) = traces.iter().partition(is_empty);
        let point = |trace: &Self| {
            let point = Point::new(trace.id(), trace).label(LABEL);
            if trace.is_checked { point } else { point.label(UNCHECKED_LABEL) }
        };
        points.put(Space::Records, &others.into_iter().map(point).collect::<Vec<_>>())?;
        points.delete_ids(Space::Records, &empty.into_iter().map(Self::id).collect::<Vec<_>>())
    }
}
