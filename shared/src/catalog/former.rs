//! A document as an earlier reader gave it. It is kept while its file's bytes stay the same, so that an upgrade of
//! pincite breaks no citation.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::store::{Filter, Point, PointId, Points};

#[derive(Serialize, Deserialize)]
pub struct Former {
    pub source: String,
    /// The source of its file.
    pub file: String,
    pub digest: String,
    /// Empty if its file had secrets.
    pub text: String,
    /// The source of the document that has most of its words now.
    pub successor: Option<String>,
}

impl Former {
    /// The label of all those of one file.
    pub fn file_label(file: &str) -> String {
        format!("#former-file={file}")
    }

    pub fn point(&self) -> Point {
        let point = Point::new(PointId::of(&["former", &self.source, &self.digest]), self);
        point.label(Self::file_label(&self.file)).label(source_label(&self.source))
    }

    pub fn of(points: &dyn Points, source: &str) -> Result<Vec<Self>> {
        points.records(&Filter::label(source_label(source)))
    }
}

fn source_label(source: &str) -> String {
    format!("#former={source}")
}
