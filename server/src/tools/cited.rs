//! Where the text that a hit quoted, or that a note cites, is now.

use std::ops::Range;

use pincite_notes::{CitedText, Document, Follower, Whereabouts};
use pincite_shared::Result;
use pincite_shared::catalog::{Head, Stamp, StoredChunk};
use pincite_shared::document::Body;
use pincite_shared::shelf::{MIN_FOLLOWED_BYTES, Shelf, occurrences, sample_of};
use schemars::JsonSchema;
use serde::Serialize;

/// What has become of cited text, and where in this document it is.
#[derive(Serialize, JsonSchema)]
pub(super) struct Cited {
    state: CitedState,
    /// Absent if the text is not there, or if the whole document is cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Position>,
    /// Just past its last character.
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Position>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CitedState {
    /// It is where it was.
    Same,
    /// It is on other lines, or in another document.
    Moved,
    /// It was edited or deleted, and `content` is other text.
    Gone,
    /// Its file is the same, but an upgrade reads it differently, so the lines are not known.
    Unknown,
}

/// A line, counted from 1, and how many of its characters come before this place.
#[derive(Serialize, JsonSchema)]
pub(super) struct Position {
    pub line: usize,
    pub offset: usize,
}

impl Position {
    pub fn of(text: &str, byte: usize) -> Self {
        let before = &text[..byte];
        let offset = before.rsplit('\n').next().unwrap_or_default().chars().count();
        Self { line: before.split('\n').count(), offset }
    }
}

/// The document to show for a citation, and the bytes of it.
pub(super) struct Followed {
    pub head: Head,
    pub body: Body,
    pub bytes: Range<usize>,
    pub cited: Cited,
}

impl Followed {
    /// Text with no place in the document is shown where it used to be, or else the whole document is.
    fn new(((head, body), whereabouts): ((Head, Body), Whereabouts)) -> Self {
        let of_lines = |lines: Option<_>| lines.map(|lines| bytes_of(&body.text, lines));
        let (state, found, former) = match whereabouts {
            Whereabouts::At { lines, bytes, has_moved, .. } => {
                (if has_moved { CitedState::Moved } else { CitedState::Same }, bytes.or_else(|| of_lines(lines)), None)
            }
            Whereabouts::Reread => (CitedState::Unknown, None, None),
            Whereabouts::Gone { lines } => (CitedState::Gone, None, of_lines(lines)),
        };
        let position = |byte| Position::of(&body.text, byte);
        let (start, end) = found.as_ref().map(|bytes| (position(bytes.start), position(bytes.end))).unzip();
        let bytes = found.or(former).unwrap_or(0..body.text.len());
        Self { head, body, bytes, cited: Cited { state, start, end } }
    }
}

/// The bytes of these lines, without the last line's end. Lines past the end stand for the last.
fn bytes_of(text: &str, (first, last): (usize, usize)) -> Range<usize> {
    let after_lines = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
    let start = after_lines(first.min(text.lines().count()).saturating_sub(1));
    start..text[..after_lines(last)].trim_end_matches('\n').len().max(start)
}

/// A hit's text, trimmed, and what tells it from the same words elsewhere.
pub(super) struct Quote {
    pub text: String,
    pub title: Option<String>,
    pub line: Option<usize>,
}

impl Quote {
    /// `own` is the document that had it. `None` if that has gone, and no other has the text.
    pub fn follow(&self, visible: Shelf, stamp: Option<&Stamp>, own: Option<(Head, Body)>) -> Result<Option<Followed>> {
        Ok(Follower::new(visible, stamp).follow(self, own)?.map(Followed::new))
    }
}

impl CitedText for Quote {
    fn lines(&self) -> Option<(usize, usize)> {
        self.line.map(|first| (first, first + self.text.lines().count().saturating_sub(1)))
    }

    fn is_short(&self) -> bool {
        self.text.len() < MIN_FOLLOWED_BYTES
    }

    fn sample(&self) -> String {
        sample_of(self.text.lines())
    }

    fn sift(&self, chunks: &mut Vec<StoredChunk<Head>>) {
        chunks.retain(|it| !self.is_short() || it.chunk.content.trim() == self.text);
        chunks.sort_by_key(|it| (Some(it.chunk.start_line) != self.line, it.parent.source.clone()));
    }

    /// The occurrence under the hit's own heading that is nearest to its line. A few words under another are not it.
    fn place_in(&self, Document { head, body, .. }: &Document, is_own: bool) -> Option<Whereabouts> {
        let line_ends: Vec<usize> = body.text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |bytes: &Range<usize>| line_ends.partition_point(|end| *end < bytes.start) + 1;
        let is_under_another = |bytes: &Range<usize>| {
            let section = body.sections.get(body.sections.partition_point(|section| section.bytes.end <= bytes.start));
            let heading = section.filter(|it| it.symbol.is_none()).and_then(|it| it.headings.last());
            heading.map(|heading| heading.trim()).zip(self.title.as_ref()).is_some_and(|(heading, title)| {
                !title.ends_with(heading) && heading.to_lowercase() != head.fields.title.trim().to_lowercase()
            })
        };
        let distance = |bytes: &Range<usize>| line_of(bytes).abs_diff(self.line.unwrap_or(1));
        let all = occurrences(&body.text, &self.text).into_iter();
        let best = all.min_by_key(|bytes| (is_under_another(bytes), distance(bytes)))?;
        let has_moved = !is_own || self.line.is_some_and(|line| line != line_of(&best));
        let is_it = !self.is_short() || !is_under_another(&best);
        is_it.then(|| Whereabouts::At { source: head.source.clone(), lines: None, bytes: Some(best), has_moved })
    }
}

/// The source that a note lists as `cited`. `None` if its document has gone, and no other has the text.
pub(super) fn of_note(shelf: Shelf, id: i64, cited: &str) -> Result<Option<Followed>> {
    Ok(pincite_notes::follow_citation(shelf, id, cited)?.map(Followed::new))
}
