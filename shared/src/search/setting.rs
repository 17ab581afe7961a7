//! The records that say how to search: the stamp and the saved calibration.
//!
//! A process remembers them from one search to the next. Each search reads them again with its hits' records, at no
//! cost of its own, and starts over if they have changed.

use std::collections::HashMap;

use std::path::Path;

use super::calibration::Calibration;
use crate::Result;
use crate::catalog::Stamp;
use crate::store::{Point, PointId, Points, Space};

#[derive(Clone)]
pub(crate) struct Setting {
    pub stamp: Stamp,
    saved_calibration: Option<Point>,
}

impl Setting {
    pub fn read(points: &dyn Points, stamp: Stamp) -> Result<Self> {
        Ok(Self { saved_calibration: points.get(Space::Records, &[Calibration::id(&stamp.model)])?.pop(), stamp })
    }

    pub fn ids(&self) -> [PointId; 2] {
        [Stamp::id(), Calibration::id(&self.stamp.model)]
    }

    /// Whether it still holds, given the records of its [`Setting::ids`].
    pub fn holds(&self, records: &HashMap<PointId, Point>) -> bool {
        let [stamp, calibration] = self.ids().map(|id| records.get(&id));
        let is_alike = |now: Stamp| now.generation == self.stamp.generation && now.model.is_like(&self.stamp.model);
        stamp.is_some_and(|point| Stamp::of(point).is_ok_and(is_alike))
            && calibration == self.saved_calibration.as_ref()
    }

    pub fn calibration(&self, data_dir: &Path) -> Result<Option<Calibration>> {
        Calibration::choose(self.saved_calibration.as_ref(), data_dir, &self.stamp.model)
    }
}
