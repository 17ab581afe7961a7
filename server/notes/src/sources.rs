//! What a note rests on, and where the store has that text now.
//!
//! A citation keeps a fingerprint of the cited lines, not their numbers, so that text may move: within its document, or
//! to another. Blank lines and the white space around a line do not count.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use pincite_shared::access::Access;
use pincite_shared::catalog::{
    Former, Head, MIN_FOLLOWED_BYTES, Shelf, Stamp, composed, sample_of, shown_source, twin_source,
};
use pincite_shared::document::Body;
use pincite_shared::{Error, Result};
use serde::{Deserialize, Serialize};

const MAX_SOURCES: usize = 20;

/// The 64-bit FNV prime. Fingerprints are stored, so their definition never changes.
const PRIME: u64 = 0x0000_0100_0000_01b3;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Citation {
    pub source: String,
    /// The first and last line as they were cited, or `None` for the whole document.
    pub lines: Option<(usize, usize)>,
    /// The document's digest then. While that stands, its text need not be read.
    document: String,
    /// How many of the cited lines are not blank, and their fingerprint.
    length: usize,
    fingerprint: String,
    /// One of the lines, by which a search finds the text in another document. Empty if it is not followed there.
    sample: String,
    /// In place of a sample: a line of the whole document, by which that is found under another name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    landmark: String,
    /// The hashes of the lines before and after, which tell the cited ones from the same text elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    neighbours: Option<[u32; 2]>,
    /// The other documents that had the same text then. Finding it there is no move.
    copies: Vec<String>,
    /// Present if the document was not public. Others are not told of the citation, nor of what becomes of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
}

impl fmt::Display for Citation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&reference(&self.source, self.lines))
    }
}

/// `source` or `source:start-end`.
pub(crate) fn reference(stored: &str, lines: Option<(usize, usize)>) -> String {
    let lines = lines.map(|(first, last)| format!(":{first}-{last}")).unwrap_or_default();
    format!("{}{lines}", shown_source(stored))
}

/// What has become of cited text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Whereabouts {
    /// It is in the document that is stored under `source`: on these lines, or all of it.
    At { source: String, lines: Option<(usize, usize)>, has_moved: bool },
    /// An earlier reader found it in the very bytes that its file still has.
    Reread,
    /// It was edited or deleted. It had these lines.
    Gone { lines: Option<(usize, usize)> },
}

/// The lines of a document that are not blank.
struct Lines {
    hashes: Vec<u64>,
    numbers: Vec<usize>,
    /// With the blank ones.
    total: usize,
}

impl Lines {
    fn of(text: &str) -> Self {
        let filled = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let (numbers, hashes) = filled.map(|(number, line)| (number, line_hash(line.trim()))).unzip();
        Self { hashes, numbers, total: text.lines().count() }
    }

    /// The positions of those from line `first` to line `last`.
    fn within(&self, (first, last): (usize, usize)) -> Range<usize> {
        self.numbers.partition_point(|number| *number < first)..self.numbers.partition_point(|number| *number <= last)
    }

    fn neighbours(&self, of: &Range<usize>) -> [u32; 2] {
        [of.start.wrapping_sub(1), of.end].map(|at| self.hashes.get(at).map_or(0, |hash| *hash as u32))
    }
}

impl Citation {
    /// Whether it was made of the document that is stored under `source`.
    fn is_of(&self, source: &str) -> bool {
        source == self.source || twin_source(source).is_some_and(|twin| twin == self.source)
    }

    /// Where it is among the lines of the document `source`, if it is there.
    fn place_in(&self, source: &str, lines: &Lines) -> Option<Whereabouts> {
        let wanted = u64::from_str_radix(&self.fingerprint, 16).ok()?;
        let at = |lines| Whereabouts::At {
            source: source.into(),
            lines,
            has_moved: !self.is_of(source) || lines != self.lines,
        };
        let Some(cited) = self.lines else {
            return (lines.hashes.len() == self.length && unordered(&lines.hashes) == wanted).then(|| at(None));
        };
        let (first, rest) = lines.hashes.split_at_checked(self.length).filter(|_| self.length > 0)?;
        let shift = BASE.wrapping_pow(self.length as u32);
        let later = lines.hashes.iter().zip(rest).scan(ordered(first), |window, (leaving, entering)| {
            *window = window.wrapping_mul(BASE).wrapping_add(*entering).wrapping_sub(leaving.wrapping_mul(shift));
            Some(*window)
        });
        let windows = [ordered(first)].into_iter().chain(later).enumerate();
        let strangers = |found: &Range<usize>| {
            let pairs = self.neighbours.into_iter().flatten().zip(lines.neighbours(found));
            pairs.filter(|(then, now)| then != now).count()
        };
        let found = windows
            .filter_map(|(start, window)| (window == wanted).then_some(start..start + self.length))
            .min_by_key(|found| (strangers(found), lines.numbers[found.start].abs_diff(cited.0)))?;
        // Blank lines at the ends of a citation are no move.
        let is_as_cited = lines.within(cited) == found && cited.1 <= lines.total;
        Some(at(Some(if is_as_cited { cited } else { (lines.numbers[found.start], lines.numbers[found.end - 1]) })))
    }
}

