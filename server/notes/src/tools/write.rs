//! The tools that create, change and archive a note.

use std::collections::HashSet;
use std::sync::Arc;

use pincite_shared::{Error, Result};
use pincite_tool::{Args, Call, Effect, Param, Tool};

use super::common::{id_param, required_id, task_code, task_param, tool, trimmed, visibility_param};
use crate::access::{self, Viewer, task_label};
use crate::history::History;
use crate::note::{Note, TYPES, VISIBILITIES, check_length};
use crate::reader::Reader;
use crate::reply::{self, ArchivedNote, CreatedNote, NearDuplicate, rounded};
use crate::sources::Citation;
use crate::state::Notes;
use crate::time::Time;
use crate::{similar, writer};

const MAX_REASON_CHARS: usize = 2000;

const TITLE: &str = "One line that says what the note holds, up to 200 characters.";
const BODY: &str = "The note in Markdown, up to 50,000 characters.";
const TAGS: &str = "Up to 20 tags, each up to 50 characters.";
const VISIBILITY: &str = "Who can see it: everyone, your team, or only you.";
const CONFIDENCE: &str = "How sure you are, from 0 to 1.";
const SOURCES: &str = "Up to 20 ingested documents that the note rests on, each `source` or `source:start-end` as in a \
                       search hit. If that text changes, the note is marked `needs_review`.";

pub(super) fn create_knowledge(notes: &Arc<Notes>) -> Tool {
    let description = "Write a note on a task for other agents: a decision, question or finding.";
    let params = vec![
        task_param(),
        Param::text("title", TITLE).required(),
        Param::text("body", BODY).required(),
        Param::text("knowledge_type", "What kind of note it is.").choices(&TYPES).default(TYPES[0]).alias("type"),
        Param::list("tags", TAGS),
        visibility_param(VISIBILITY).default(VISIBILITIES[0]),
        Param::integer("parent_knowledge_id", "The note of the same task that this one answers or follows.")
            .alias("parent_id"),
        Param::number("confidence_score", CONFIDENCE).alias("confidence").brief("0 to 1"),
        Param::object("artifacts", "Data that goes with the note, such as file paths or figures, up to 64 KiB."),
        Param::list("sources", SOURCES).brief("Documents it rests on, as source:start-end"),
        Param::text("author_agent_name", "Not needed: the author is always the caller."),
    ];
    tool(notes, "create_knowledge", Effect::Adds, description, params, create)
}

pub(super) fn update_knowledge_tags(notes: &Arc<Notes>) -> Tool {
    let params = vec![id_param().required(), Param::list("tags", TAGS).required()];
    let description = "Replace the tags of your note.";
    tool(notes, "update_knowledge_tags", Effect::Changes, description, params, |notes, call| {
        let (viewer, id) = (access::viewer(call)?, required_id(&call.args, "knowledge_id")?);
        let tags = tags(&call.args)?.ok_or_else(|| Error::invalid("`tags` is required; give [] to remove them all"))?;
        edit(notes, &viewer, id, |note| note.tags.clone_from(&tags))
    })
}

pub(super) fn update_knowledge(notes: &Arc<Notes>) -> Tool {
    let description = "Correct your note. Giving `sources` again clears `needs_review`.";
    let params = vec![
        id_param().required(),
        Param::text("title", TITLE),
        Param::text("body", BODY),
        visibility_param(VISIBILITY),
        Param::number("confidence_score", CONFIDENCE).alias("confidence"),
        Param::list("sources", SOURCES),
    ];
    tool(notes, "update_knowledge", Effect::Changes, description, params, update)
}

pub(super) fn archive_knowledge(notes: &Arc<Notes>) -> Tool {
    let description = "Withdraw your note.";
    let params = vec![id_param().required(), Param::text("reason", "Why, for the event log.")];
    tool(notes, "archive_knowledge", Effect::Changes, description, params, archive)
}

fn create(notes: &Notes, call: &Call) -> Result<CreatedNote> {
    let (collection, viewer) = (&notes.collection, access::viewer(call)?);
    let mut draft = draft(&call.args, &viewer)?;
    if let Some(id) = draft.parent_knowledge_id {
        let parent = Reader::run(collection, &viewer, |reader| reader.one("parent_knowledge_id", id))?;
        if task_label(&parent.task_code) != task_label(&draft.task_code) {
            return Err(Error::invalid(format!(
                "`parent_knowledge_id` names a note of the task `{}`; a note and its parent must have the same task",
                parent.task_code
            )));
        }
    }
    draft.sources = sources(notes, call, &viewer)?.unwrap_or_default();
    // Read beforehand, so that no failure can make a stored note look unsaved.
    let shown = Reader::run(collection, &viewer, |reader| reader.show_one(&draft))?;
    let (note, passages) = writer::create(collection, &draft)?;
    let duplicates =
        Reader::run(collection, &viewer, |reader| similar::duplicates(reader, &note, passages.as_ref().ok()));
    let duplicate =
        |(other, similarity): &(Note, f32)| NearDuplicate { note: other.into(), similarity: rounded(*similarity) };
    let fault = passages.as_ref().map_or_else(Some, |passages| passages.fault.as_ref());
    let message = match (fault, &duplicates) {
        (Some(error), _) => Some(format!("The note is saved. For now only keywords find it, because {error}.")),
        (_, Err(error)) => Some(format!("The note is saved. Near-duplicates were not looked for, because {error}.")),
        _ => None,
    };
    Ok(CreatedNote {
        note: reply::Note { id: note.id, ..shown },
        near_duplicates: duplicates.iter().flatten().map(duplicate).collect(),
        degraded: fault.is_some(),
        message,
    })
}

