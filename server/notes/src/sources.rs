//! What a note rests on, and where the store has that text now.
//!
//! A citation keeps a fingerprint of the cited lines, not their numbers, so that text may move: within its document, or
//! to another.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use pincite_shared::catalog::{Citation, Former, Head, Stamp, StoredChunk, composed, twin_source};
use pincite_shared::document::Body;
use pincite_shared::shelf::{MIN_FOLLOWED_BYTES, Shelf, sample_of};
use pincite_shared::{Error, Result};

use crate::fingerprint::{BASE, Lines, ordered, unordered};
use crate::follow::{CitedText, Document, Follower, Whereabouts};

const MAX_SOURCES: usize = 20;

/// Whether a citation was made of the document that is stored under `source`.
pub(crate) fn is_of(citation: &Citation, source: &str) -> bool {
    source == citation.source || twin_source(source).is_some_and(|twin| twin == citation.source)
}

/// Where a citation is among the lines of the document `source`, if it is there.
fn place_among(citation: &Citation, source: &str, lines: &Lines) -> Option<Whereabouts> {
    let wanted = u64::from_str_radix(&citation.fingerprint, 16).ok()?;
    let at = |lines| Whereabouts::At {
        source: source.into(),
        lines,
        bytes: None,
        has_moved: !is_of(citation, source) || lines != citation.lines,
    };
    let Some(cited) = citation.lines else {
        return (lines.hashes.len() == citation.length && unordered(&lines.hashes) == wanted).then(|| at(None));
    };
    let (first, rest) = lines.hashes.split_at_checked(citation.length).filter(|_| citation.length > 0)?;
    let shift = BASE.wrapping_pow(citation.length as u32);
    let later = lines.hashes.iter().zip(rest).scan(ordered(first), |window, (leaving, entering)| {
        *window = window.wrapping_mul(BASE).wrapping_add(*entering).wrapping_sub(leaving.wrapping_mul(shift));
        Some(*window)
    });
    let windows = [ordered(first)].into_iter().chain(later).enumerate();
    let strangers = |found: &Range<usize>| {
        let pairs = citation.neighbours.into_iter().flatten().zip(lines.neighbours(found));
        pairs.filter(|(then, now)| then != now).count()
    };
    let found = windows
        .filter_map(|(start, window)| (window == wanted).then_some(start..start + citation.length))
        .min_by_key(|found| (strangers(found), lines.numbers[found.start].abs_diff(cited.0)))?;
    // Blank lines at the ends of a citation are no move.
    let is_as_cited = lines.within(cited) == found && cited.1 <= lines.total;
    Some(at(Some(if is_as_cited { cited } else { (lines.numbers[found.start], lines.numbers[found.end - 1]) })))
}

impl CitedText for Citation {
    fn lines(&self) -> Option<(usize, usize)> {
        self.lines
    }

    fn is_short(&self) -> bool {
        self.sample.is_empty()
    }

    fn sample(&self) -> String {
        if self.is_short() { &self.landmark } else { &self.sample }.clone()
    }

    fn sift(&self, chunks: &mut Vec<StoredChunk<Head>>) {
        chunks.retain(|chunk| chunk.parent.source != self.source && !self.copies.contains(&chunk.parent.source));
        chunks.sort_by(|a, b| a.parent.source.cmp(&b.parent.source));
    }

    /// In another document, a few words also need the lines that were around them.
    fn place_in(&self, document: &Document, is_own: bool) -> Option<Whereabouts> {
        let all = document.lines();
        let place = place_among(self, &document.head.source, all)?;
        let Whereabouts::At { lines, .. } = place else { return None };
        let has_same_neighbours = lines.is_some_and(|at| self.neighbours == Some(all.neighbours(&all.within(at))));
        (is_own || !self.is_short() || has_same_neighbours).then_some(place)
    }

    fn is_reread(&self, visible: Shelf, source: &str) -> Result<bool> {
        let formers: Vec<Former> = visible.catalog.in_groups([Former::at(source)])?;
        Ok(formers.iter().any(|former| {
            former.digest == self.document || place_among(self, source, &Lines::of(&former.text)).is_some()
        }))
    }
}

/// Makes and follows the citations of one call.
pub(crate) struct Library<'a> {
    shelf: Shelf<'a>,
    follower: Follower<'a>,
    digests: HashMap<String, String>,
    verdicts: HashMap<Citation, Whereabouts>,
}

impl<'a> Library<'a> {
    pub fn new(shelf: Shelf<'a>, stamp: Option<&'a Stamp>) -> Self {
        Self { shelf, follower: Follower::new(shelf, stamp), digests: HashMap::new(), verdicts: HashMap::new() }
    }

    /// Citations of the present text of each `source` or `source:start-end`.
    pub fn cite(&mut self, references: &[String]) -> Result<Vec<Citation>> {
        if references.len() > MAX_SOURCES {
            return Err(Error::invalid(format!(
                "`sources` has {} items; give at most {MAX_SOURCES}",
                references.len()
            )));
        }
        let mut citations = Vec::new();
        for reference in references {
            let citation = self.cite_one(reference)?;
            if !citations.contains(&citation) {
                citations.push(citation);
            }
        }
        Ok(citations)
    }

