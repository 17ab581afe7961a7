//! What each tool does with good input and with bad.

use serde_json::{Value, json};

use super::support::{Place, create, draft, dump_line, found, get, ids, listed};

super::scenarios!(
    a_note_comes_back_as_it_was_written,
    notes_are_filtered_and_paged,
    search_goes_by_keywords_and_meaning,
    one_long_note_does_not_crowd_out_the_rest,
    links_make_a_tree_a_graph_and_related_notes,
    changes_and_archiving_are_logged,
    a_chain_of_a_thousand_parents_is_read_in_parts,
    bad_input_names_its_field_and_stores_nothing,
    exports_are_grouped_by_type_or_whole,
);

fn a_note_comes_back_as_it_was_written(place: &Place) {
    let ada = place.agent("ada", "red");
    assert_eq!(ada.call("get_knowledge", &json!({})), json!({"knowledge_objects": [], "total_count": 0}));
    assert!(found(&ada, "anything").is_empty());
    let fields = json!({
        "task_code": "AUTH-12", "knowledge_type": "decision", "title": "Rotate refresh tokens 🦦", "tags": ["Auth", "界"],
        "body": "  A refresh token is good for one use.\r\n\nA second use revokes its whole family.\n", "visibility": "team",
        "confidence_score": 0.1, "artifacts": {"z": [1, 2.5, null], "big": 9_007_199_254_740_993_u64},
    });
    let mut note = ada.call("create_knowledge", &fields);
    assert_eq!(note.as_object_mut().unwrap().remove("near_duplicates"), Some(json!([])));
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(note[name], *value, "{name}");
    }
    let (id, created) = (note["id"].as_i64().unwrap(), note["created_at"].as_str().unwrap());
    assert!((1..1 << 53).contains(&id) && created.ends_with('Z') && note["updated_at"] == created);
    assert!(chrono::DateTime::parse_from_rfc3339(created).is_ok() && note["author_agent_name"] == "ada");
    assert_eq!(get(&ada, id), note);

    let again = json!({"title": "Rotate the refresh tokens", "body": fields["body"], "tags": "auth"});
    let again = ada.call("create_knowledge", &draft(again));
    assert_eq!(ids(&again["near_duplicates"]), [id]);
    assert!(again["knowledge_type"] == "note" && again["visibility"] == "public");

    let sloppy = json!({
        "taskCode": "t-1", "title": "Lunch", "body": "Soup.", "knowledge_type": "HandOff", "tags": "[\"a\", \"A\", \"b\"]",
        "parent_knowledge_id": again["id"].to_string(), "confidence_score": "1", "visibility": "", "artifacts": null,
        "requesting_agent_name": "ada",
    });
    let sloppy = place.unbound().call("create_knowledge", &sloppy);
    assert_eq!((&sloppy["tags"], &sloppy["near_duplicates"]), (&json!(["a", "b"]), &json!([])), "{sloppy}");
    assert!(
        sloppy["knowledge_type"] == "handoff"
            && sloppy["parent_knowledge_id"] == again["id"]
            && sloppy["confidence_score"] == 1.0
    );
}

