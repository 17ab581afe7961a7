//! What an owner has said of who sees a folder, a file or an import. It outlives the roots that are there.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::access::{Access, Visibility};
use crate::store::{Filter, Point, PointId, Points, Space};

const LABEL: &str = "#place";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Canonical. An import has `qdrant:COLLECTION/ROOT`.
    pub path: PathBuf,
    /// The file system's ids of the folders that have been at this path. They are this place wherever they move.
    pub ids: Vec<u64>,
    /// `None` if its owner has made it public.
    pub access: Option<Access>,
    /// Whether the documents that were stored before it changed have been given its access.
    pub is_applied: bool,
}

impl Place {
    fn id(path: &Path) -> PointId {
        PointId::of(&["place", &path.to_string_lossy()])
    }

    /// Every place, by path.
    pub fn all(points: &dyn Points) -> Result<Vec<Self>> {
        let mut places: Vec<Self> = points.records(&Filter::label(LABEL))?;
        places.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(places)
    }

    pub fn store(&self, points: &dyn Points) -> Result<()> {
        points.put(Space::Records, &[Point::new(Self::id(&self.path), self).label(LABEL)])
    }

    pub fn delete(&self, points: &dyn Points) -> Result<()> {
        points.delete_ids(Space::Records, &[Self::id(&self.path)])
    }
}

impl Access {
    /// For a document that only the operator sees. No caller is bound to the empty name.
    pub fn nobody() -> Self {
        Self { visibility: Visibility::Private, agent: String::new(), team: None, unbound: false }
    }

    pub fn is_nobodys(&self) -> bool {
        self.agent.is_empty()
    }
}
