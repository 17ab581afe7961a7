//! The notes that bear on a task: those that cite its file, and those that match its question.

use std::collections::{HashMap, HashSet};

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Note, NoteField, NoteFilter};
use pincite_shared::shelf::{Shelf, sample_of};
use schemars::JsonSchema;
use serde::Serialize;

use crate::follow::Whereabouts;
use crate::reader::Reader;
use crate::search::search;
use crate::state::Notes;

const MAX_CITING: usize = 6;
const MAX_MATCHING: usize = 3;
/// So many hits are scored, since their scores also order the notes that cite the file.
const SCORED: usize = 20;
/// A note that shares only a common word with the question scores about 0.15, and one that says the same in other
/// words from 0.27.
const MIN_RELEVANCE: f64 = 0.25;

/// What someone is about to do.
pub struct Task<'a> {
    pub questions: &'a [&'a str],
    /// The source of the file, and the first and last line that are being worked on.
    pub source: Option<&'a str>,
    pub lines: Option<(usize, usize)>,
}

/// Why a note was chosen, most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NoteReason {
    CitesLines,
    CitesFile,
    Search,
}

// All of a chosen note but its body.
#[derive(Clone, Serialize, JsonSchema)]
pub struct NoteHeading {
    pub id: i64,
    title: String,
    knowledge_type: String,
    task_code: String,
    author_agent_name: String,
    updated_at: String,
    reason: NoteReason,
    /// Where their text is now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sources: Vec<String>,
    /// The text of one of its sources has changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_review: bool,
}

#[derive(Default)]
pub struct TaskNotes {
    /// Each with its body, most telling first.
    pub notes: Vec<(NoteHeading, String)>,
    /// The ids of the other notes that cite the file.
    pub more_citing: Vec<i64>,
}

impl Notes {
    pub fn for_task(&self, viewer: &Viewer, task: &Task) -> Result<TaskNotes> {
        let any =
            |reader: &Reader| Ok(reader.stamp.is_some() && !reader.page(&NoteFilter::default(), 0..1)?.is_empty());
        if !Reader::run(&self.collection, viewer, any)? {
            return Ok(TaskNotes::default());
        }
        let mut hits = Vec::new();
        for question in task.questions {
            hits.extend(search(self, viewer, question, &NoteFilter::default(), SCORED, None)?.results);
        }
        hits.sort_by(|a, b| b.relevance_score.total_cmp(&a.relevance_score));
        let scores: HashMap<_, _> = hits.iter().rev().map(|hit| (hit.knowledge.id, hit.relevance_score)).collect();
        let relevance = |id| scores.get(&id).copied().filter(|score| *score >= MIN_RELEVANCE).unwrap_or(0.0);

        let (mut chosen, more_citing) = Reader::run(&self.collection, viewer, |reader| {
            let mut citing = citing(reader, task)?;
            let is_binding = |note: &Note| matches!(note.knowledge_type.as_str(), "decision" | "blocker");
            citing.sort_by(|(a, a_reason), (b, b_reason)| {
                (relevance(b.id).total_cmp(&relevance(a.id)))
                    .then(a_reason.cmp(b_reason))
                    .then((is_binding(b), b.created_at, b.id).cmp(&(is_binding(a), a.created_at, a.id)))
            });
            let more: Vec<_> = citing.drain(MAX_CITING.min(citing.len())..).map(|(note, _)| note.id).collect();
            let shown = reader.show(citing.iter().map(|(note, _)| note))?;
            Ok((shown.into_iter().zip(citing.iter().map(|(_, reason)| *reason)).collect::<Vec<_>>(), more))
        })?;
        let most = chosen.len() + MAX_MATCHING;
        for note in hits.into_iter().map(|hit| hit.knowledge).filter(|note| relevance(note.id) > 0.0) {
            let is_new = chosen.iter().all(|(known, _)| known.id != note.id) && !more_citing.contains(&note.id);
            if is_new && chosen.len() < most {
                chosen.push((note, NoteReason::Search));
            }
        }
        let notes = chosen.into_iter().map(|(note, reason)| {
            let now = |cited: &String| {
                note.moved_sources.iter().find(|it| it.cited == *cited).map_or(cited, |it| &it.now).clone()
            };
            let heading = NoteHeading {
                id: note.id,
                title: note.title,
                knowledge_type: note.knowledge_type,
                task_code: note.task_code,
                author_agent_name: note.author_agent_name,
                updated_at: note.updated_at,
                reason,
                sources: note.sources.iter().map(now).collect(),
                needs_review: note.needs_review,
            };
            (heading, note.body)
        });
        Ok(TaskNotes { notes: notes.collect(), more_citing })
    }
}

/// The notes whose cited text is in the task's file now, or was there before it was edited.
fn citing(reader: &Reader, task: &Task) -> Result<Vec<(Note, NoteReason)>> {
    let Some(source) = task.source else { return Ok(Vec::new()) };
    // Text that has moved here has brought along the line that its citation keeps.
    let text = Shelf { catalog: reader.catalog, viewer: reader.viewer }.open(source)?;
    let lines = text.iter().flat_map(|text| text.body.text.lines()).map(|line| sample_of([line].into_iter()));
    let fields = lines.collect::<HashSet<_>>().into_iter().map(NoteField::Keeps);
    let filter = NoteFilter::any(fields.chain([NoteField::Cites(source.into())]));
    let (notes, mut library) = (reader.catalog.notes(reader.viewer, &filter, None)?, reader.library());
    library.look_up(notes.iter().flat_map(|note| reader.citations(note)))?;
    let mut citing = Vec::new();
    for note in notes {
        let mut reasons = Vec::new();
        for citation in reader.citations(&note) {
            let Some(Whereabouts::At { lines, .. } | Whereabouts::Gone { lines }) =
                library.find_in(citation, source)?
            else {
                continue;
            };
            let overlaps = lines.zip(task.lines).is_some_and(|(cited, asked)| cited.0 <= asked.1 && asked.0 <= cited.1);
            reasons.push(if overlaps { NoteReason::CitesLines } else { NoteReason::CitesFile });
        }
        citing.extend(reasons.into_iter().min().map(|reason| (note, reason)));
    }
    Ok(citing)
}
