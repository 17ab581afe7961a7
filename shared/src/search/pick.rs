//! Turns the candidates that pass the threshold into one list, within the request's limits.

use std::collections::{HashMap, HashSet};

use super::request::{Explanation, SearchRequest};
use crate::Result;
use crate::catalog::{ChunkId, Head, StoredChunk};
use crate::store::Catalog;

const MAX_COPIES: usize = 10;

/// A candidate that passes the threshold.
pub(super) struct Passing {
    pub stored: StoredChunk<Head>,
    /// Which of the phrasings it is most similar to. The query is the first.
    pub phrasing: usize,
    pub similarity: f32,
    pub evidence: Explanation,
}

impl Passing {
    pub fn head(&self) -> &Head {
        &self.stored.parent
    }
}

/// What the limits let through.
pub(super) struct Picked {
    pub hits: Vec<Passing>,
    /// The sources of chunks that say what a hit says, each with that hit's position.
    pub copies: Vec<(usize, String)>,
    /// Whether any was turned away as a copy, or by the limit on hits from one document.
    pub is_crowded: bool,
}

/// One list from each phrasing's own. Every phrasing's first comes early, so that each sub-question gets a hit, and
/// a passage that several of them find comes earlier still.
pub(super) fn merged(mut lists: Vec<Vec<Passing>>) -> Vec<Passing> {
    if lists.len() == 1 {
        return lists.remove(0);
    }
    let mut by_id = HashMap::<ChunkId, (f32, Passing)>::new();
    for (rank, candidate) in lists.into_iter().flat_map(|list| list.into_iter().enumerate()) {
        let share = candidate.similarity / (rank + 1) as f32;
        match by_id.get_mut(&candidate.stored.id) {
            Some((score, best)) if candidate.similarity > best.similarity => {
                (*score, *best) = (*score + share, candidate);
            }
            Some((score, _)) => *score += share,
            None => drop(by_id.insert(candidate.stored.id, (share, candidate))),
        }
    }
    let scored = |(score, mut candidate): (f32, Passing)| {
        candidate.evidence.score = score;
        candidate
    };
    let mut all: Vec<Passing> = by_id.into_values().map(scored).collect();
    all.sort_by(|a, b| b.evidence.score.total_cmp(&a.evidence.score).then(b.stored.order.cmp(&a.stored.order)));
    all
}

/// The hits come with their content.
pub(super) fn pick(catalog: Catalog, request: &SearchRequest, passing: Vec<Passing>) -> Result<Picked> {
    let mut picked = Picked { hits: Vec::new(), copies: Vec::new(), is_crowded: false };
    let (mut per_source, mut symbols) = (HashMap::<String, usize>::new(), HashSet::new());
    for mut candidate in passing {
        let is_as_long = |hit: &Passing| hit.stored.chunk.content.len() == candidate.stored.chunk.bytes.len();
        // Only a hit needs its content, or what may be a copy of one.
        if picked.hits.len() < request.match_count || picked.hits.iter().any(is_as_long) {
            catalog.read_content(&mut candidate.stored)?;
        }
        let source = &candidate.head().source;
        if let Some(original) = picked.hits.iter().position(|hit| is_copy(&hit.stored, &candidate.stored)) {
            let named: Vec<&String> =
                picked.copies.iter().filter(|(of, _)| *of == original).map(|(_, it)| it).collect();
            if named.len() < MAX_COPIES && !named.contains(&source) {
                picked.copies.push((original, source.clone()));
            }
            picked.is_crowded = true;
            continue;
        }
        if picked.hits.len() >= request.match_count {
            continue;
        }
        let taken = per_source.entry(source.clone()).or_default();
        let symbol = candidate.stored.chunk.symbol.as_ref().map(|it| (source.clone(), it.name.clone(), it.first_line));
        if *taken >= request.max_per_source || symbol.is_some_and(|symbol| !symbols.insert(symbol)) {
            picked.is_crowded = true;
            continue;
        }
        *taken += 1;
        picked.hits.push(candidate);
    }
    Ok(picked)
}

/// Whether two files have the same passage under the same headings, tags, metadata and date. Their categories may
/// differ, since that is often only a folder. Like rows of one table are no copies, nor are like definitions, each of
/// which a program may run.
fn is_copy(left: &StoredChunk<Head>, right: &StoredChunk<Head>) -> bool {
    /// Its title, without the file's name that stands in for a missing one.
    fn headings(StoredChunk { chunk, parent, .. }: &StoredChunk<Head>) -> &str {
        let name = parent.file.rsplit('/').next().unwrap_or_default();
        chunk.title.strip_prefix(name.rsplit_once('.').map_or(name, |(stem, _)| stem)).unwrap_or(&chunk.title)
    }
    let (ours, theirs) = (&left.parent.fields, &right.parent.fields);
    left.chunk.symbol.is_none()
        && left.chunk.content == right.chunk.content
        && left.chunk.context == right.chunk.context
        && left.parent.file != right.parent.file
        && (left.chunk.title == right.chunk.title || headings(left) == headings(right))
        && (&ours.tags, &ours.metadata, ours.date()) == (&theirs.tags, &theirs.metadata, theirs.date())
}
