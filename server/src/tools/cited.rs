//! Where the text that a hit quoted, or that a note cites, is now.

use std::ops::Range;
use std::sync::Arc;

use pincite_notes::{CitedText, Follower, Found, Origin, Whereabouts};
use pincite_shared::Result;
use pincite_shared::catalog::{Head, Loss, Stamp};
use pincite_shared::document::Section;
use pincite_shared::lexical::QueryTerms;
use pincite_shared::shelf::{MIN_FOLLOWED_BYTES, Shelf, Text, occurrences, resembles, sample_of};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tables::whole;

const MAX_UNCUT_LINE_BYTES: usize = 160;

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
    /// It was edited or deleted, or cannot be told from a twin. `content` is other text.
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
    pub fn of(text: &Text, byte: usize) -> Self {
        let line = text.line_of(byte);
        Self { line, offset: text.body.text[text.after_lines(line - 1)..byte].chars().count() }
    }
}

/// The document to show for a citation, and the bytes of it.
pub(super) struct Followed {
    pub text: Arc<Text>,
    pub bytes: Range<usize>,
    pub cited: Cited,
}

impl Followed {
    /// Text with no place in the document is shown where it used to be, or else the whole document is.
    fn new(shelf: Shelf, found: Option<Found>) -> Result<Option<Self>> {
        let found = match found {
            Some(Found::In(text, whereabouts)) => Some((text, whereabouts)),
            Some(Found::OnlyTable(file)) => whole::read(shelf, &file)?.zip(Some(Whereabouts::Gone { lines: None })),
            None => None,
        };
        let Some((text, whereabouts)) = found else { return Ok(None) };
        let of_lines = |lines: Option<_>| lines.map(|lines| text.bytes_of(lines));
        let (state, found, former) = match whereabouts {
            Whereabouts::At { lines, bytes, has_moved, .. } => {
                (if has_moved { CitedState::Moved } else { CitedState::Same }, bytes.or_else(|| of_lines(lines)), None)
            }
            Whereabouts::Reread => (CitedState::Unknown, None, None),
            Whereabouts::Gone { lines } => (CitedState::Gone, None, of_lines(lines)),
        };
        let position = |byte| Position::of(&text, byte);
        let (start, end) = found.as_ref().map(|bytes| (position(bytes.start), position(bytes.end))).unzip();
        let bytes = found.or(former).unwrap_or(0..text.body.text.len());
        Ok(Some(Self { text, bytes, cited: Cited { state, start, end } }))
    }
}

/// A hit's text, trimmed, and what tells it from the same words elsewhere.
pub(super) struct Quote {
    pub text: String,
    pub title: Option<String>,
    pub line: Option<usize>,
    pub page: Option<usize>,
}

impl Quote {
    /// `own` is the document that `source` stands for. `None` if that has gone, and the text has not moved to another.
    pub fn follow(
        &self,
        visible: Shelf,
        stamp: Option<&Stamp>,
        source: &str,
        own: Option<Arc<Text>>,
    ) -> Result<Option<Followed>> {
        Followed::new(visible, Follower::new(visible, stamp).follow(self, source, own)?)
    }

    /// Whether a hit in this section would have the quote's title, but for the part that names the document.
    fn is_titled_as(&self, document: &Text, section: &Section, is_own: bool) -> bool {
        let Some(title) = self.title.as_deref().map(str::trim) else { return true };
        let trail = document.trail(section).join(" > ");
        let Some(before) = title.strip_suffix(&trail) else { return false };
        let name = if trail.is_empty() || before.is_empty() { Some(before) } else { before.strip_suffix(" > ") };
        name.is_some_and(|name| match &section.symbol {
            // A namespace may be its file's name.
            Some(symbol) if is_own && !trail.is_empty() => name == symbol.namespace.as_deref().unwrap_or_default(),
            _ if name == document.head.fields.title.trim() => true,
            Some(symbol) if symbol.kind == "file" => true,
            _ => !name.contains(" > ") && (!trail.is_empty() || section.headings.is_empty()),
        })
    }

