//! Who may see and change what.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::support::{Agent, Place, create, draft, dump_line, get, ids, listed};

super::scenarios!(
    no_history_shows_or_counts_a_hidden_note,
    nor_does_another_history,
    a_private_note_changes_nothing_that_another_agent_reads,
    a_limit_is_filled_past_many_hidden_matches,
    hidden_words_do_not_sway_a_search,
    a_bound_caller_is_nobody_else_and_only_a_bound_one_is_system,
);

const AGENTS: [(&str, &str); 3] = [("ada", "red"), ("bo", "red"), ("cy", "blue")];
const VISIBILITIES: [&str; 3] = ["public", "team", "private"];
const TASKS: [&str; 2] = ["T-1", "T-2"];

/// What the test knows of a note.
struct Known {
    id: i64,
    author: usize,
    task: &'static str,
    visibility: &'static str,
    parent: Option<i64>,
    is_archived: bool,
    /// A word of its title that no other note has.
    secret: String,
}

impl Known {
    fn is_seen_by(&self, viewer: usize) -> bool {
        let is_in_team = self.visibility == "team" && AGENTS[viewer].1 == AGENTS[self.author].1;
        !self.is_archived && (self.visibility == "public" || is_in_team || viewer == self.author)
    }
}

fn no_history_shows_or_counts_a_hidden_note(place: &Place) {
    check_history(place, 1);
}

fn nor_does_another_history(place: &Place) {
    check_history(place, 2);
}

fn check_history(place: &Place, seed: u64) {
    let mut random = StdRng::seed_from_u64(seed);
    let (agents, mut notes) = (AGENTS.map(|(name, team)| place.agent(name, team)), Vec::new());
    for step in 1..=60 {
        let actor = random.random_range(0..3);
        write(&agents[actor], actor, &mut notes, &mut random);
        if step % 20 == 0 {
            for (viewer, agent) in agents.iter().enumerate() {
                check(agent, viewer, &notes, &mut random);
            }
        }
    }
    assert!((0..3).all(|viewer| notes.iter().filter(|note| !note.is_seen_by(viewer)).count() >= 3));
}

/// Without the arguments that this tool would refuse, if it writes.
fn for_tool(tool: &str, mut arguments: Value) -> Value {
    let known: &[&str] = match tool {
        "create_knowledge" => &["task_code", "title", "body", "tags", "parent_knowledge_id"],
        "update_knowledge" => &["knowledge_id", "title", "body", "visibility"],
        "update_knowledge_tags" => &["knowledge_id", "tags"],
        "archive_knowledge" => &["knowledge_id"],
        _ => return arguments,
    };
    arguments.as_object_mut().unwrap().retain(|key, _| known.contains(&key.as_str()));
    arguments
}

/// A random write, which must succeed or fail as the rules say.
fn write(agent: &Agent, actor: usize, notes: &mut Vec<Known>, random: &mut StdRng) {
    let (visibility, secret) = (*VISIBILITIES.choose(random).unwrap(), format!("zq{}x", notes.len()));
    let target = (!notes.is_empty() && random.random_bool(0.75)).then(|| random.random_range(0..notes.len()));
    if let Some(note) = target.filter(|_| random.random_bool(0.45)).map(|index| &mut notes[index]) {
        let tool = *["update_knowledge", "update_knowledge_tags", "archive_knowledge"].choose(random).unwrap();
        let arguments =
            for_tool(tool, json!({"knowledge_id": note.id, "visibility": visibility, "tags": ["all", "more"]}));
        if !note.is_seen_by(actor) || note.author != actor {
            agent.refused(tool, &arguments, if note.is_seen_by(actor) { "FORBIDDEN" } else { "NOT_FOUND" });
            return;
        }
        agent.call(tool, &arguments);
        note.is_archived = tool == "archive_knowledge";
        note.visibility = if tool == "update_knowledge" { visibility } else { note.visibility };
        return;
    }
    let parent = target.map(|index| &notes[index]);
    let task = parent.map_or(*TASKS.choose(random).unwrap(), |parent| parent.task);
    let mut arguments = json!({
        "task_code": task, "title": format!("Walrus {secret}"), "body": "The walrus sleeps on the ice all day long.",
        "tags": ["all"], "visibility": visibility, "parent_knowledge_id": parent.map(|parent| parent.id),
    });
    if parent.is_some_and(|parent| !parent.is_seen_by(actor)) {
        agent.refused("create_knowledge", &arguments, "NOT_FOUND");
        arguments["parent_knowledge_id"] = Value::Null;
    }
    let created = agent.call("create_knowledge", &arguments);
    assert_hides(&created, actor, notes);
    let (id, parent) = (created["id"].as_i64().unwrap(), arguments["parent_knowledge_id"].as_i64());
    notes.push(Known { id, author: actor, task, visibility, parent, is_archived: false, secret });
}

