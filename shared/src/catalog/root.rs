//! A folder, a file or another tool's collection that was given to ingest, with the options that it remembers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Checkout, Import};
use crate::Result;
use crate::access::{Access, Visibility};
use crate::store::{Filter, Point, PointId, Points};
use crate::value::DateOrder;

const LABEL: &str = "#root";

/// The label of a root's files and documents.
pub fn root_label(name: &str) -> String {
    format!("#root={name}")
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Root {
    /// The first component of its documents' sources.
    pub name: String,
    /// Canonical, on the machine that ingested it. An import has `qdrant:` and its collection's name.
    pub path: PathBuf,
    /// Present if it is a copy of another tool's collection, and so has no files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import: Option<Import>,
    pub category: Option<String>,
    pub tags: Vec<String>,
    pub excludes: Vec<String>,
    /// Patterns of text files that are read whatever their kind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    /// Whether source files are read.
    pub code: bool,
    /// Whether, with those, text files of no known format are read as lines.
    pub other_files: bool,
    /// Whether pictures are read by OCR.
    pub pictures: bool,
    /// The order of dates such as `03/04/2026`, where a file does not show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,
    /// Whether links that lead out of it are followed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow_links: bool,
    /// The links that are followed anyway, because an earlier release read documents through them: the target of each,
    /// by its path below the root. `None` until this release has looked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_links: Option<BTreeMap<PathBuf, PathBuf>>,
    /// Whether it is a software project, whose tools' hidden folders are read too.
    pub project: bool,
    /// Its path in its project or repository, which is empty at the top. `None` if it is in neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place_in_repository: Option<String>,
    /// The Git checkout that it was last seen in, which still tells whose it was once a worktree is removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<Checkout>,
    /// The sources of its files and folders that were forgotten, and stay out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<String>,
    /// That of its [`super::Place`]. Present unless it is public.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Whether some of its documents may still have the access that it had before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_changing_access: bool,
    /// Whether an ingest of all of it has ever finished.
    pub complete: bool,
}

impl Root {
    /// Names differ by more than letter case, since filters ignore it.
    pub fn id(name: &str) -> PointId {
        PointId::of(&["root", &name.to_lowercase()])
    }

    pub fn visibility(&self) -> Visibility {
        self.access.as_ref().map_or(Visibility::Public, |access| access.visibility)
    }

    /// Every root, by name.
    pub fn all(points: &dyn Points) -> Result<Vec<Self>> {
        let mut roots: Vec<Self> = points.records(&Filter::label(LABEL))?;
        roots.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(roots)
    }

    /// Whether a folder inside it is another worktree of its repository, whose files are no part of it.
    pub fn leaves_to_worktree(&self, folder: &Path) -> bool {
        self.checkout.as_ref().is_some_and(|own| Checkout::at(folder).is_some_and(|other| own.is_sibling_of(&other)))
    }

    pub fn point(&self) -> Point {
        Point::new(Self::id(&self.name), self).label(LABEL)
    }
}