fn bad_input_names_its_field_and_stores_nothing(place: &Place) {
    let agent = place.unbound();
    let longest = json!({"title": "界".repeat(200), "tags": (0..20).map(|n| format!("{n:界>50}")).collect::<Vec<_>>()});
    let id = create(&agent, longest);
    let before = place.dump();
    let deep = (0..17).fold(json!(1), |inner, _| json!({"a": inner}));
    for (field, value, code) in [
        ("title", json!(""), "INVALID_INPUT"),
        ("title", json!(" \n"), "INVALID_INPUT"),
        ("title", json!("x".repeat(201)), "INVALID_INPUT"),
        ("body", json!(null), "INVALID_INPUT"),
        ("body", json!("x".repeat(50_001)), "INVALID_INPUT"),
        ("task_code", json!(" "), "INVALID_INPUT"),
        ("tags", json!(["x".repeat(51)]), "INVALID_INPUT"),
        ("tags", json!(["a", ""]), "INVALID_INPUT"),
        ("tags", json!((0..21).collect::<Vec<_>>()), "INVALID_INPUT"),
        ("confidence_score", json!(1.5), "INVALID_INPUT"),
        ("confidence_score", json!("high"), "INVALID_INPUT"),
        ("knowledge_type", json!("rumour"), "INVALID_INPUT"),
        ("visibility", json!("secret"), "INVALID_INPUT"),
        ("artifacts", json!([1]), "INVALID_INPUT"),
        ("artifacts", json!({"log": "x".repeat(70_000)}), "INVALID_INPUT"),
        ("artifacts", deep, "INVALID_INPUT"),
        ("parent_knowledge_id", json!(404), "NOT_FOUND"),
        ("parent_knowledge_id", json!("first"), "INVALID_INPUT"),
        ("sources", json!(["docs/none.md:1-2"]), "NOT_FOUND"),
        ("author_agent_name", json!("somebody"), "FORBIDDEN"),
    ] {
        let message = agent.refused("create_knowledge", &draft(json!({field: value})), code);
        assert!(message.contains(&format!("`{field}`")), "{message}");
    }
    for (tool, arguments, field) in [
        ("create_knowledge", draft(json!({"task_code": "T-2", "parent_knowledge_id": id})), "parent_knowledge_id"),
        ("get_knowledge", json!({"since": "last week"}), "since"),
        ("get_knowledge", json!({"since": "2026-02-30"}), "since"),
        ("get_knowledge", json!({"since": "01-02-03"}), "since"),
        ("get_knowledge", json!({"offset": -1}), "offset"),
        ("get_knowledge", json!({"knowledge_types": ["rumour"]}), "knowledge_types"),
        ("search_knowledge_objects", json!({"query": " "}), "query"),
        ("update_knowledge", json!({"knowledge_id": id}), "title"),
        ("update_knowledge", json!({"knowledge_id": id, "title": " ", "body": "New."}), "title"),
        ("update_knowledge", json!({"knowledge_id": id, "confidence_score": -0.1}), "confidence_score"),
        ("update_knowledge_tags", json!({"knowledge_id": id}), "tags"),
        ("update_knowledge_tags", json!({"knowledge_id": id, "tags": ["x".repeat(51)]}), "tags"),
        ("archive_knowledge", json!({}), "knowledge_id"),
        ("get_knowledge_tree", json!({}), "root_knowledge_id"),
        ("get_knowledge_graph", json!({}), "task_code"),
        ("export_knowledge", json!({"task_code": "T-1", "format": "pdf"}), "format"),
    ] {
        let message = agent.refused(tool, &arguments, "INVALID_INPUT");
        assert!(message.contains(&format!("`{field}`")), "{message}");
    }
    assert_eq!(place.dump(), before);
}

fn notes_are_filtered_and_paged(place: &Place) {
    let agent = place.unbound();
    let first = create(&agent, json!({"knowledge_type": "question", "tags": ["db", "slow query"]}));
    let second = create(&agent, json!({"knowledge_type": "answer", "tags": ["DB"], "requesting_agent": "bo"}));
    let third = create(&agent, json!({"task_code": "T-2", "tags": ["ui"], "visibility": "private"}));
    let since = get(&agent, second)["created_at"].take();
    for (filters, expected) in [
        (json!({}), vec![third, second, first]),
        (json!({"task_code": "t-1"}), vec![second, first]),
        (json!({"knowledge_types": ["question", "note"]}), vec![third, first]),
        (json!({"author_agent_name": "bo"}), vec![second]),
        (json!({"visibility": "private"}), vec![third]),
        (json!({"tags": ["Slow Query", "ui"]}), vec![third, first]),
        (json!({"tags": "db", "knowledge_types": "answer"}), vec![second]),
        (json!({"tags": []}), vec![third, second, first]),
        (json!({"since": since}), vec![third, second]),
        (json!({"since": "2001-01-01 09:30"}), vec![third, second, first]),
        (json!({"since": "2200-01-01"}), vec![]),
    ] {
        let answer = agent.call("get_knowledge", &filters);
        assert_eq!(ids(&answer["knowledge_objects"]), expected, "{filters}");
        assert_eq!(answer["total_count"], expected.len());
    }
    let page = agent.call("get_knowledge", &json!({"limit": 1, "offset": 1}));
    assert!(ids(&page["knowledge_objects"]) == [second] && page["total_count"] == 3 && page["next_offset"] == 2);
    assert!(listed(&agent, &json!({"offset": 1e18})).is_empty());
}