#[track_caller]
fn assert_hides(answer: &Value, viewer: usize, notes: &[Known]) {
    let text = answer.to_string();
    for note in notes.iter().filter(|note| !note.is_seen_by(viewer)) {
        assert!(!text.contains(&note.id.to_string()) && !text.contains(&note.secret), "{} is in {text}", note.id);
    }
}

/// Compares every reading tool with what the viewer may see.
fn check(agent: &Agent, viewer: usize, notes: &[Known], random: &mut StdRng) {
    let seen: Vec<&Known> = notes.iter().filter(|note| note.is_seen_by(viewer)).collect();
    let call = |tool: &str, arguments: Value| {
        let answer = agent.try_call(tool, &arguments).unwrap_or_else(|failure| failure);
        assert_hides(&answer, viewer, notes);
        answer
    };
    let limit = random.random_range(1..=seen.len() + 2);
    let page = call("get_knowledge", json!({"limit": limit}));
    assert_eq!(page["total_count"], seen.len());
    assert_eq!(ids(&page["knowledge_objects"]), seen.iter().rev().take(limit).map(|note| note.id).collect::<Vec<_>>());
    let results = call("search_knowledge_objects", json!({"query": "walrus", "limit": limit}))["results"].take();
    assert_eq!(BTreeSet::from_iter(ids(&results)).len(), limit.min(seen.len()));
    for visibility in VISIBILITIES {
        let count = seen.iter().filter(|note| note.visibility == visibility).count();
        assert_eq!(call("get_knowledge", json!({"visibility": visibility, "tags": "all"}))["total_count"], count);
    }
    for task in TASKS {
        let expected: Vec<i64> = seen.iter().filter(|note| note.task == task).map(|note| note.id).collect();
        let answers = [
            call("get_knowledge_graph", json!({"task_code": task})),
            call("export_knowledge", json!({"task_code": task, "format": "json"})),
            call("export_knowledge", json!({"task_code": task})),
        ];
        assert!(answers.iter().all(|answer| answer["total_count"] == expected.len()));
        assert!(ids(&answers[0]["nodes"]) == expected && ids(&answers[1]["knowledge_objects"]) == expected);
    }
    for note in notes.sample(random, 8) {
        let tools = ["get_knowledge", "get_knowledge_tree", "get_related_knowledge"];
        let [one, tree, related] = tools.map(|tool| call(tool, json!({"knowledge_id": note.id, "limit": limit})));
        call("search_knowledge_objects", json!({"query": note.secret}));
        if note.is_seen_by(viewer) {
            let mut branch = vec![note.id];
            for other in &seen {
                branch.extend(other.parent.is_some_and(|parent| branch.contains(&parent)).then_some(other.id));
            }
            assert!(ids(&one["knowledge_objects"]) == [note.id] && tree["total_nodes"] == branch.len(), "{tree}");
            let related = BTreeSet::from_iter(ids(&related["related"]));
            assert!(related.len() == limit.min(seen.len() - 1) && !related.contains(&note.id));
        } else {
            assert_eq!([one, tree, related], tools.map(|tool| call(tool, json!({"knowledge_id": 404}))));
        }
    }
}

fn a_private_note_changes_nothing_that_another_agent_reads(place: &Place) {
    let (ada, bo) = (place.agent("ada", "red"), place.agent("bo", "red"));
    let fields = json!({"title": "Merger plan", "body": "We buy the marmot farm.", "tags": ["deal"]});
    let public = create(&bo, fields.clone());
    create(&bo, json!({"title": "Farm", "body": "It has goats.", "tags": ["deal"], "parent_knowledge_id": public}));
    let read_all = |hidden: i64| {
        let mut answers = Vec::new();
        for (tool, arguments) in [
            ("get_knowledge", json!({})),
            ("get_knowledge", json!({"author_agent_name": "ada", "visibility": "private"})),
            ("search_knowledge_objects", json!({"query": "marmot farm in Zurich"})),
            ("get_knowledge_tree", json!({"root_knowledge_id": public})),
            ("get_knowledge_tree", json!({"root_knowledge_id": public, "max_depth": 0})),
            ("get_related_knowledge", json!({"knowledge_id": public})),
            ("get_knowledge_graph", json!({"task_code": "T-1"})),
            ("export_knowledge", json!({"task_code": "T-1", "format": "json"})),
        ] {
            let mut answer = bo.call(tool, &arguments);
            answer.as_object_mut().unwrap().remove("export_date");
            answers.push(answer);
        }
        let markdown = bo.call("export_knowledge", &json!({"task_code": "T-1"}))["markdown"].take();
        answers.push(markdown.as_str().unwrap().split_once("Notes: ").unwrap().1.into());
        let arguments = json!({"knowledge_id": hidden, "parent_knowledge_id": hidden, "tags": [], "task_code": "T-2"});
        for tool in bo.tools.iter().map(|tool| tool.name) {
            let takes_id =
                tool.contains("_knowledge") && !["search", "export", "graph"].iter().any(|w| tool.contains(w));
            answers.extend(
                takes_id.then(|| bo.refused(tool, &for_tool(tool, draft(arguments.clone())), "NOT_FOUND").into()),
            );
        }
        answers
    };
    let before = read_all(404);
    let mut private = fields.clone();
    (private["visibility"], private["parent_knowledge_id"]) = ("private".into(), public.into());
    private["body"] = "We buy the marmot farm in Zurich.".into();
    let hidden = create(&ada, private.clone());
    assert_eq!(read_all(hidden), before);
    assert!(!ids(&bo.call("create_knowledge", &draft(private.clone()))["near_duplicates"]).contains(&hidden));
    assert!(ids(&ada.call("create_knowledge", &draft(private))["near_duplicates"]).contains(&hidden));
}

