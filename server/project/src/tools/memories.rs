//! `load_memory_tier`: lists the memories, or reads some of them page by page.

use std::sync::Arc;

use pincite_shared::{Error, Result};
use pincite_tool::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::read::{Offset, Size};
use crate::budget::{self, Budget, json_len, tokens};
use crate::names::{fold, unknown_name};
use crate::sources::memories::{Memories, Memory};
use crate::view::View;

/// A list of the tiers, or with `tier` or `file` a page of text.
#[derive(Serialize, JsonSchema)]
pub(super) struct MemoryTiers {
    #[serde(flatten)]
    listing: Option<Listing>,
    #[serde(flatten)]
    page: Option<Page>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Listing {
    tiers: Vec<Tier>,
    memory_count: usize,
    total_tokens: usize,
    /// Not every name fits the budget.
    truncated: bool,
    /// The `offset` to read on from, or null at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Tier {
    #[serde(rename = "tier")]
    name: String,
    memory_count: usize,
    tokens: usize,
    memories: Vec<MemorySize>,
}

#[derive(Serialize, JsonSchema)]
struct MemorySize {
    name: String,
    bytes: usize,
    tokens: usize,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    memories: Vec<MemoryText>,
    /// The `offset` to read on from, or null at the end.
    next_offset: Option<usize>,
    tokens_used: usize,
}

#[derive(Serialize, JsonSchema)]
struct MemoryText {
    name: String,
    content: String,
    truncated: bool,
}

/// Read a tier of the project's memories, or one. With no arguments, list them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Load {
    /// A folder of memories, such as CRITICAL.
    tier: Option<Name>,
    /// A memory's name, or how it starts, such as CRITICAL/001.
    #[schemars(extend("aliases" = ["memory"]))]
    file: Option<Name>,
    #[serde(flatten)]
    size: Size,
    offset: Offset,
}

pub(super) fn load(view: &View, args: &Load) -> Result<MemoryTiers> {
    let (tier, file, offset, budget) = (args.tier.as_deref(), args.file.as_deref(), args.offset.0, args.size.budget()?);
    for name in [tier, file].into_iter().flatten() {
        view.folder.resolve(name)?;
    }
    let mut memories = Memories::load(view);
    if let Some(wanted) = tier {
        let Some((_, members)) = memories.tiers().find(|(name, _)| fold(name) == fold(wanted)) else {
            return Err(unknown_name("tier", wanted, memories.tiers().map(|(name, _)| name)));
        };
        memories = Memories(members.to_vec());
    }
    match file {
        Some(wanted) => match named(view, &memories, wanted)?.as_slice() {
            [] => Err(unknown_name("memory", wanted, memories.0.iter().map(|memory| memory.name.as_str()))),
            named => read(view, named, offset, budget),
        },
        None if tier.is_some() => read(view, &memories.0, offset, budget),
        None => Ok(list(view, &memories, offset, budget)),
    }
}

/// By the name as it is given, or else by the file that it leads to.
fn named(view: &View, memories: &Memories, wanted: &str) -> Result<Vec<Arc<Memory>>> {
    let found = memories.named(wanted);
    Ok(if found.is_empty() { memories.named(&view.folder.resolve(wanted)?) } else { found })
}

/// The tiers with their sizes, and as many names as fit. `offset` counts the names.
fn list(view: &View, memories: &Memories, offset: usize, budget: Budget) -> MemoryTiers {
    let (warnings, memory_count) = (budget::fit_list(view.warnings(), budget.bytes() / 4), memories.0.len());
    let reply = |tiers, truncated, next_offset| {
        let listing = Listing { tiers, memory_count, total_tokens: tokens(memories.bytes()), truncated, next_offset };
        MemoryTiers { listing: Some(listing), page: None, warnings: warnings.clone() }
    };
    let tiers = memories.tiers().map(|(name, members)| {
        let bytes = members.iter().map(|memory| memory.text().len()).sum();
        Tier { name: name.to_owned(), memory_count: members.len(), tokens: tokens(bytes), memories: Vec::new() }
    });
    let mut tiers: Vec<_> = tiers.collect();
    let mut room = budget.bytes().saturating_sub(json_len(&reply(Vec::new(), false, Some(memory_count))));
    // Every page has every tier, unless they would crowd out the names.
    let has_every_tier = json_len(&tiers) <= room / 2;
    room -= if has_every_tier { json_len(&tiers) } else { 0 };
    let members =
        memories.tiers().enumerate().flat_map(|(tier, (_, members))| members.iter().map(move |one| (tier, one)));
    let mut next = offset;
    for (tier, memory) in members.skip(offset) {
        let (tier, bytes) = (&mut tiers[tier], memory.text().len());
        let size = MemorySize { name: memory.name.clone(), bytes, tokens: tokens(bytes) };
        let heading = if has_every_tier || !tier.memories.is_empty() { 0 } else { json_len(tier) + 1 };
        let Some(left) = room.checked_sub(heading + json_len(&size) + 1) else { break };
        tier.memories.push(size);
        (room, next) = (left, next + 1);
    }
    tiers.retain(|tier| has_every_tier || !tier.memories.is_empty());
    let is_cut = next < memory_count;
    reply(tiers, is_cut, (is_cut && next > offset).then_some(next))
}

/// `offset` counts bytes through the memories as if they were one text, so one number pages through a whole tier.
fn read(view: &View, memories: &[Arc<Memory>], offset: usize, budget: Budget) -> Result<MemoryTiers> {
    let total: usize = memories.iter().map(|memory| memory.text().len()).sum();
    if offset > total {
        return Err(Error::invalid(format!("`offset` is past the end, which is at {total}")));
    }
    let warnings = budget::fit_list(view.warnings(), budget.bytes() / 8);
    let reply = |page| MemoryTiers { listing: None, page: Some(page), warnings: warnings.clone() };
    // The widest that these figures can be, until they are known.
    let empty = Page { memories: Vec::new(), next_offset: Some(total.max(9999)), tokens_used: budget::MAX_TOKENS };
    let (page_bytes, reply_bytes) = (json_len(&empty), json_len(&reply(empty)));
    let mut room = budget.bytes().saturating_sub(reply_bytes);
    let (mut entries, mut next_offset, mut start) = (Vec::new(), None, 0);
    for memory in memories {
        let (text, skipped) = (memory.text(), offset.saturating_sub(start));
        if skipped == 0 && start >= offset || skipped < text.len() {
            let from = text.floor_char_boundary(skipped);
            let mut entry = MemoryText { name: memory.name.clone(), content: String::new(), truncated: false };
            let part = room.checked_sub(json_len(&entry) + 1).map(|left| budget::start_of(&text[from..], left));
            let Some(part) = part.filter(|part| !part.is_empty() || text.is_empty()) else {
                next_offset = Some(start + from);
                break;
            };
            entry.content.push_str(part);
            entry.truncated = part.len() < text.len();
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
    let mut page = Page { memories: entries, next_offset, tokens_used: budget::MAX_TOKENS };
    budget::settle(&mut page, reply_bytes - page_bytes, |page, used| page.tokens_used = used);
    Ok(reply(page))
}