fn search_goes_by_keywords_and_meaning(place: &Place) {
    let agent = place.unbound();
    let note = |fields| create(&agent, fields);
    let login = note(json!({"title": "Sign-in fails", "body": "Users cannot log in once their password has expired."}));
    let in_title = note(json!({"title": "Gearbox", "body": "Looked at the unit on Monday.", "task_code": "T-2"}));
    let in_body = note(json!({"title": "Unit", "body": "Looked at the gearbox on Monday."}));
    let tagged =
        note(json!({"title": "Rota", "body": "Who works when.", "tags": ["INV-204"], "knowledge_type": "handoff"}));
    let sure = note(json!({"title": "Kiln", "body": "Fire it slowly.", "confidence_score": 0.9}));
    let unsure = note(json!({"title": "Kiln", "body": "Fire it slowly.", "confidence_score": 0.2}));
    let wide =
        note(json!({"title": "在庫", "body": format!("İ{}東京の倉庫で数える{}", "界".repeat(300), "🦦".repeat(300))}));

    let search = |arguments: Value| agent.call("search_knowledge_objects", &arguments)["results"].take();
    let by_meaning = search(json!({"query": "authentication problem"}));
    assert!(ids(&by_meaning)[0] == login && by_meaning[0]["matched_fields"] == json!([]), "{by_meaning}");
    let gearbox = search(json!({"query": "gearboxes", "limit": 2}));
    assert_eq!(ids(&gearbox), [in_title, in_body]);
    assert_eq!([&gearbox[0]["matched_fields"], &gearbox[1]["matched_fields"]], [&json!(["title"]), &json!(["body"])]);
    assert_eq!(gearbox[1]["snippet"], "Looked at the gearbox on Monday.");
    let score = |index: usize| gearbox[index]["relevance_score"].as_f64().unwrap();
    assert!(1.0 >= score(0) && score(0) > score(1) && score(1) > 0.0);
    let by_tag = search(json!({"query": "inv-204"}));
    assert!(ids(&by_tag)[0] == tagged && by_tag[0]["matched_fields"] == json!(["tags"]));
    assert_eq!(ids(&search(json!({"query": "kiln", "limit": 2}))), [sure, unsure]);
    let japanese = search(json!({"query": "倉庫"}));
    assert!(ids(&japanese)[0] == wide && japanese[0]["snippet"].as_str().unwrap().contains("倉庫"), "{japanese}");
    assert_eq!(ids(&search(json!({"query": "gearbox", "task_codes": ["T-1"], "limit": 1}))), [in_body]);
    assert_eq!(ids(&search(json!({"query": "gearbox rota", "knowledge_types": ["handoff"]}))), [tagged]);
    assert_eq!(ids(&search(json!({"query": "gearbox rota", "tags": ["inv-204"]}))), [tagged]);
    assert_eq!(search(json!({"query": "gearbox", "visibility": "team"})), json!([]));
    let nothing = agent.call("search_knowledge_objects", &json!({"query": "when should I prune climbing roses?"}));
    assert!(nothing["result_count"] == 0 && nothing["message"].is_string(), "{nothing}");
}

fn one_long_note_does_not_crowd_out_the_rest(place: &Place) {
    let agent = place.unbound();
    let ending = "\n\n# Last\n\nFinally, the marmot chewed through the power cable.";
    // Each paragraph is a passage, and there are more of them than a search first asks for.
    let mut body = ("The deployment pipeline is slow. ".repeat(18) + "\n\n").repeat(84);
    body.replace_range(50_000 - ending.len().., ending);
    let long = create(&agent, json!({"title": "Deployment pipeline", "body": body}));
    let short = create(&agent, json!({"title": "Lunch", "body": "We ate soup and bread by the oil pipeline."}));
    assert_eq!(found(&agent, "slow deployment pipeline"), [long, short]);
    let hit = agent.call("search_knowledge_objects", &json!({"query": "marmot"}))["results"][0].take();
    let snippet = hit["snippet"].as_str().unwrap();
    assert!(
        hit["knowledge"]["id"] == long && snippet.starts_with('…') && snippet.ends_with("power cable."),
        "{snippet}"
    );
}

