//! A note as it is stored and dumped, and the rules for its fields.

use std::ops::Range;

use crate::access::{Access, VISIBILITIES, Visibility};
use pincite_core::hash::token;
use pincite_core::lexical::Sparse;
use pincite_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::chunk::Chunk;
use crate::citation::Citation;
use crate::event::{Action, Event};
use crate::time::Time;

/// The first is the default.
pub const TYPES: [&str; 9] =
    ["note", "decision", "question", "answer", "handoff", "step_output", "blocker", "resolution", "artifact"];

const MAX_TASK_CHARS: usize = 200;
const MAX_TITLE_CHARS: usize = 200;
const MAX_BODY_CHARS: usize = 50_000;
const MAX_TAGS: usize = 20;
const MAX_TAG_CHARS: usize = 50;
const MAX_ARTIFACTS_BYTES: usize = 65_536;

/// With the deepest tree around them, artifacts stay within the 128 levels that common JSON parsers take.
const MAX_ARTIFACTS_DEPTH: usize = 16;

/// JavaScript holds every integer below this exactly.
const EXACT_INTEGERS: i64 = 1 << 53;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: i64,
    pub task_code: String,
    pub author_agent_name: String,
    /// The author's team when it was written.
    pub team: Option<String>,
    /// See [`Access::unbound`]. It goes by its author's last write.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unbound: bool,
    pub created_at: Time,
    pub updated_at: Time,
    pub knowledge_type: String,
    pub title: String,
    pub body: String,
    pub tags: Vec<String>,
    pub visibility: String,
    pub parent_knowledge_id: Option<i64>,
    pub confidence_score: Option<f64>,
    pub artifacts: Option<Map<String, Value>>,
    #[serde(default)]
    pub sources: Vec<Citation>,
    #[serde(default)]
    pub archived: bool,
    /// The id of its last event. A dump has the events themselves instead.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub version: String,
}

/// Something that notes are filtered by. Texts match in any letter case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoteField {
    Id(i64),
    Task(String),
    Type(String),
    Author(String),
    Visibility(String),
    Tag(String),
    Parent(i64),
    /// It cites a document with the same last part of its source, which holds in every checkout of a project.
    Cites(String),
    /// One of its citations keeps this line, as its sample or its landmark.
    Keeps(String),
}

impl Note {
    /// Random, so that machines need not agree. Fifteen digits survive even a spreadsheet.
    pub fn mint_id() -> i64 {
        rand::random_range(10_i64.pow(14)..10_i64.pow(15))
    }

    pub fn access(&self) -> Access {
        let visibility = self.visibility.parse().unwrap_or(Visibility::Private);
        Access { visibility, agent: self.author_agent_name.clone(), team: self.team.clone(), unbound: self.unbound }
    }

    pub fn fields(&self) -> Vec<NoteField> {
        let mut fields = vec![
            NoteField::Id(self.id),
            NoteField::Task(self.task_code.clone()),
            NoteField::Type(self.knowledge_type.clone()),
            NoteField::Author(self.author_agent_name.clone()),
            NoteField::Visibility(self.visibility.clone()),
        ];
        fields.extend(self.tags.iter().cloned().map(NoteField::Tag));
        fields.extend(self.parent_knowledge_id.map(NoteField::Parent));
        fields
    }

    /// The fields by which it is found from a document. Its chunks do not have them.
    pub fn source_fields(&self) -> impl Iterator<Item = NoteField> {
        self.sources.iter().flat_map(|Citation { source, sample, landmark, .. }| {
            let lines = [sample, landmark].into_iter().filter(|line| !line.is_empty());
            lines.cloned().map(NoteField::Keeps).chain([NoteField::Cites(source.clone())])
        })
    }

    /// Its title and tags, which go in front of each of its chunks.
    pub fn heading(&self) -> String {
        if self.tags.is_empty() { self.title.clone() } else { format!("{} ({})", self.title, self.tags.join(", ")) }
    }

