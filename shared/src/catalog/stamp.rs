//! The one record that says how a collection was built.

use serde::{Deserialize, Serialize};

use crate::embed::ModelSpec;
use crate::store::{FORMAT, Kind, Point, PointId, Points, Space, newer_format};
use crate::{Error, Result};

/// A collection's format, model and present generation of chunks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub format: u32,
    pub model: ModelSpec,
    pub generation: u32,
    /// The highest generation ever begun, so that none is used twice.
    pub last_generation: u32,
    /// Generations whose chunks may still have to be dropped.
    #[serde(default)]
    pub retired: Vec<u32>,
    /// The rebuild that is under way, or that was killed.
    #[serde(default)]
    pub rebuild: Option<Lease>,
    /// The record's revision, for a conditional write.
    #[serde(skip)]
    pub revision: i64,
}

/// A rebuild's claim on the collection.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub generation: u32,
    pub machine: String,
    /// Other machines cannot see its lock, so they go by this.
    pub heartbeat_ms: i64,
    /// The model of the new generation, by which any job can resume it. A rebuild of format 1 has none, and cannot be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelSpec>,
}

impl Stamp {
    pub fn id() -> PointId {
        PointId::of(&["stamp"])
    }

    /// The stamp, or `None` for a collection that does not exist. A newer format is refused.
    pub fn read(points: &dyn Points) -> Result<Option<Self>> {
        points.get(Space::Records, &[Self::id()])?.first().map(Self::of).transpose()
    }

    pub(crate) fn of(point: &Point) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        match point.parse::<Version>()?.format {
            format if format > FORMAT => Err(newer_format(format)),
            _ => Ok(Self { revision: point.revision, ..point.parse()? }),
        }
    }

    /// The stamp of a collection that must exist.
    pub fn require(points: &dyn Points) -> Result<Self> {
        Self::read(points)?.ok_or_else(|| Error::conflict("the collection was deleted meanwhile; try again"))
    }

    /// The stamp, after creating the collection for `model` if there was none.
    pub fn read_or_create(points: &dyn Points, model: &ModelSpec) -> Result<Self> {
        if let Some(stamp) = Self::read(points)? {
            return Ok(stamp);
        }
        let generation = 1;
        points.create_generation(generation, model.dimension)?;
        let stamp = Self {
            format: FORMAT,
            model: model.clone(),
            generation,
            last_generation: generation,
            retired: Vec::new(),
            rebuild: None,
            revision: 0,
        };
        points.swap_one(Point::new(Self::id(), &stamp), None)?;
        let stamp = Self::require(points)?;
        points.publish_generation(stamp.generation)?;
        Ok(stamp)
    }

    /// Stores this stamp unless another was stored since it was read, and says whether it did.
    pub fn replace(&self, points: &dyn Points) -> Result<bool> {
        points.swap_one(Point::new(Self::id(), self), Some(self.revision))
    }

    /// Changes the stored stamp, again if another job changed it first.
    pub fn amend(points: &dyn Points, mut change: impl FnMut(&mut Self) -> Result<()>) -> Result<Self> {
        for _ in 0..20 {
            let before = Self::require(points)?;
            let mut stamp = before.clone();
            change(&mut stamp)?;
            if stamp == before || stamp.replace(points)? {
                return Ok(stamp);
            }
        }
        Err(Error::conflict("other jobs keep changing the collection's stamp; try again"))
    }

    /// The stamp, after raising the collection to the present format in one step. Earlier releases refuse it from then
    /// on. It must come before any write that they would misread, and no read may cause it.
    pub fn raised(points: &dyn Points) -> Result<Self> {
        points.raise_format()?;
        Self::amend(points, |stamp| {
            stamp.format = FORMAT;
            Ok(())
        })
    }

    /// Where the present chunks of this kind are.
    pub fn space(&self, kind: Kind) -> Space {
        Space::Chunks { generation: self.generation, kind }
    }
}
