//! Who is asking, and the one filter that says what they may see. The labels made here are stored data.

use pincite_shared::catalog::field_label;
use pincite_shared::hash::hex_digest;
use pincite_shared::store::Filter;
use pincite_shared::{Error, Result};
use pincite_tool::Call;

use crate::note::{Note, check_length};

const DEFAULT_AGENT: &str = "agent";
const SYSTEM: &str = "system";
const MAX_AGENT_CHARS: usize = 200;

const FOR_EVERYONE: &str = "note-for-everyone";

/// The agent that a call acts as.
pub(crate) struct Viewer {
    pub agent: String,
    pub team: Option<String>,
}

impl Viewer {
    pub fn of(call: &Call) -> Result<Self> {
        let named = call.args.text("requesting_agent")?;
        let named = named.as_deref().map(str::trim).filter(|name| !name.is_empty());
        named.map_or(Ok(()), |name| check_length("`requesting_agent`", name, MAX_AGENT_CHARS))?;
        let agent = match (call.caller.agent.as_deref(), named) {
            (Some(bound), Some(named)) if bound != named => {
                return Err(Error::forbidden(format!(
                    "you are bound to the agent `{bound}`, and cannot act as `{named}`; leave `requesting_agent` out"
                )));
            }
            (Some(bound), _) => bound,
            (None, Some(named)) if named.eq_ignore_ascii_case(SYSTEM) => {
                return Err(Error::forbidden(
                    "`requesting_agent` cannot be `system`; only --agent or a token makes a caller `system`",
                ));
            }
            (None, named) => named.unwrap_or(DEFAULT_AGENT),
        };
        Ok(Self { agent: agent.into(), team: call.caller.team.clone() })
    }

    pub fn is_system(&self) -> bool {
        self.agent == SYSTEM
    }

    /// `filter`, for records and passages alike, narrowed to the notes that this agent may see.
    pub fn restrict(&self, filter: Filter) -> Filter {
        filter.and_any([FOR_EVERYONE.into(), for_team(self.team.as_deref()), for_agent(&self.agent)])
    }
}

/// The labels that a note's record and its passages share. An archived note has none, so no viewer's filter finds it.
pub(crate) fn labels(note: &Note) -> Vec<String> {
    if note.archived {
        return Vec::new();
    }
    let mut labels = match note.visibility.as_str() {
        "public" => vec![FOR_EVERYONE.into()],
        "team" => vec![for_team(note.team.as_deref()), for_agent(&note.author_agent_name)],
        _ => vec![for_agent(&note.author_agent_name)],
    };
    labels.extend([task_label(&note.task_code), type_label(&note.knowledge_type)]);
    labels.extend([author_label(&note.author_agent_name), visibility_label(&note.visibility)]);
    labels.extend(note.tags.iter().map(|tag| tag_label(tag)));
    labels
}

fn for_team(team: Option<&str>) -> String {
    format!("note-for-team={}", team.map(|team| hex_digest(&[team])).unwrap_or_default())
}

fn for_agent(agent: &str) -> String {
    format!("note-for-agent={}", hex_digest(&[agent]))
}

pub(crate) fn task_label(task_code: &str) -> String {
    field_label("note-task", task_code)
}

pub(crate) fn type_label(knowledge_type: &str) -> String {
    field_label("note-type", knowledge_type)
}

pub(crate) fn author_label(agent: &str) -> String {
    field_label("note-author", agent)
}

pub(crate) fn visibility_label(visibility: &str) -> String {
    field_label("note-visibility", visibility)
}

pub(crate) fn tag_label(tag: &str) -> String {
    field_label("note-tag", tag)
}
