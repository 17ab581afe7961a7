//! A note's events. Its record holds the latest few, and the earlier ones are in pages that never change.
//!
//! A page is named by the digest of its contents, which include the name of the page before it. It is stored before
//! the record that names it, and goes only with its note. So whoever can read a record can read its whole history, writers
//! that race store the same page, and a kill leaves at most a page that the next write stores again.

use std::collections::HashMap;
use std::{fmt, mem};

use pincite_shared::hash::hex_digest;
use pincite_shared::store::{Filter, Listing, Point, PointId, Points, Space};
use pincite_shared::{Error, ErrorKind, Result};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::event::Event;

/// The events in a page, and the most that a write leaves in a record.
const PAGE_EVENTS: usize = 8;

/// The events of a record or of a page.
///
/// Without earlier pages it is stored as a list, as in format 1 and in dumps. With them it is an object, which a
/// release that knows no pages fails on, and so never takes for the whole history.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct History {
    earlier: Option<String>,
    latest: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
struct Paged<Name, Events> {
    earlier: Name,
    latest: Events,
}

impl From<Vec<Event>> for History {
    fn from(latest: Vec<Event>) -> Self {
        Self { earlier: None, latest }
    }
}

impl History {
    pub fn push(&mut self, event: Event) {
        self.latest.push(event);
    }

    /// The id of the last event.
    pub fn version(&self) -> &str {
        self.latest.last().map_or("", |event| &event.id)
    }

    /// Every event, unless some are in pages.
    pub fn as_whole(&self) -> Option<&[Event]> {
        self.earlier.is_none().then_some(self.latest.as_slice())
    }

    /// Whether an event that is in no page has this id.
    pub fn holds(&self, version: &str) -> bool {
        self.latest.iter().any(|event| event.id == version)
    }

    /// Whether any event has this id. `note` is whose history it is.
    pub fn has_had(&self, points: &dyn Points, note: i64, version: &str) -> Result<bool> {
        Ok(self.holds(version) || self.clone().read(points, note)?.iter().any(|event| event.id == version))
    }

    /// Every event, oldest first.
    pub fn read(self, points: &dyn Points, note: i64) -> Result<Vec<Event>> {
        let Self { mut earlier, latest } = self;
        if earlier.is_none() {
            return Ok(latest);
        }
        let pages = points.list(Space::Records, &Filter::label(page_label(note)), &Listing::default())?;
        let mut pages: HashMap<PointId, Point> = pages.into_iter().map(|page| (page.id, page)).collect();
        let mut parts = vec![latest];
        while let Some(name) = earlier {
            let missing = || {
                let message = format!("some events of the note {note} are gone from the store; restore a backup");
                Error::store(message).of_kind(ErrorKind::Damaged)
            };
            let page: Self = pages.remove(&page_id(&name)).ok_or_else(missing)?.parse()?;
            parts.push(page.latest);
            earlier = page.earlier;
        }
        Ok(parts.into_iter().rev().flatten().collect())
    }

    /// Moves all but the latest events into pages. Those need format 2, and must be stored before the record is.
    #[must_use]
    pub fn turn_pages(&mut self, note: i64) -> Vec<Point> {
        let kept = self.latest.split_off(self.latest.len().saturating_sub(1) / PAGE_EVENTS * PAGE_EVENTS);
        let mut pages = Vec::new();
        for events in mem::replace(&mut self.latest, kept).chunks(PAGE_EVENTS) {
            let page = Point::new(PointId(0), &Self { earlier: self.earlier.take(), latest: events.to_vec() });
            let name = hex_digest(&[&page.payload]);
            pages.push(Point { id: page_id(&name), ..page }.label(page_label(note)));
            self.earlier = Some(name);
        }
        pages
    }
}

fn page_id(name: &str) -> PointId {
    PointId::of(&["note events", name])
}

/// On the pages of a note's events.
pub(crate) fn page_label(note: i64) -> String {
    format!("#note-events={note}")
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.earlier {
            Some(earlier) => Paged { earlier, latest: &self.latest }.serialize(serializer),
            None => self.latest.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}

/// Unlike an untagged enum, it says what is wrong with an event.
struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = History;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, events: A) -> Result<History, A::Error> {
        Vec::<Event>::deserialize(SeqAccessDeserializer::new(events)).map(History::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<History, A::Error> {
        let Paged { earlier, latest } = Paged::<String, Vec<Event>>::deserialize(MapAccessDeserializer::new(fields))?;
        Ok(History { earlier: Some(earlier), latest })
    }
}