fn a_limit_is_filled_past_many_hidden_matches(place: &Place) {
    let agent = place.unbound();
    let weak = create(&agent, json!({"title": "Trip", "body": "We saw gulls, boats, a walrus and a lighthouse."}));
    for _ in 0..70 {
        create(
            &agent,
            json!({"title": "Walrus", "body": "Walrus.", "visibility": "private", "requesting_agent": "bo"}),
        );
    }
    let answer = agent.call("search_knowledge_objects", &json!({"query": "walrus", "limit": 1}));
    assert_eq!((ids(&answer["results"]), listed(&agent, &json!({"limit": 1}))), (vec![weak], vec![weak]));
}

fn hidden_words_do_not_sway_a_search(place: &Place) {
    let note = |id: i64, body: String, visibility: &str| {
        let mut line = dump_line(id, None);
        (line["body"], line["visibility"]) = (body.into(), visibility.into());
        line
    };
    // More matches than a search takes as candidates, and no two of one length.
    let body = |id: usize| format!("{} {}", ["walrus", "marmot"][id % 2], "ice ".repeat(id));
    place.restore((1..=120).map(|id| note(id, body(id as usize), "public")));
    let search = || place.agent("bo", "").call("search_knowledge_objects", &json!({"query": "walrus marmot"}));
    let before = search();
    assert_eq!(before["result_count"], 10);
    place.restore((201..=300).map(|id| note(id, "walrus".into(), "private")));
    assert_eq!(search(), before);
}

fn a_bound_caller_is_nobody_else_and_only_a_bound_one_is_system(place: &Place) {
    let (ada, anybody) = (place.agent("ada", "red"), place.unbound());
    for tool in ada.tools.iter().map(|tool| tool.name) {
        let naming = |key: &str, agent: &str| {
            let mut arguments = for_tool(tool, draft(json!({"knowledge_id": 1, "query": "q", "tags": []})));
            arguments[key] = agent.into();
            arguments
        };
        ada.refused(tool, &naming("requesting_agent", "bo"), "FORBIDDEN");
        ada.refused(tool, &naming("requesting_agent_name", "system"), "FORBIDDEN");
        anybody.refused(tool, &naming("requesting_agent", " System "), "FORBIDDEN");
    }
    ada.refused("create_knowledge", &draft(json!({"author_agent_name": "bo"})), "FORBIDDEN");
    let public = create(&ada, json!({"author_agent_name": "ada", "requesting_agent": "ada"}));
    let for_red = create(&ada, json!({"visibility": "team"}));
    let for_teamless = create(&anybody, json!({"visibility": "team"}));
    assert_eq!(get(&anybody, for_teamless)["author_agent_name"], "agent");
    assert_eq!(listed(&anybody, &json!({"requesting_agent": "bo"})), [for_teamless, public]);
    assert_eq!(listed(&ada, &json!({})), [for_red, public]);

    // The note stays with the team that it was written in.
    let moved = place.agent("ada", "blue");
    moved.call("update_knowledge", &json!({"knowledge_id": for_red, "title": "Edited"}));
    assert_eq!(listed(&place.agent("cy", "blue"), &json!({})), [public]);

    let system = place.agent("system", "");
    system.refused("update_knowledge", &json!({"knowledge_id": public, "title": "Edited"}), "FORBIDDEN");
    system.refused("archive_knowledge", &json!({"knowledge_id": for_red}), "NOT_FOUND");
    system.call("archive_knowledge", &json!({"knowledge_id": public}));
    assert_eq!(place.events("T-1").last().unwrap()["actor"], "system");
}