    /// Whether this, the only occurrence under the quote's title, may be a twin that stood there before, or a copy.
    fn may_be_another(&self, document: &Text, loss: &Loss, bytes: &Range<usize>) -> bool {
        let (all, lines) = (document.lines(), (document.line_of(bytes.start), document.line_of(bytes.end - 1)));
        let is_among = |known: &[u32], at| known.binary_search(&all.in_scope(at)).is_ok();
        let has_lost_a_twin = all.within(lines).all(|at| is_among(&loss.doubled, at))
            && all.within(lines).any(|at| is_among(&loss.thinned, at));
        let was_edited_in_place = self.lines().map(|lines| document.bytes_of(lines)).is_some_and(|old| {
            (old.end <= bytes.start || bytes.end <= old.start)
                && document.section_at(old.start).is_some_and(|section| self.is_titled_as(document, section, true))
                && resembles(&self.text, &document.body.text[old])
        });
        has_lost_a_twin || was_edited_in_place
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

    fn row_terms(&self) -> Vec<u32> {
        QueryTerms::parse(&self.text).all
    }

    /// The occurrence under the hit's title that is on its line, or else the only one.
    fn place_in(&self, visible: Shelf, document: &Text, is_own: bool) -> Result<Option<Whereabouts>> {
        let (loss, body) = (visible.catalog.get::<Loss>(&Loss::key_of(&document.head.file))?, &document.body);
        let is_on_its_line = |bytes: &Range<usize>| {
            let page = body.page_starts.partition_point(|start| *start <= bytes.start);
            self.line == Some(document.line_of(bytes.start)) && self.page.is_none_or(|own| page == 0 || own == page)
        };
        let fits = |bytes: &Range<usize>| {
            let section = document.section_at(bytes.start);
            // In another document, a few words must be a whole section.
            let is_all_of = |it: &Section| body.text[it.bytes.clone()].trim().len() <= bytes.len();
            let is_unedited = is_own && loss.is_none() && !document.is_record();
            is_unedited && is_on_its_line(bytes)
                || (is_unedited || self.title.is_none() || !runs_on(document, bytes))
                    && section.map_or(self.title.is_none(), |section| self.is_titled_as(document, section, is_own))
                    && (is_own || !self.is_short() || section.is_some_and(is_all_of))
        };
        let among = |bytes: Range<usize>| {
            let found = occurrences(&body.text[bytes.clone()], &self.text).into_iter();
            found.map(|it| bytes.start + it.start..bytes.start + it.end).filter(fits).collect::<Vec<_>>()
        };
        // Its own lines come first, since the rest may be long.
        let in_place = self.lines().and_then(|lines| among(document.bytes_of(lines)).into_iter().find(is_on_its_line));
        let place = in_place.or_else(|| match &among(0..body.text.len())[..] {
            all if let Some(bytes) = all.iter().find(|bytes| is_on_its_line(bytes)) => Some(bytes.clone()),
            [first, ..] if self.line.is_none() => Some(first.clone()),
            [only] => Some(only.clone())
                .filter(|only| !loss.as_ref().is_some_and(|loss| self.may_be_another(document, loss, only))),
            _ => None,
        });
        Ok(place.map(|bytes| {
            let has_moved = !is_own || self.line.is_some_and(|line| line != document.line_of(bytes.start));
            Whereabouts::At { source: document.head.source.clone(), lines: None, bytes: Some(bytes), has_moved }
        }))
    }

    fn section_stands(&self, own: &Text) -> bool {
        own.body.sections.iter().any(|section| self.is_titled_as(own, section, true))
    }

    /// A hit knows nothing of its copies, so the file must have come when the hit's own lost the text, or later.
    fn is_new_in(
        &self,
        _: Shelf,
        Origin { table, loss, .. }: &Origin,
        head: &Head,
        first: Option<i64>,
    ) -> Result<bool> {
        let lost_ms = loss.removed_ms.max(loss.edited_ms);
        // Were it seen by others than the lost file was, finding it would tell of that file.
        let is_seen_alike = loss.audience == Loss::audience_of(head.access.as_ref());
        Ok(table.is_none() && lost_ms.is_some() && first >= lost_ms && is_seen_alike)
    }
}

/// Whether more words go on from these bytes in a short line, which chunking would not have cut there.
fn runs_on(document: &Text, bytes: &Range<usize>) -> bool {
    let (text, section) = (&document.body.text, document.section_at(bytes.start).map(|it| it.bytes.clone()));
    let [first, last] = [bytes.start, bytes.end - 1].map(|byte| document.line_of(byte));
    let [first, last] = [first, last].map(|line| document.bytes_of((line, line)));
    let ends_in_a_word = |text: &str| text.trim_end().ends_with(char::is_alphanumeric);
    let (start, end) = section.map(|section| (section.start, section.end)).unzip();
    first.len() < MAX_UNCUT_LINE_BYTES && start != Some(bytes.start) && ends_in_a_word(&text[first.start..bytes.start])
        || last.len() < MAX_UNCUT_LINE_BYTES
            && end != Some(bytes.end)
            && ends_in_a_word(&text[bytes.clone()])
            && text[bytes.end..last.end].contains(char::is_alphanumeric)
}

/// The source that a note lists as `cited`. `None` if its document has gone, and the text has not moved to another.
pub(super) fn of_note(shelf: Shelf, id: i64, cited: &str) -> Result<Option<Followed>> {
    Followed::new(shelf, pincite_notes::follow_citation(shelf, id, cited)?)
}