fn links_make_a_tree_a_graph_and_related_notes(place: &Place) {
    let agent = place.unbound();
    let note = |fields| create(&agent, fields);
    let question = note(json!({"title": "Which queue?", "tags": ["infra"]}));
    let body = "Store the background jobs in a Postgres table and poll it.";
    let answer =
        note(json!({"title": "Job queue", "body": body, "tags": ["db", "infra"], "parent_knowledge_id": question}));
    let sibling = note(json!({"title": "Ask Bo", "parent_knowledge_id": question}));
    let child = note(json!({"title": "Agreed", "parent_knowledge_id": answer}));
    let alike = note(json!({"task_code": "T-2", "title": "Task queue", "body": "Workers poll a SQL table for jobs."}));
    let tagged = note(json!({"task_code": "T-2", "title": "Cake", "body": "It is Bo's birthday.", "tags": ["DB"]}));
    note(json!({"task_code": "T-2", "title": "Roses", "body": "Prune them in March."}));

    let tree = agent.call("get_knowledge_tree", &json!({"root_knowledge_id": question}));
    let branch = &tree["tree"]["children"][0];
    assert!(tree["total_nodes"] == 4 && tree["tree"]["depth"] == 0 && tree["truncated"] == false, "{tree}");
    assert_eq!((ids(&tree["tree"]["children"]), ids(&branch["children"])), (vec![answer, sibling], vec![child]));
    assert_eq!(branch["children"][0]["depth"], 2);
    let shallow = agent.call("get_knowledge_tree", &json!({"root_knowledge_id": question, "max_depth": 1}));
    let level = &shallow["tree"]["children"];
    assert!(shallow["total_nodes"] == 3 && level[0]["truncated"] == true && level[1].get("truncated").is_none());

    let related = agent.call("get_related_knowledge", &json!({"knowledge_id": answer}))["related"].take();
    assert_eq!(ids(&related), [question, child, sibling, alike, tagged]);
    let reasons: Vec<_> = related.as_array().unwrap().iter().map(|entry| entry["reason"].as_str().unwrap()).collect();
    assert_eq!(reasons, ["parent", "child", "sibling", "similar_meaning", "shared_tags"]);
    assert_eq!(related[4]["shared_tags"], json!(["db"]));
    let two = agent.call("get_related_knowledge", &json!({"knowledge_id": answer, "limit": 2}));
    assert_eq!(ids(&two["related"]), [question, child]);

    let graph = agent.call("get_knowledge_graph", &json!({"task_code": "T-1"}));
    assert_eq!(ids(&graph["nodes"]), [question, answer, sibling, child]);
    let below = |source: i64, target: i64| json!({"source": source, "target": target, "type": "parent_child"});
    let shared = json!({"source": question, "target": answer, "type": "shared_tag", "tags": ["infra"]});
    assert_eq!(
        graph["edges"],
        json!([below(question, answer), below(question, sibling), below(answer, child), shared])
    );

    agent.call("archive_knowledge", &json!({"knowledge_id": answer}));
    let tree = agent.call("get_knowledge_tree", &json!({"root_knowledge_id": question}));
    assert!(tree["total_nodes"] == 2 && ids(&tree["tree"]["children"]) == [sibling]);
    assert_eq!(get(&agent, child)["parent_knowledge_id"], Value::Null);
}

fn exports_are_grouped_by_type_or_whole(place: &Place) {
    let ada = place.agent("ada", "");
    let types =
        ["note", "artifact", "step_output", "handoff", "answer", "question", "resolution", "blocker", "decision"];
    let all = types.map(|kind| {
        let body = "# Heading\n\n```\nnever closed";
        create(&ada, json!({"knowledge_type": kind, "title": format!("<b>\n{kind}"), "tags": ["x", "y"], "body": body}))
    });
    create(&ada, json!({"task_code": "T-2"}));

    let export = ada.call("export_knowledge", &json!({"task_code": "T-1", "format": "JSON"}));
    assert!(export["task_code"] == "T-1" && export["exported_by"] == "ada" && export["total_count"] == 9);
    assert!(chrono::DateTime::parse_from_rfc3339(export["export_date"].as_str().unwrap()).is_ok());
    assert_eq!(export["knowledge_objects"], json!(all.map(|id| get(&ada, id))));

    let export = ada.call("export_knowledge", &json!({"task_code": "T-1"}));
    let markdown = export["markdown"].as_str().unwrap();
    let headings: Vec<&str> = markdown.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    let order = "Decisions, Blockers, Resolutions, Questions, Answers, Hand-offs, Step outputs, Artifacts, Notes";
    assert_eq!(headings.join(", "), order);
    let created = get(&ada, all[2])["created_at"].as_str().unwrap()[..16].replace('T', " ");
    let entry = format!(
        "## Step outputs\n\n### \\<b\\> step_output\n\n- Id: {}\n- Author: ada\n- Date: {created} UTC\n- Tags: x, y\n\n\
         > # Heading\n>\n> ```\n> never closed\n\n## Artifacts",
        all[2]
    );
    assert!(markdown.starts_with("# Knowledge for T-1\n") && markdown.contains(&entry), "{markdown}");
}

