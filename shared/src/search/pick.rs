//! Turns the candidates that pass the threshold into hits, within the request's limits.

use std::collections::{HashMap, HashSet};

use super::copies::{Folded, Folder};
use super::passing::Passing;
use super::request::SearchRequest;
use crate::Result;

/// What one hit is made of.
pub(super) struct Pick {
    /// Chunks that follow each other in one section, the best first.
    pub parts: Vec<Passing>,
    /// The sources of those that have the same text, and of those that have nearly the same.
    pub copies: Vec<String>,
    pub near_copies: Vec<String>,
}

/// What the limits let through.
pub(super) struct Picked {
    pub hits: Vec<Pick>,
    /// Whether any candidate was folded, joined, or turned away by the limit on passages from one document.
    pub is_crowded: bool,
}

impl Pick {
    pub fn best(&self) -> &Passing {
        &self.parts[0]
    }

    fn touches(&self, other: &Self) -> bool {
        let follows = |before: &Passing, after: &Passing| {
            let (before, after) = (before.chunk(), after.chunk());
            after.gap.as_ref().is_some_and(|gap| before.bytes.end + gap.len() == after.bytes.start)
        };
        self.best().head().source == other.best().head().source
            && self.parts.iter().any(|own| other.parts.iter().any(|it| follows(own, it) || follows(it, own)))
    }

    /// A file is a copy of the joined hit only if it is a copy of both parts.
    fn join(&mut self, other: Self) {
        let (whole, partly): (Vec<_>, Vec<_>) = self.copies.drain(..).partition(|it| other.copies.contains(it));
        for source in partly.into_iter().chain(other.copies).chain(other.near_copies) {
            if !whole.contains(&source) && !self.near_copies.contains(&source) {
                self.near_copies.push(source);
            }
        }
        self.copies = whole;
        self.parts.extend(other.parts);
    }
}

/// The hits come with their content.
pub(super) fn pick(request: &SearchRequest, mut passing: Vec<Passing>, folder: &Folder) -> Result<Picked> {
    let alone = |part| Pick { parts: vec![part], copies: Vec::new(), near_copies: Vec::new() };
    if request.every_candidate {
        passing.iter_mut().try_for_each(|passage| passage.read(folder.catalog))?;
        return Ok(Picked { hits: passing.into_iter().map(alone).collect(), is_crowded: false });
    }
    let (mut hits, mut per_source, mut symbols) = (Vec::<Pick>::new(), HashMap::<String, usize>::new(), HashSet::new());
    let all = passing.len();
    while hits.len() < request.match_count && !passing.is_empty() {
        let Folded { shown, copies, near_copies } = folder.take_first(&mut passing)?;
        let source = &shown.head().source;
        let taken = per_source.entry(source.clone()).or_default();
        let symbol = shown.chunk().symbol.as_ref().map(|it| (source.clone(), it.name.clone(), it.first_line));
        if *taken >= request.max_per_source || symbol.is_some_and(|symbol| !symbols.insert(symbol)) {
            continue;
        }
        *taken += 1;
        hits.push(Pick { copies, near_copies, ..alone(shown) });
        // The new one may stand between two hits, and so join them too.
        let mut latest = hits.len() - 1;
        while let Some(other) = hits[..latest].iter().rposition(|hit| hit.touches(&hits[latest])) {
            let later = hits.remove(latest);
            hits[other].join(later);
            latest = other;
        }
    }
    Ok(Picked { is_crowded: all - passing.len() > hits.len(), hits })
}
