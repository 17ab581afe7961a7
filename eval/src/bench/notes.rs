//! The time that each notes tool takes over MCP, in a store of many notes.

use std::fmt::Write;
use std::path::Path;

use pincite_shared::process::{eprint, write_atomically};
use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use super::figure::grouped;
use super::generated::Words;
use super::{Client, Figure, Rig, Timings};

/// The first notes are one task, in which each is the parent of the next.
pub(super) const CHAIN_NOTES: usize = 1000;

/// The rest are tasks of this size, each a binary tree.
pub(super) const TASK_NOTES: usize = 50;
const BODY_WORDS: usize = 40;
const TAGS: usize = 40;
const WARM_UP_CALLS: usize = 3;

/// The agent that asks. It wrote every third note, and sees about three in four.
const READER: [&str; 4] = ["--agent", "agent-0", "--team", "team-0"];

#[derive(clap::Args)]
pub(super) struct Notes {
    /// How many notes to store
    #[arg(long, value_name = "COUNT", default_value = "10000", value_parser = clap::value_parser!(u32).range(1100..))]
    notes: u32,
    /// How many calls of each kind to time
    #[arg(long, value_name = "COUNT", default_value = "100", value_parser = clap::value_parser!(u32).range(1..))]
    calls: u32,
}

/// One kind of call.
struct Case<'a> {
    tool: &'static str,
    /// What tells it from the tool's other cases.
    variant: &'static str,
    /// The arguments of the call with this number.
    arguments: &'a dyn Fn(usize) -> Value,
    /// A count or a list in the answer, and the least that it may be for the call to count.
    least: (&'static str, usize),
}

impl Notes {
    pub fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let (words, count) = (Words::load()?, self.notes as usize);
        let data = rig.kept(&format!("notes-{count}"));
        eprint(format!("Filling {} notes", grouped(count)));
        fill(rig, &data, &words, count)?;
        let mut client = rig.serve(&data, &READER)?;
        // Each call goes to another task. The first half of a task's notes is public.
        let root = |call: usize| CHAIN_NOTES + call * 7 % ((count - CHAIN_NOTES) / TASK_NOTES) * TASK_NOTES;
        let query = |call: usize| words.draw(root(call) + call % (TASK_NOTES / 2), BODY_WORDS)[10..16].join(" ");
        let by_id = |call| json!({"knowledge_id": id(root(call))});
        let by_task = |call| json!({"task_code": task(root(call))});
        let as_json = |call| json!({"task_code": task(root(call)), "format": "json"});
        let deep_page = |_| json!({"offset": count / 2});
        let search = |call| json!({"query": query(call)});
        let search_task = |call| json!({"query": query(call), "task_codes": [task(root(call))]});
        let chain = |call: usize| json!({"knowledge_id": id(call % 900), "max_depth": 50, "task_code": task(0)});
        let case = |tool, variant, arguments, least| Case { tool, variant, arguments, least };
        let cases = [
            case("get_knowledge", "by id", &by_id, ("knowledge_objects", 1)),
            case("get_knowledge", "by task", &by_task, ("knowledge_objects", 20)),
            case("get_knowledge", "middle page of all", &deep_page, ("knowledge_objects", 20)),
            case("search_knowledge_objects", "all notes", &search, ("results", 10)),
            case("search_knowledge_objects", "one task", &search_task, ("results", 1)),
            case("get_related_knowledge", "ten notes", &by_id, ("related", 10)),
            case("get_knowledge_tree", "one task", &by_id, ("total_nodes", TASK_NOTES / 2)),
            case("get_knowledge_tree", "50 levels of the chain", &chain, ("total_nodes", 51)),
            case("get_knowledge_graph", "one task", &by_task, ("nodes", TASK_NOTES / 2)),
            case("get_knowledge_graph", "the chain", &chain, ("nodes", 200)),
            case("export_knowledge", "one task as JSON", &as_json, ("knowledge_objects", TASK_NOTES / 2)),
            case("export_knowledge", "the chain as Markdown", &chain, ("total_count", CHAIN_NOTES)),
        ];
        let mut figures = Vec::new();
        for case in cases {
            let name = format!("{}, {}", case.tool, case.variant);
            figures.extend(case.measure(&mut client, self.calls as usize)?.figures(&name));
        }
        let memory = client.peak_megabytes();
        figures.extend(
            memory.map(|peak| Figure::new(format!("Server's peak memory, {} notes", grouped(count)), peak, "MB")),
        );
        Ok(figures)
    }
}