fn changes_and_archiving_are_logged(place: &Place) {
    let ada = place.agent("ada", "");
    let id = create(&ada, json!({"title": "Walrus", "body": "Zeppelin", "tags": ["old"], "confidence_score": 0.5}));
    let other = create(&ada, json!({"task_code": "T-2"}));
    let tagged = ada.call("update_knowledge_tags", &json!({"knowledge_id": id, "tags": ["new"]}));
    assert!(tagged["tags"] == json!(["new"]) && tagged["updated_at"].as_str() > tagged["created_at"].as_str());
    assert!(listed(&ada, &json!({"tags": "old"})).is_empty() && listed(&ada, &json!({"tags": "new"})) == [id]);
    assert_eq!(ada.call("update_knowledge_tags", &json!({"knowledge_id": id, "tags": ["new"]})), tagged);

    let edited = ada.call("update_knowledge", &json!({"knowledge_id": id, "body": "Porridge", "visibility": "team"}));
    assert!(edited["title"] == "Walrus" && edited["confidence_score"] == 0.5 && edited == get(&ada, id));
    assert!(found(&ada, "zeppelin").is_empty() && found(&ada, "porridge") == [id]);
    assert_eq!(ada.call("update_knowledge_tags", &json!({"knowledge_id": id, "tags": []}))["tags"], json!([]));

    let archived = ada.call("archive_knowledge", &json!({"knowledge_id": id, "reason": "Outdated"}));
    assert!(archived["archived"] == true && listed(&ada, &json!({})) == [other]);
    assert!(found(&ada, "porridge").is_empty());
    for tool in ["get_knowledge", "get_related_knowledge", "get_knowledge_tree", "archive_knowledge"] {
        ada.refused(tool, &json!({"knowledge_id": id}), "NOT_FOUND");
    }
    let stored = place.dump();
    assert!(stored[0]["archived"] == true && stored[0]["body"] == "Porridge");

    let mut events = place.events("T-1");
    let names: Vec<&str> = events.iter().map(|event| &event["event"].as_str().unwrap()["knowledge_".len()..]).collect();
    assert_eq!(names, ["created", "updated", "updated", "updated", "archived"]);
    assert!(events[0]["tags"] == json!(["old"]) && events[0]["visibility"] == "public");
    let time = archived["archived_at"].as_str().unwrap();
    events[4].as_object_mut().unwrap().remove("id");
    let expected = json!({
        "event": "knowledge_archived", "time": time, "actor": "ada", "task_code": "T-1", "knowledge_id": id,
        "knowledge_type": "note", "visibility": "team", "tags": [], "reason": "Outdated",
        "correlation_id": format!("knowledge-{id}"),
    });
    assert_eq!(events[4], expected);
}

fn a_chain_of_a_thousand_parents_is_read_in_parts(place: &Place) {
    place.restore((1..=1001).map(|id| dump_line(id, (id > 1).then(|| id - 1))));
    let agent = place.unbound();
    let (mut root, mut steps) = (1, 0);
    loop {
        let tree = agent.call("get_knowledge_tree", &json!({"root_knowledge_id": root, "max_depth": 100_000}));
        let last = std::iter::successors(Some(&tree["tree"]), |node| node["children"].get(0)).last().unwrap();
        (root, steps) = (last["knowledge"]["id"].as_i64().unwrap(), steps + last["depth"].as_i64().unwrap());
        if last["truncated"] != true {
            break;
        }
    }
    assert_eq!((root, steps), (1001, 1000));
    assert_eq!(ids(&agent.call("get_related_knowledge", &json!({"knowledge_id": 500}))["related"])[..2], [499, 501]);
    let graph = agent.call("get_knowledge_graph", &json!({"task_code": "T-1"}));
    let length = |list: &Value| list.as_array().unwrap().len();
    assert!(graph["truncated"] == true && (length(&graph["nodes"]), length(&graph["edges"])) == (200, 1000));
    let first = agent.call("export_knowledge", &json!({"task_code": "T-1", "format": "json"}));
    let rest =
        agent.call("export_knowledge", &json!({"task_code": "T-1", "format": "json", "offset": first["next_offset"]}));
    assert_eq!(
        [ids(&first["knowledge_objects"]), ids(&rest["knowledge_objects"])].concat(),
        (1..=1001).collect::<Vec<_>>()
    );
    assert!(rest.get("next_offset").is_none());
}