/// The stored documents, each read at most once in a call.
pub(crate) struct Library<'a> {
    shelf: Shelf<'a>,
    stamp: Option<&'a Stamp>,
    digests: HashMap<String, String>,
    lines: HashMap<String, Option<Rc<Lines>>>,
    verdicts: HashMap<Citation, Whereabouts>,
}

impl<'a> Library<'a> {
    pub fn new(shelf: Shelf<'a>, stamp: Option<&'a Stamp>) -> Self {
        Self { shelf, stamp, digests: HashMap::new(), lines: HashMap::new(), verdicts: HashMap::new() }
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
        citation.copies = self.elsewhere(&citation)?.into_iter().map(|(source, _)| source).collect();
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
            return Ok(Whereabouts::At { source: source.clone(), lines: *lines, has_moved: false });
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
        let was_there = is_meant(&self.shelf.in_own_checkout(&citation.source)?) || citation.is_of(source);
        let is_unchanged = self.digests.get(&citation.source) == Some(&citation.document);
        // This spares a search of the collection for each citation of some other document.
        if !was_there
            && (is_unchanged || self.lines_of(source)?.is_none_or(|it| citation.place_in(source, &it).is_none()))
        {
            return Ok(None);
        }
        let place = self.find(citation)?;
        let is_there = matches!(&place, Whereabouts::At { source, .. } if is_meant(source));
        Ok(if is_there { Some(place) } else { was_there.then_some(Whereabouts::Gone { lines: citation.lines }) })
    }

    /// Where the cited text is now, with the document that has it, or else the one that had it. `None` if there is neither.
    pub fn follow(&mut self, citation: &Citation) -> Result<Option<((Head, Body), Whereabouts)>> {
        let verdict = self.search(citation)?;
        let Whereabouts::At { source, .. } = &verdict else {
            let source = self.shelf.in_own_checkout(&citation.source)?;
            return Ok(self.shelf.resolve(&source, None)?.map(|document| (document, verdict)));
        };
        // Without transactions the text may have changed since, so the place is taken from the text that is given.
        Ok(self.shelf.read(source)?.map(|(head, body)| {
            let place = citation.place_in(source, &Lines::of(&body.text));
            ((head, body), place.unwrap_or(Whereabouts::Gone { lines: citation.lines }))
        }))
    }

    fn search(&mut self, citation: &Citation) -> Result<Whereabouts> {
        let Citation { lines, sample, .. } = citation;
        let source = &self.shelf.in_own_checkout(&citation.source)?;
        let twin = if self.lines_of(source)?.is_none() { twin_source(source) } else { None };
        let source = twin.as_ref().unwrap_or(source);
        let own = self.lines_of(source)?;
        if let Some(place) = own.as_ref().and_then(|own| citation.place_in(source, own)) {
            return Ok(place);
        }
        let formers = Former::of(self.shelf.points, source)?;
        let had_it = |former: &Former| {
            former.digest == citation.document || citation.place_in(source, &Lines::of(&former.text)).is_some()
        };
        if formers.iter().any(had_it) {
            return Ok(Whereabouts::Reread);
        }
        // A few words are followed only together with their document.
        let moved =
            if sample.is_empty() && own.is_some() { None } else { self.elsewhere(citation)?.into_iter().next() };
        Ok(moved.map_or(Whereabouts::Gone { lines: *lines }, |(_, place)| place))
    }

    fn lines_of(&mut self, source: &str) -> Result<Option<Rc<Lines>>> {
        if !self.lines.contains_key(source) {
            let body = self.shelf.read(source)?;
            self.lines.insert(source.into(), body.map(|(_, body)| Lines::of(&body.text).into()));
        }
        Ok(self.lines[source].clone())
    }

    /// The documents that have the cited text, other than its source and its known copies, each with its place there.
    fn elsewhere(&mut self, citation: &Citation) -> Result<Vec<(String, Whereabouts)>> {
        let Some(stamp) = self.stamp else { return Ok(Vec::new()) };
        let sample = if citation.sample.is_empty() { &citation.landmark } else { &citation.sample };
        let suspects: BTreeSet<String> =
            self.shelf.chunks_with(stamp, sample)?.into_iter().map(|it| it.source).collect();
        let mut found = Vec::new();
        for source in suspects.into_iter().filter(|it| *it != citation.source && !citation.copies.contains(it)) {
            let Some(lines) = self.lines_of(&source)? else { continue };
            let has_same_neighbours = |place: &Whereabouts| matches!(place, Whereabouts::At { lines: Some(at), .. } if citation.neighbours == Some(lines.neighbours(&lines.within(*at))));
            let place =
                citation.place_in(&source, &lines).filter(|it| !citation.sample.is_empty() || has_same_neighbours(it));
            found.extend(place.map(|place| (source, place)));
        }
        Ok(found)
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

fn line_hash(line: &str) -> u64 {
    let hash = line.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    // Without more mixing, two edits to the ends of lines could cancel in a sum.
    let hash = (hash ^ (hash >> 32)).wrapping_mul(BASE);
    hash ^ (hash >> 29)
}

/// A polynomial hash, which can slide along a document in one pass.
fn ordered(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_mul(BASE).wrapping_add(*line))
}

fn unordered(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_add(*line))
}
