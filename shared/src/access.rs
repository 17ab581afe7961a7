//! Who may see what: the one rule for notes and documents. The labels made here are stored data.

use serde::{Deserialize, Serialize};

use crate::hash::hex_digest;
use crate::store::Filter;
use crate::{Error, Result, Settings};

/// The name of a caller who gives none.
pub const DEFAULT_AGENT: &str = "agent";
pub const VISIBILITIES: [&str; 3] = ["public", "team", "private"];
const SYSTEM: &str = "system";
const MAX_AGENT_CHARS: usize = 200;

/// On the heads and chunks of documents that are not public. Those that are have no such label, as in format 1.
pub(crate) const RESTRICTED: &str = "restricted";

/// The agent that a call acts as.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Viewer {
    pub agent: String,
    pub team: Option<String>,
    /// Whoever runs the store, and could open its files anyway.
    sees_all: bool,
    /// The names of roots that it does not see, whatever their visibility: other checkouts of its project.
    pub unseen_roots: Vec<String>,
}

/// Who owns something, and who else sees it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// One of [`VISIBILITIES`].
    pub visibility: String,
    pub agent: String,
    pub team: Option<String>,
}

impl Viewer {
    /// The caller whom a flag or a token has `bound`, or else the one that it has `named` itself.
    pub fn new(bound: Option<&str>, team: Option<&str>, named: Option<&str>) -> Result<Self> {
        let named = named.map(str::trim).filter(|name| !name.is_empty());
        if named.is_some_and(|name| name.chars().count() > MAX_AGENT_CHARS) {
            return Err(Error::invalid(format!(
                "`requesting_agent` has more than {MAX_AGENT_CHARS} characters; shorten it"
            )));
        }
        let agent = match (bound, named) {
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
        Ok(Self { agent: agent.into(), team: team.map(Into::into), sees_all: false, unseen_roots: Vec::new() })
    }

    /// The caller that `--agent` and `--team` name.
    pub fn of(settings: &Settings) -> Self {
        let agent = settings.agent.as_deref().unwrap_or(DEFAULT_AGENT).into();
        Self { agent, team: settings.team.clone(), sees_all: false, unseen_roots: Vec::new() }
    }

    /// For a command of the operator's, which sees everything unless it is given `--agent`.
    pub fn operator(settings: &Settings) -> Self {
        Self { sees_all: settings.agent.is_none(), ..Self::of(settings) }
    }

    /// One who sees only what is public. No agent or team has an empty name.
    pub fn stranger() -> Self {
        Self { agent: String::new(), team: Some(String::new()), sees_all: false, unseen_roots: Vec::new() }
    }

    pub fn is_system(&self) -> bool {
        self.agent == SYSTEM
    }

    pub fn sees_all(&self) -> bool {
        self.sees_all
    }

    /// What this caller makes with such a visibility.
    pub fn owning(&self, visibility: &str) -> Access {
        Access { visibility: visibility.into(), agent: self.agent.clone(), team: self.team.clone() }
    }

    /// The labels of which a `sort` of thing, such as a note, needs one for this caller to see it.
    pub fn audiences(&self, sort: &str) -> [String; 3] {
        [for_everyone(sort), for_team(sort, self.team.as_deref()), for_agent(sort, &self.agent)]
    }

    /// Whether it sees a document or a root. One without an owner is public.
    pub fn sees(&self, access: Option<&Access>) -> bool {
        let own = || self.audiences("");
        self.sees_all || access.is_none_or(|access| access.audiences("").iter().any(|label| own().contains(label)))
    }

    /// `filter`, narrowed to the restricted documents or chunks that this caller sees.
    pub fn among_restricted(&self, mut filter: Filter) -> Filter {
        let group = if self.sees_all { vec![RESTRICTED.into()] } else { self.audiences("document").into() };
        // First, since it is the rarest unless the filter names a single thing.
        filter.all_of.insert(0, group);
        filter
    }
}

impl Access {
    pub fn is_public(&self) -> bool {
        self.visibility == "public"
    }

    pub fn owner(&self) -> Viewer {
        Viewer { agent: self.agent.clone(), team: self.team.clone(), sees_all: false, unseen_roots: Vec::new() }
    }

    /// The labels by which [`Viewer::audiences`] finds it.
    pub fn audiences(&self, sort: &str) -> Vec<String> {
        match self.visibility.as_str() {
            "public" => vec![for_everyone(sort)],
            "team" => vec![for_team(sort, self.team.as_deref()), for_agent(sort, &self.agent)],
            _ => vec![for_agent(sort, &self.agent)],
        }
    }

    /// The labels of a document's head and chunks.
    pub(crate) fn document_labels(&self) -> Vec<String> {
        if self.is_public() { Vec::new() } else { [vec![RESTRICTED.into()], self.audiences("document")].concat() }
    }
}

fn for_everyone(sort: &str) -> String {
    format!("{sort}-for-everyone")
}

fn for_team(sort: &str, team: Option<&str>) -> String {
    format!("{sort}-for-team={}", team.map(|team| hex_digest(&[team])).unwrap_or_default())
}

fn for_agent(sort: &str, agent: &str) -> String {
    format!("{sort}-for-agent={}", hex_digest(&[agent]))
}