    fn cite_one(&mut self, reference: &str) -> Result<Citation> {
        let shown: String = reference.chars().take(300).collect();
        // A source's own name may end in what looks like lines.
        let found = match (self.shelf.resolve(reference, None)?, split_lines(reference)) {
            (None, Some((source, lines))) => self.shelf.resolve(source, None)?.map(|found| (found, Some(lines))),
            (whole, _) => whole.map(|found| (found, None)),
        };
        let ((head, body), lines) = found.ok_or_else(|| {
            Error::not_found(format!(
                "`sources` has `{shown}`, which is no ingested document; give a search hit's `source`, alone or as \
                 `source:start-end`"
            ))
        })?;
        let total = body.text.lines().count();
        let cited: Vec<&str> = match lines {
            None => body.text.lines().collect(),
            Some((first, last)) if 1 <= first && first <= last && last <= total => {
                body.text.lines().take(last).skip(first - 1).collect()
            }
            Some(_) => {
                return Err(Error::invalid(format!("`sources` has `{shown}`, but that document has lines 1-{total}")));
            }
        };
        let all = Lines::of(&body.text);
        let filled = all.within(lines.unwrap_or((1, total)));
        let hashes = &all.hashes[filled.clone()];
        if hashes.is_empty() {
            return Err(Error::invalid(format!("`sources` has `{shown}`, where there are only blank lines")));
        }
        let is_short =
            lines.is_some() && cited.iter().map(|line| line.trim().len()).sum::<usize>() < MIN_FOLLOWED_BYTES;
        let mut citation = Citation {
            source: head.source,
            lines,
            document: head.digest,
            length: hashes.len(),
            fingerprint: format!("{:016x}", if lines.is_some() { ordered(hashes) } else { unordered(hashes) }),
            sample: if is_short { String::new() } else { sample(&body, lines) },
            landmark: if is_short { sample(&body, None) } else { String::new() },
            neighbours: lines.map(|_| all.neighbours(&filled)),
            copies: Vec::new(),
            access: head.access.filter(|access| !access.is_public()),
        };
        citation.copies =
            self.follower.elsewhere(&citation, usize::MAX)?.into_iter().map(|(source, _)| source).collect();
        Ok(citation)
    }

    /// Reads the heads of the cited documents in one request, so that unchanged ones cost no more.
    pub fn look_up<'c>(&mut self, citations: impl Iterator<Item = &'c Citation>) -> Result<()> {
        let sources: BTreeSet<&str> = citations.map(|citation| citation.source.as_str()).collect();
        self.digests
            .extend(self.shelf.heads_of(sources.into_iter())?.into_iter().map(|head| (head.source, head.digest)));
        Ok(())
    }

    /// Where the cited text is now.
    pub fn find(&mut self, citation: &Citation) -> Result<Whereabouts> {
        let Citation { source, lines, .. } = citation;
        if self.digests.get(source) == Some(&citation.document) {
            return Ok(Whereabouts::At { source: source.clone(), lines: *lines, bytes: None, has_moved: false });
        }
        if !self.verdicts.contains_key(citation) {
            let verdict = self.search(citation)?;
            self.verdicts.insert(citation.clone(), verdict);
        }
        Ok(self.verdicts[citation].clone())
    }

    /// Its place, if it bears on the document `source`: it was cited there, or has moved there. Text that has left
    /// `source` counts as gone.
    pub fn find_in(&mut self, citation: &Citation, source: &str) -> Result<Option<Whereabouts>> {
        let is_meant = |other: &str| composed(other) == composed(source);
        let was_there = is_meant(&self.shelf.in_own_checkout(&citation.source)?) || is_of(citation, source);
        let is_unchanged = self.digests.get(&citation.source) == Some(&citation.document);
        // This spares a search of the collection for each citation of some other document.
        if !was_there
            && (is_unchanged
                || self.follower.read(source)?.is_none_or(|it| place_among(citation, source, it.lines()).is_none()))
        {
            return Ok(None);
        }
        let place = self.find(citation)?;
        let is_there = matches!(&place, Whereabouts::At { source, .. } if is_meant(source));
        Ok(if is_there { Some(place) } else { was_there.then_some(Whereabouts::Gone { lines: citation.lines }) })
    }

    /// Where the cited text is now, with the document that has it, or else the one that had it. `None` if there is neither.
    pub fn follow(mut self, citation: &Citation) -> Result<Option<((Head, Body), Whereabouts)>> {
        let place = self.search(citation)?;
        let document = match place {
            Whereabouts::At { .. } => self.follower.into_document(&place, None)?,
            _ => self.shelf.resolve(&self.shelf.in_own_checkout(&citation.source)?, None)?,
        };
        Ok(document.map(|document| (document, place)))
    }

    fn search(&mut self, citation: &Citation) -> Result<Whereabouts> {
        let source = self.shelf.in_own_checkout(&citation.source)?;
        let twin = if self.follower.read(&source)?.is_none() { twin_source(&source) } else { None };
        self.follower.find(citation, Some(&twin.unwrap_or(source)))
    }
}

/// The parts of `source:start-end`, or of `source:line`.
pub fn split_lines(reference: &str) -> Option<(&str, (usize, usize))> {
    let (source, lines) = reference.rsplit_once(':')?;
    let (first, last) = lines.split_once(['-', '–']).unwrap_or((lines, lines));
    Some((source, (first.trim().parse().ok()?, last.trim().parse().ok()?)))
}

/// The start of the longest of these lines, or of all, that is past the front matter, which no chunk holds.
fn sample(body: &Body, lines: Option<(usize, usize)>) -> String {
    let (first, last) = lines.unwrap_or((1, usize::MAX));
    let front = body.sections.first().and_then(|section| body.text.get(..section.bytes.start)).unwrap_or_default();
    sample_of(body.text.lines().take(last).skip(front.matches('\n').count().max(first - 1)))
}