impl Case<'_> {
    fn measure(&self, client: &mut Client, calls: usize) -> Result<Timings> {
        let (mut timings, (field, least)) = (Timings::default(), self.least);
        for call in 0..WARM_UP_CALLS + calls {
            let arguments = (self.arguments)(call);
            let answer = timings.time(|| client.call(self.tool, &arguments))?;
            let size = answer[field].as_array().map(Vec::len).or(answer[field].as_u64().map(|size| size as usize));
            if size < Some(least) || answer["degraded"] == true {
                let (tool, message) = (self.tool, &answer["message"]);
                return Err(Error::unavailable(format!(
                    "`{tool}` {arguments} gave a short or degraded answer: {message}"
                )));
            }
        }
        timings.0.drain(..WARM_UP_CALLS);
        Ok(timings)
    }
}

/// Restores a made-up dump, with the real model, and lets the index catch up. A store that has it already is kept.
fn fill(rig: &Rig, data: &Path, words: &Words, count: usize) -> Result<()> {
    let (dump, mut lines) = (data.with_extension("jsonl"), String::new());
    for number in 0..count {
        let _ = writeln!(lines, "{}", note(words, number));
    }
    write_atomically(&dump, lines.as_bytes())?;
    let restored = rig.command("pincite", data)?.args(["notes", "restore"]).arg(&dump).output();
    let restored = restored.map_err(Error::io("restore", &dump))?;
    if !restored.status.success() {
        return Err(Error::unavailable(format!("the restore failed: {}", String::from_utf8_lossy(&restored.stderr))));
    }
    let collection = rig.collection(data)?;
    collection.store().keep_index();
    collection.store().settle_index();
    collection.store().close();
    Ok(())
}

pub(super) fn id(number: usize) -> usize {
    100_000_000_000_000 + number
}

pub(super) fn task(number: usize) -> String {
    format!("TASK-{}", number.checked_sub(CHAIN_NOTES).map_or(0, |later| 1 + later / TASK_NOTES))
}

/// A line of the dump.
pub(super) fn note(words: &Words, number: usize) -> Value {
    let (parent, visibility) = match number.checked_sub(CHAIN_NOTES).map(|later| later % TASK_NOTES) {
        None => (number.checked_sub(1), "public"),
        Some(0) => (None, "public"),
        // Only leaves are hidden, so that every tree keeps most of its size.
        Some(place) => {
            let visibility = if place < TASK_NOTES / 2 { "public" } else { ["team", "private"][place % 2] };
            (Some(number - place + (place - 1) / 2), visibility)
        }
    };
    let (text, agent) = (words.draw(number, BODY_WORDS), number % 3);
    let (author, kind) = (format!("agent-{agent}"), ["note", "decision", "question", "answer"][number % 4]);
    let tags = [format!("area-{}", number % TAGS), format!("stage-{}", number % 7)];
    let time =
        format!("2026-01-01T00:{:02}:{:02}.{:06}Z", number / 60_000_000, number / 1_000_000 % 60, number % 1_000_000);
    let event = json!({
        "id": format!("{number:032x}"), "event": "knowledge_created", "time": time, "actor": author,
        "task_code": task(number), "knowledge_id": id(number), "knowledge_type": kind, "visibility": visibility,
        "tags": tags, "correlation_id": format!("knowledge-{}", id(number)),
    });
    json!({
        "format": 1, "id": id(number), "task_code": task(number), "author_agent_name": author,
        "team": format!("team-{}", agent / 2), "created_at": time, "updated_at": time, "knowledge_type": kind,
        "title": text[..5].join(" "), "body": text.join(" "), "tags": tags, "visibility": visibility,
        "parent_knowledge_id": parent.map(id), "events": [event],
    })
}
