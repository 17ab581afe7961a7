//! `export_knowledge`: a task's notes as one Markdown document, or as JSON.

use std::fmt::Write;

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Note, NoteField, NoteFilter, Time};
use pincite_shared::process::printable;
use pincite_tool::{MaxBytes, fitting};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::common::TaskCode;
use crate::inert;
use crate::reader::Reader;
use crate::reply::{self, NoteExport};
use crate::state::Notes;

/// The most notes, and about the most text, in one answer.
const MAX_NOTES: usize = 1000;
const MAX_BODY_BYTES: usize = 4 << 20;

/// Each type with its heading, in the order of the document.
const SECTIONS: [(&str, &str); 9] = [
    ("decision", "Decisions"),
    ("blocker", "Blockers"),
    ("resolution", "Resolutions"),
    ("question", "Questions"),
    ("answer", "Answers"),
    ("handoff", "Hand-offs"),
    ("step_output", "Step outputs"),
    ("artifact", "Artifacts"),
    ("note", "Notes"),
];

/// Export all of a task's notes.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Export {
    task_code: TaskCode,
    /// The form of the export.
    #[schemars(extend("enum" = ["markdown", "json"], "default" = "markdown"))]
    format: String,
    /// How many of the oldest notes to skip.
    #[schemars(extend("default" = 0))]
    offset: usize,
    max_bytes: Option<MaxBytes>,
}

pub(super) fn export(notes: &Notes, viewer: &Viewer, args: &Export) -> Result<NoteExport> {
    let (task, offset, format) = (args.task_code.0.to_owned(), args.offset, &args.format);
    let filter = NoteFilter::any([NoteField::Task(task.clone())]);
    let (total, notes, shown) = Reader::run(&notes.collection, viewer, |reader| {
        let total = reader.count(&filter)?;
        let end = total.saturating_sub(offset);
        let mut notes = reader.page(&filter, end.saturating_sub(MAX_NOTES)..end)?;
        notes.reverse();
        let mut bytes = 0;
        notes.retain(|note| {
            bytes += note.body.len();
            bytes <= MAX_BODY_BYTES
        });
        let mut shown = reader.show(&notes)?;
        if let Some(max_bytes) = args.max_bytes.map(MaxBytes::get) {
            let entries: Vec<String> = notes.iter().zip(&shown).map(|(note, shown)| entry(note, shown)).collect();
            // The headings of the sections take some room too.
            let count = if format == "json" { fitting(&shown, max_bytes) } else { fitting(&entries, max_bytes - 300) };
            notes.truncate(count);
            shown.truncate(count);
        }
        Ok((total, notes, shown))
    })?;
    let now = Time::now();
    let markdown = (format == "markdown").then(|| {
        let part = if notes.len() < total { format!("{} of {total}", notes.len()) } else { total.to_string() };
        let (task, agent) = (literal(&task), literal(&viewer.agent));
        let head = format!("# Knowledge for {task}\n\nExported by {agent} on {}. Notes: {part}.\n", now.readable());
        head + &sections(&notes, &shown)
    });
    Ok(NoteExport {
        task_code: task,
        export_date: now.into(),
        exported_by: viewer.agent.clone(),
        knowledge_objects: markdown.is_none().then_some(shown),
        markdown,
        total_count: total,
        next_offset: Some(offset + notes.len()).filter(|next| *next < total),
    })
}

fn sections(notes: &[Note], shown: &[reply::Note]) -> String {
    let mut text = String::new();
    for (kind, heading) in SECTIONS {
        for (index, (note, shown)) in
            notes.iter().zip(shown).filter(|(note, _)| note.knowledge_type == kind).enumerate()
        {
            if index == 0 {
                let _ = writeln!(text, "\n## {heading}");
            }
            text += &entry(note, shown);
        }
    }
    text
}

fn entry(note: &Note, shown: &reply::Note) -> String {
    let list = |items: &[String]| items.iter().map(|item| literal(item)).collect::<Vec<_>>().join(", ");
    let facts = [
        ("Id", note.id.to_string()),
        ("Author", literal(&note.author_agent_name)),
        ("Date", note.created_at.readable()),
        ("Tags", list(&note.tags)),
        ("Visibility", if note.visibility == "public" { String::new() } else { note.visibility.clone() }),
        ("Parent", shown.parent_knowledge_id.map(|id| id.to_string()).unwrap_or_default()),
        ("Confidence", note.confidence_score.map(|score| score.to_string()).unwrap_or_default()),
        ("Sources", list(&shown.sources)),
        (
            "Moved",
            list(&shown.moved_sources.iter().map(|it| format!("{} to {}", it.cited, it.now)).collect::<Vec<_>>()),
        ),
        ("Needs review, since these changed", list(&shown.changed_sources)),
    ];
    let mut text = format!("\n### {}\n\n", literal(&note.title));
    for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        let _ = writeln!(text, "- {name}: {value}");
    }
    let _ = write!(text, "\n{}", inert::quoted(&note.body));
    if let Some(artifacts) = &note.artifacts {
        let _ = writeln!(text, "\n```json\n{}\n```", printable(&format!("{:#}", Value::Object(artifacts.clone()))));
    }
    text
}

/// Plain text on one line, escaped so that Markdown shows it as it is.
fn literal(text: &str) -> String {
    let chars: Vec<char> = printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).chars().collect();
    let is_in_word =
        |at: usize| at > 0 && [at - 1, at + 1].iter().all(|at| chars.get(*at).is_some_and(|c| c.is_alphanumeric()));
    let mut escaped = String::new();
    for (at, c) in chars.iter().enumerate() {
        if "\\`*[]<>#&~".contains(*c) || (*c == '_' && !is_in_word(at)) {
            escaped.push('\\');
        }
        escaped.push(*c);
    }
    escaped
}
