//! A stored document: a head that names its present version, and that version's text.
//!
//! A writer stores a new version's text and chunks, switches the head, and then deletes the old version. Readers
//! believe only the head, so they see one whole version even on a store without transactions.

use serde::{Deserialize, Serialize};

use super::import::part_label;
use super::{Imported, composed, file_label, root_label};
use crate::access::Access;
use crate::document::{Body, Fields};
use crate::hash::{hex_digest, token};
use crate::process::now_ms;
use crate::store::{Filter, Point, PointId, Points, Space};
use crate::{Error, Result};

const LABEL: &str = "#document";
const PUT_LABEL: &str = "#put";
const UNBOUND: &str = "~";

/// The label of everything that belongs to one version of a document: its head, text and chunks.
pub fn version_label(version: &str) -> String {
    format!("#version={version}")
}

/// A version that no document has had. It starts with the time, so that those of one batch sort together.
pub fn new_version() -> String {
    format!("{:012x}{}", now_ms(), &token()[..20])
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub source: String,
    /// The source of its file, which differs for a record.
    pub file: String,
    pub root: String,
    /// From [`new_version`], so that deleting an old version can never hit a later one with the same content.
    pub version: String,
    /// A digest of its fields and body.
    pub digest: String,
    /// With the root's options and the fallbacks applied.
    pub fields: Fields,
    /// Its author's if it was put, else its root's. Without one it is public.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Present if it is in no file. Its source and its file are then a [`put_source`], and it has no root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub put: Option<Put>,
    /// Present if it was a point of another tool's collection. Its file is then only a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Imported>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Put {
    pub at_ms: i64,
    /// Present if it, or a version before it, replaced its [twin](twin_source), which was put at this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced_twin_ms: Option<i64>,
}

/// What a document that an agent puts is stored under. No file's source starts with `/`, and each agent has its own.
///
/// Unbound callers write under other sources than bound ones, so that they never meet what a bound agent hid.
pub fn put_source(author: &str, is_bound: bool, source: &str) -> String {
    format!("/{}{}/{}", if is_bound { "" } else { UNBOUND }, hex_digest(&[author]), composed(source))
}

/// The other [`put_source`] of the same author and name. A file's source has none.
pub fn twin_source(stored: &str) -> Option<String> {
    let rest = stored.strip_prefix('/')?;
    Some(rest.strip_prefix(UNBOUND).map_or_else(|| format!("/{UNBOUND}{rest}"), |rest| format!("/{rest}")))
}

/// A stored source as callers know it.
pub fn shown_source(stored: &str) -> &str {
    stored.strip_prefix('/').and_then(|rest| rest.split_once('/')).map_or(stored, |(_, source)| source)
}

/// The label of the heads that any agent has put under this source.
pub(super) fn put_label(source: &str) -> String {
    format!("{PUT_LABEL}={}", composed(source))
}

/// The payload of a version's text.
#[derive(Serialize, Deserialize)]
pub struct Text<B> {
    body: B,
}

impl Text<&Body> {
    pub fn point(version: &str, body: &Body) -> Point {
        Point::new(text_id(version), &Text { body }).label(version_label(version))
    }
}

/// The label of the heads whose source is typed as this one is, but saved otherwise.
pub(super) fn typed_label(source: &str) -> String {
    format!("#typed={}", composed(source))
}

fn text_id(version: &str) -> PointId {
    PointId::of(&["text", version])
}

impl Head {
    pub fn id(source: &str) -> PointId {
        PointId::of(&["document", source])
    }

    /// Matches the head of every document.
    pub fn filter() -> Filter {
        Filter::label(LABEL)
    }

    /// Matches the head of every document that was put.
    pub fn filter_of_put() -> Filter {
        Filter::label(PUT_LABEL)
    }

    /// The agent that put it.
    pub fn author(&self) -> Option<&str> {
        self.put.and(self.access.as_ref()).map(|access| access.agent.as_str())
    }

    pub fn is_restricted(&self) -> bool {
        self.access.as_ref().is_some_and(|access| !access.is_public())
    }

    pub fn filter_in_root(root: &str) -> Filter {
        Filter::label(root_label(root)).and(LABEL)
    }

    pub fn point(&self) -> Point {
        let point = Point::new(Self::id(&self.source), self).label(LABEL).label(root_label(&self.root));
        let mut point = point.label(file_label(&self.file)).label(version_label(&self.version));
        point.labels.extend(self.access.iter().flat_map(Access::document_labels));
        point.labels.extend(self.put.iter().flat_map(|_| [PUT_LABEL.into(), put_label(shown_source(&self.source))]));
        point.labels.extend(self.imported.map(|_| part_label(self)));
        if composed(&self.source) == self.source { point } else { point.label(typed_label(&self.source)) }
    }

    /// How many empty lines stand for the part of its file that comes before it.
    pub fn blank_lines(&self) -> usize {
        self.imported.map_or(0, |imported| imported.blank_lines)
    }

    /// The point of its text.
    pub fn text_point(&self, body: &Body) -> Point {
        match self.blank_lines() {
            0 => Text::point(&self.version, body),
            blank => Text::point(&self.version, &Body { text: body.text[blank..].into(), ..body.clone() }),
        }
    }

    /// The stored texts of these versions, in one request. One that has been replaced meanwhile is left out.
    pub fn bodies<'h>(points: &dyn Points, heads: &'h [Self]) -> Result<Vec<(&'h Self, Body)>> {
        let ids: Vec<PointId> = heads.iter().map(|head| text_id(&head.version)).collect();
        let texts = points.get(Space::Records, &ids)?;
        let found =
            heads.iter().zip(ids).filter_map(|(head, id)| Some((head, texts.iter().find(|text| text.id == id)?)));
        found.map(|(head, text)| Ok((head, text.parse::<Text<Body>>()?.body))).collect()
    }

    /// A document's present version, whole.
    pub fn read_with_body(points: &dyn Points, source: &str) -> Result<Option<(Self, Body)>> {
        for _ in 0..5 {
            let Some((head, _)) = points.record::<Self>(Self::id(source))? else { return Ok(None) };
            // Without transactions the text can be replaced between the two reads.
            if let Some((Text { mut body }, _)) = points.record::<Text<Body>>(text_id(&head.version))? {
                body.text.insert_str(0, &"\n".repeat(head.blank_lines()));
                return Ok(Some((head, body)));
            }
        }
        Err(Error::store(format!(
            "the text of `{source}` is missing from the store; forget its root and ingest it again"
        )))
    }
}
