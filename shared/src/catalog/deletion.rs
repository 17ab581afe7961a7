//! What was deleted on purpose, so that a dump from before does not bring it back.
//!
//! A record holds a time, and its id is a digest. It holds no text and no name.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::store::{Point, PointId, Points, Space};

const LABEL: &str = "#deletion";

#[derive(Clone, Copy)]
pub enum Deletion<'a> {
    /// Of the put document that was stored under this source.
    Document(&'a str),
    /// Of everything that this agent had written.
    Agent(&'a str),
    /// Of a root that was erased with its agent.
    Folder(&'a Path),
}

#[derive(Serialize, Deserialize)]
struct Record {
    until_ms: i64,
}

impl Deletion<'_> {
    fn id(self) -> PointId {
        match self {
            Self::Document(source) => PointId::of(&["deleted document", source]),
            Self::Agent(agent) => PointId::of(&["erased agent", agent]),
            Self::Folder(path) => PointId::of(&["erased folder", &path.to_string_lossy()]),
        }
    }

    /// Whether what was written at this time has been deleted.
    pub fn covers(self, points: &dyn Points, written_ms: i64) -> Result<bool> {
        Ok(points.record::<Record>(self.id())?.is_some_and(|(record, _)| written_ms <= record.until_ms))
    }

    /// Records that what was written up to this time is deleted.
    pub fn store(self, points: &dyn Points, until_ms: i64) -> Result<()> {
        if self.covers(points, until_ms)? {
            return Ok(());
        }
        points.put(Space::Records, &[Point::new(self.id(), &Record { until_ms }).label(LABEL)])
    }
}