/// The note that the arguments describe, checked, and without its sources and events.
fn draft(args: &Args, viewer: &Viewer) -> Result<Note> {
    if trimmed(args, "author_agent_name")?.is_some_and(|author| author != viewer.agent) {
        return Err(Error::forbidden(format!(
            "`author_agent_name` must be the caller, who is `{}`; leave it out. An unbound caller names itself with \
             `requesting_agent`",
            viewer.agent
        )));
    }
    let now = Time::now();
    let note = Note {
        id: Note::mint_id(),
        task_code: task_code(args)?,
        author_agent_name: viewer.agent.clone(),
        team: viewer.team.clone(),
        unbound: !viewer.is_bound(),
        created_at: now,
        updated_at: now,
        knowledge_type: args.choice("knowledge_type", &TYPES)?.unwrap_or(TYPES[0]).into(),
        title: trimmed(args, "title")?.unwrap_or_default(),
        body: args.text("body")?.unwrap_or_default(),
        tags: tags(args)?.unwrap_or_default(),
        visibility: args.choice("visibility", &VISIBILITIES)?.unwrap_or(VISIBILITIES[0]).into(),
        parent_knowledge_id: args.integer("parent_knowledge_id")?,
        confidence_score: args.number("confidence_score")?,
        artifacts: args.object("artifacts")?,
        sources: Vec::new(),
        archived: false,
        events: History::default(),
    };
    note.check().map(|()| note)
}

fn update(notes: &Notes, call: &Call) -> Result<reply::Note> {
    let (args, viewer) = (&call.args, access::viewer(call)?);
    let id = required_id(args, "knowledge_id")?;
    let (title, body) = (args.text("title")?, args.text("body")?);
    let (visibility, confidence) = (args.choice("visibility", &VISIBILITIES)?, args.number("confidence_score")?);
    let sources = sources(notes, call, &viewer)?;
    if title.is_none() && body.is_none() && visibility.is_none() && confidence.is_none() && sources.is_none() {
        return Err(Error::invalid(
            "give at least one of `title`, `body`, `visibility`, `confidence_score` and `sources`, not empty. Tags are \
             changed by update_knowledge_tags",
        ));
    }
    edit(notes, &viewer, id, |note| {
        let replace = |field: &mut String, given: Option<&str>| *field = given.unwrap_or(field).to_owned();
        replace(&mut note.title, title.as_deref().map(str::trim));
        replace(&mut note.body, body.as_deref());
        replace(&mut note.visibility, visibility);
        note.confidence_score = confidence.or(note.confidence_score);
        if let Some(sources) = &sources {
            note.sources.clone_from(sources);
        }
    })
}

fn edit(notes: &Notes, viewer: &Viewer, id: i64, apply: impl Fn(&mut Note)) -> Result<reply::Note> {
    let note = writer::change(&notes.collection, viewer, id, None, |note| {
        if !viewer.owns(&note.access()) {
            return Err(Error::forbidden(format!(
                "only its author, `{}`, can change this note; answer it with a note of your own",
                note.author_agent_name
            )));
        }
        apply(note);
        Ok(())
    })?;
    Reader::run(&notes.collection, viewer, |reader| reader.show_one(&note))
}

fn archive(notes: &Notes, call: &Call) -> Result<ArchivedNote> {
    let (viewer, id) = (access::viewer(call)?, required_id(&call.args, "knowledge_id")?);
    let reason = trimmed(&call.args, "reason")?;
    reason.iter().try_for_each(|reason| check_length("`reason`", reason, MAX_REASON_CHARS))?;
    let note = writer::change(&notes.collection, &viewer, id, reason.as_deref(), |note| {
        if !viewer.owns(&note.access()) && !viewer.is_system() {
            let author = &note.author_agent_name;
            return Err(Error::forbidden(format!("only its author, `{author}`, or `system` can archive this note")));
        }
        note.archived = true;
        Ok(())
    })?;
    Ok(ArchivedNote { id, archived: true, archived_at: note.updated_at.into(), archived_by: viewer.agent, reason })
}

/// The tags, each once whatever its letter case.
fn tags(args: &Args) -> Result<Option<Vec<String>>> {
    let mut seen = HashSet::new();
    Ok(args.list("tags")?.map(|tags| tags.into_iter().filter(|tag| seen.insert(tag.to_lowercase())).collect()))
}

fn sources(notes: &Notes, call: &Call, viewer: &Viewer) -> Result<Option<Vec<Citation>>> {
    let cite =
        |references: Vec<String>| Reader::run(&notes.collection, viewer, |reader| reader.library().cite(&references));
    call.args.list("sources")?.map(cite).transpose()
}
