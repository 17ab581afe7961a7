//! `load_memory_tier`: lists the memories, or reads some of them page by page.

use std::sync::Arc;

use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use crate::budget::{self, Budget, json_len, tokens};
use crate::sources::fold;
use crate::sources::memories::{Memories, Memory};
use crate::unknown_name;
use crate::view::View;

pub(super) fn load(
    view: &View,
    tier: Option<&str>,
    file: Option<&str>,
    offset: usize,
    budget: Budget,
) -> Result<Value> {
    for name in [tier, file].into_iter().flatten() {
        view.files.resolve(name)?;
    }
    let mut memories = Memories::load(view);
    if let Some(wanted) = tier {
        let Some((_, members)) = memories.tiers().find(|(name, _)| fold(name) == fold(wanted)) else {
            return Err(unknown_name("tier", wanted, memories.tiers().map(|(name, _)| name)));
        };
        memories = Memories(members.to_vec());
    }
    match file {
        Some(wanted) => match memories.named(&view.files.resolve(wanted)?).as_slice() {
            [] => Err(unknown_name("memory", wanted, memories.0.iter().map(|memory| memory.name.as_str()))),
            named => read(view, named, offset, budget),
        },
        None if tier.is_some() => read(view, &memories.0, offset, budget),
        None => Ok(list(view, &memories, budget)),
    }
}

/// Every tier with its size, and the names of as many memories as fit.
fn list(view: &View, memories: &Memories, budget: Budget) -> Value {
    let mut answer = json!({"tiers": [], "memory_count": memories.0.len(), "total_tokens": tokens(memories.bytes())});
    answer["warnings"] = budget::fit_list(view.warnings(), budget.bytes() / 4);
    answer["truncated"] = false.into();
    let mut room = budget.bytes().saturating_sub(json_len(&answer));
    let mut is_whole = true;
    let mut fits = |value: &Value| {
        let left = room.checked_sub(json_len(value) + 1).filter(|_| is_whole);
        (room, is_whole) = (left.unwrap_or(0), left.is_some());
        is_whole
    };
    let tiers = memories.tiers().map(|(name, members)| {
        let bytes = members.iter().map(|memory| memory.text().len()).sum();
        json!({"tier": name, "memory_count": members.len(), "tokens": tokens(bytes), "memories": []})
    });
    let mut tiers: Vec<_> = tiers.take_while(&mut fits).collect();
    for (tier, (_, members)) in tiers.iter_mut().zip(memories.tiers()) {
        let entries = members.iter().map(
            |memory| json!({"name": memory.name, "bytes": memory.text().len(), "tokens": tokens(memory.text().len())}),
        );
        tier["memories"] = entries.take_while(&mut fits).collect();
    }
    answer["tiers"] = tiers.into();
    answer["truncated"] = (!is_whole).into();
    answer
}

/// `offset` counts bytes through the memories as if they were one text, so one number pages through a whole tier.
fn read(view: &View, memories: &[Arc<Memory>], offset: usize, budget: Budget) -> Result<Value> {
    let total: usize = memories.iter().map(|memory| memory.text().len()).sum();
    if offset > total {
        return Err(Error::invalid(format!("`offset` is past the end, which is at {total}")));
    }
    let mut answer = json!({"memories": [], "next_offset": total.max(9999), "tokens_used": budget::MAX_TOKENS});
    answer["warnings"] = budget::fit_list(view.warnings(), budget.bytes() / 8);
    let mut room = budget.bytes().saturating_sub(json_len(&answer));
    let (mut entries, mut next_offset, mut start) = (Vec::new(), None, 0);
    for memory in memories {
        let (text, skipped) = (memory.text(), offset.saturating_sub(start));
        if skipped == 0 && start >= offset || skipped < text.len() {
            let from = text.floor_char_boundary(skipped);
            let mut entry = json!({"name": memory.name, "content": "", "truncated": false});
            let part = room.checked_sub(json_len(&entry) + 1).map(|left| budget::start_of(&text[from..], left));
            let Some(part) = part.filter(|part| !part.is_empty() || text.is_empty()) else {
                next_offset = Some(start + from);
                break;
            };
            entry["content"] = part.into();
            entry["truncated"] = (part.len() < text.len()).into();
            room -= json_len(&entry) + 1;
            entries.push(entry);
            if from + part.len() < text.len() {
                next_offset = Some(start + from + part.len());
                break;
            }
        }
        start += text.len();
    }
    if entries.is_empty() && next_offset.is_some() {
        return Err(Error::invalid("not even the memory's name fits that `token_budget`; raise it"));
    }
    answer["memories"] = entries.into();
    answer["next_offset"] = json!(next_offset);
    budget::settle(&mut answer, None);
    Ok(answer)
}