    /// The chunk of these bytes of its body, without vectors.
    pub fn chunk(&self, bytes: Range<usize>) -> Chunk {
        let text = |bytes| self.body.get(bytes).unwrap_or_default();
        let line = |byte: usize| text(0..byte).matches('\n').count() + 1;
        let (start_line, end_line) = (line(bytes.start), line(bytes.end));
        Chunk {
            title: self.title.clone(),
            terms: Sparse::of_passage(&format!("{}\n{}", self.heading(), text(bytes.clone()))),
            content: text(bytes.clone()).into(),
            bytes,
            start_line,
            end_line,
            ..Chunk::default()
        }
    }

    /// Makes the present fields a new version, and gives the event that says so.
    pub fn log(&mut self, action: Action, actor: &str, reason: Option<String>) -> Event {
        if action != Action::Created {
            // Another machine's clock may be ahead of this one.
            self.updated_at = Time::now().max(Time(self.updated_at.0 + 1));
        }
        self.version = token();
        Event {
            id: self.version.clone(),
            action,
            time: self.updated_at,
            actor: actor.into(),
            task_code: self.task_code.clone(),
            knowledge_id: self.id,
            knowledge_type: self.knowledge_type.clone(),
            visibility: self.visibility.clone(),
            tags: self.tags.clone(),
            reason,
            correlation_id: format!("knowledge-{}", self.id),
        }
    }

    /// Refuses a note that breaks a rule, naming the field.
    pub fn check(&self) -> Result<()> {
        check_length("`task_code`", &self.task_code, MAX_TASK_CHARS)?;
        check_length("`title`", &self.title, MAX_TITLE_CHARS)?;
        check_length("`body`", &self.body, MAX_BODY_CHARS)?;
        self.tags.iter().try_for_each(|tag| check_length("each of `tags`", tag, MAX_TAG_CHARS))?;
        let rule = |holds: bool, message: String| if holds { Ok(()) } else { Err(Error::invalid(message)) };
        rule(self.tags.len() <= MAX_TAGS, format!("`tags` has {} tags; give at most {MAX_TAGS}", self.tags.len()))?;
        rule((1..EXACT_INTEGERS).contains(&self.id), "`id` must be above 0 and below 2^53".into())?;
        rule((0..EXACT_INTEGERS).contains(&self.created_at.0), "`created_at` must be from 1970 to 2254".into())?;
        let (kind, visibility) = (self.knowledge_type.as_str(), self.visibility.as_str());
        rule(TYPES.contains(&kind), format!("`knowledge_type` must be one of {}", TYPES.join(", ")))?;
        rule(VISIBILITIES.contains(&visibility), format!("`visibility` must be one of {}", VISIBILITIES.join(", ")))?;
        if let Some(score) = self.confidence_score {
            rule((0.0..=1.0).contains(&score), format!("`confidence_score` must be from 0 to 1, not {score}"))?;
        }
        if let Some(artifacts) = &self.artifacts {
            rule(
                serde_json::to_vec(artifacts).is_ok_and(|json| json.len() <= MAX_ARTIFACTS_BYTES),
                format!("`artifacts` is over {MAX_ARTIFACTS_BYTES} bytes as JSON; save it in a file and give the path"),
            )?;
            rule(
                artifacts.values().all(|value| depth(value) < MAX_ARTIFACTS_DEPTH),
                format!("`artifacts` is nested more than {MAX_ARTIFACTS_DEPTH} deep; flatten it"),
            )?;
        }
        Ok(())
    }

    /// Those of its tags that `other` has too, in any letter case.
    pub fn shared_tags(&self, other: &Self) -> Vec<String> {
        let theirs: Vec<String> = other.tags.iter().map(|tag| tag.to_lowercase()).collect();
        self.tags.iter().filter(|tag| theirs.contains(&tag.to_lowercase())).cloned().collect()
    }
}

/// Refuses a text that is blank or too long.
pub fn check_length(what: &str, text: &str, max_chars: usize) -> Result<()> {
    match if text.trim().is_empty() { 0 } else { text.chars().count() } {
        chars if (1..=max_chars).contains(&chars) => Ok(()),
        chars => Err(Error::invalid(format!("{what} must have 1 to {max_chars} characters, not {chars}"))),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
