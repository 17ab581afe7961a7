//! Browsing, scaffolding and archiving.

use serde_json::json;

use super::support::{CREAKS, DOOR, Project, column, fill_in, has_warning};

#[test]
fn an_archive_that_fails_while_writing_is_undone_and_can_be_run_again() {
    let windows_door = DOOR.replace('\n', "\r\n");
    let project = Project::with(&[
        ("openspec/specs/door/spec.md", &windows_door),
        ("openspec/changes/c/specs/door/spec.md", CREAKS),
        ("openspec/changes/c/specs/hall/gate/spec.md", CREAKS),
        ("openspec/changes/c/tasks.md", "- [x] one\n- [ ] two"),
        // The specs are written by the time that this stops the move.
        ("openspec/changes/archive", "a file in the way"),
    ]);
    let before = project.snapshot();
    project.refuses("archive_change", json!({"id": "c"}), "UNAVAILABLE", "archive");
    assert_eq!(project.snapshot(), before);

    std::fs::remove_file(project.path("openspec/changes/archive")).unwrap();
    let answer = project.ask("archive_change", json!({"id": "c"}));
    assert_eq!(column(&answer["specs"], "action"), ["updated", "created"]);
    assert!(has_warning(&answer, "1 of its 2 tasks"));
    let door = std::fs::read_to_string(project.path("openspec/specs/door/spec.md")).unwrap();
    assert!(door.contains("Creaks\r\n") && !door.replace("\r\n", "").contains('\n'), "{door:?}");
    project.refuses("archive_change", json!({"id": "c"}), "NOT_FOUND", "it is archived in");

    // As after a crash between the last spec and the move.
    std::fs::rename(project.path(answer["archived_to"].as_str().unwrap()), project.path("openspec/changes/c")).unwrap();
    assert_eq!(column(&project.ask("archive_change", json!({"id": "c"}))["specs"], "action"), ["unchanged"; 2]);
}

#[test]
fn a_spec_that_is_not_utf_8_is_read_but_never_rewritten() {
    let project = Project::with(&[("openspec/changes/c/specs/door/spec.md", CREAKS)]);
    let text = DOOR.replace("Doors.", "Café doors.");
    project.write("openspec/specs/door/spec.md", text.chars().map(|c| c as u8).collect::<Vec<_>>());
    assert_eq!(project.ask("browse_openspec", json!({"id": "door"}))["item"]["content"], text);
    let before = project.snapshot();
    project.refuses("archive_change", json!({"id": "c"}), "CONFLICT", "not UTF-8");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn nothing_is_written_when_the_settings_switch_openspec_off() {
    let project = Project::with(&[
        (".serena/pincite.toml", "[sources]\nopenspec = false"),
        ("openspec/changes/c/specs/door/spec.md", CREAKS),
    ]);
    let before = project.snapshot();
    project.refuses("archive_change", json!({"id": "c"}), "FORBIDDEN", "openspec = false");
    let draft = json!({"id": "new", "why": "y", "what_changes": "z"});
    project.refuses("create_proposal", draft, "FORBIDDEN", "openspec = false");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_scaffolded_change_is_valid_once_its_deltas_are_filled_in() {
    let project = Project::with(&[
        (".openspec/specs/door/spec.md", DOOR),
        (".openspec/project.md", "Measure twice."),
        (".openspec/changes/other/proposal.md", "## Impact\n- `src/`"),
        (".openspec/changes/archive/oil-hinges/proposal.md", "## Why\nThe doors creak at night."),
    ]);
    let draft = json!({
        "id": "creak", "why": "Doors should creak at night.\n## Impact\n```", "what_changes": "- Doors creak\n- Gates too",
        "capabilities": ["door", "yard/gate"], "affected_paths": "src/Door.cs",
    });
    let (mut dry_run, untouched) = (draft.clone(), project.snapshot());
    dry_run["dry_run"] = true.into();
    let preview = project.ask("create_proposal", dry_run.clone());
    assert_eq!(project.snapshot(), untouched);
    let answer = project.ask("create_proposal", draft.clone());
    assert_eq!((&preview["files"], answer.get("contents")), (&answer["files"], None));
    for file in answer["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap()) {
        assert_eq!(preview["contents"][file], std::fs::read_to_string(project.path(file)).unwrap());
    }
    project.refuses("create_proposal", dry_run, "CONFLICT", "already exists");
    assert_eq!(column(&answer["similar_changes"], "id"), ["oil-hinges"]);
    assert_eq!(column(&answer["conflicts"], "id"), ["other"]);
    assert_eq!(answer["conventions"]["content"], "Measure twice.");
    let conflicts = project.ask("check_proposal_conflicts", json!({"file_path": "src/Door.cs"}));
    assert_eq!(column(&conflicts["conflicts"], "id"), ["creak", "other"]);
    project.refuses("archive_change", json!({"id": "creak"}), "INVALID_INPUT", "changes no requirement");

    let before = project.snapshot();
    project.refuses("create_proposal", draft, "CONFLICT", "already exists");
    for (id, capability) in [("Not Kebab", "door"), ("archive", "door"), ("a/b", "door"), ("fine", "../up")] {
        let draft = json!({"id": id, "why": "y", "what_changes": "z", "capabilities": capability});
        project.refuses("create_proposal", draft, "INVALID_INPUT", "such as");
    }
    assert_eq!(project.snapshot(), before);

    fill_in(&project.path(".openspec/changes/creak"));
    let item = &project.ask("browse_openspec", json!({"id": "creak"}))["item"];
    assert_eq!(json!([item["valid"], item["tasks"]]), json!([true, {"done": 0, "total": 3}]));
    assert_eq!(
        column(&project.ask("archive_change", json!({"id": "creak"}))["specs"], "action"),
        ["updated", "created"]
    );
    let gate = &project.ask("browse_openspec", json!({"type": "specs", "id": "yard/gate"}))["item"];
    assert_eq!(json!([gate["valid"], gate["requirements"]]), json!([true, ["Creaks"]]));
}

#[test]
fn browsing_is_lenient() {
    let project = Project::with(&[
        ("openspec/specs/door/spec.md", DOOR),
        ("openspec/specs/old/style/spec.md", "# Old style\n\nJust prose.\n\n## Rules\n### Requirement: Loose\nText.\n"),
        ("openspec/changes/NOTES.md", "not a change"),
        ("openspec/changes/bare/tasks.md", "- [X] a\n  * [ ] b\n1. [~] c\n- [1](link)\n"),
        (
            "openspec/changes/titled/proposal.md",
            "```\n# no\n```\n# Change: Louder doors\n## Why\nThey are\ntoo quiet.\n",
        ),
        ("openspec/changes/archive/2026-01-02-second/proposal.md", "## Why\nLater."),
        ("openspec/changes/archive/2025-12-31-first/tasks.md", "- [x] a"),
        ("openspec/changes/archive/undated/proposal.md", ""),
    ]);
    let specs = project.ask("browse_openspec", json!({"type": "SPECS"}));
    let verdicts = specs["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|spec| json!([spec["id"], spec["valid"], spec["requirement_count"]]));
    assert_eq!(verdicts.collect::<Vec<_>>(), [json!(["door", true, 1]), json!(["old/style", false, 1])]);
    let proposals = project.ask("browse_openspec", json!({}));
    assert_eq!(column(&proposals["items"], "title"), ["Bare", "Louder doors"]);
    assert_eq!(proposals["items"][0]["tasks"], json!({"done": 1, "total": 3}));
    assert_eq!(
        column(&project.ask("browse_openspec", json!({"filter": "QUIET doors"}))["items"], "summary"),
        ["They are too quiet."]
    );
    let archives = project.ask("browse_openspec", json!({"type": "archives"}));
    assert_eq!(column(&archives["items"], "id"), ["2026-01-02-second", "2025-12-31-first", "undated"]);
    let second = project.ask("browse_openspec", json!({"type": "archives", "id": "second"}));
    assert_eq!(second["item"]["documents"], json!({"proposal.md": "## Why\nLater."}));
    assert_eq!(project.ask("browse_openspec", json!({"id": "door"}))["item"]["content"], DOOR);
    project.refuses("browse_openspec", json!({"type": "specs", "id": "dor"}), "NOT_FOUND", "door");
    project.refuses("browse_openspec", json!({"type": "drafts"}), "INVALID_INPUT", "proposals");
}

#[test]
fn the_settings_rules_and_guidance_reach_the_tools_that_they_are_for() {
    let config = "schema: spec-driven\ncontext: |\n  Run a && b && c && d &amp; e.\n\
        rules:\n  proposal: &both [Name the risk]\n  tasks: *both\n  design: no list\n\
        operations:\n  apply: {guidance: [Test first]}\n  archive: {guidance: [Tell support]}\n";
    let project = Project::with(&[("openspec/config.yaml", config)]);
    let made = project.ask("create_proposal", json!({"id": "c", "why": "w", "what_changes": ["x"]}));
    assert_eq!(made["conventions"]["content"], "Run a && b && c && d &amp; e.\n");
    assert_eq!(made["artifact_rules"], json!({"proposal": ["Name the risk"], "tasks": ["Name the risk"]}));
    assert_eq!(project.ask("implement_change", json!({"id": "c"}))["guidance"], json!(["Test first"]));
    assert_eq!(project.ask("archive_change", json!({"id": "c", "dry_run": true}))["guidance"], json!(["Tell support"]));

    let doubling: Vec<_> = (1..40).map(|at| format!("k{at}: [&a{at} [*a{0},*a{0}]]", at - 1)).collect();
    for (config, cause) in [(format!("k0: &a0 x\n{}", doubling.join("\n")), "budget"), ("- ".repeat(9999), "Depth")] {
        project.write("openspec/config.yaml", config);
        let brief = project.ask("implement_change", json!({"id": "c"}));
        assert!(brief["warnings"].to_string().contains(cause), "{brief}");
    }
}

#[test]
fn a_configured_store_is_never_hidden_by_a_local_change() {
    let project = Project::with(&[]);
    let draft = json!({"id": "c", "why": "w", "what_changes": ["x"]});
    for (config, code, status) in [
        ("store: [a, b]", "INVALID_INPUT", "broken"),
        ("store: 'a", "INVALID_INPUT", "broken"),
        ("store: team-plans", "FORBIDDEN", "elsewhere"),
    ] {
        project.write("openspec/config.yaml", config);
        let before = project.snapshot();
        project.refuses("create_proposal", draft.clone(), code, "store");
        assert!(project.snapshot() == before);
        let conflicts = project.ask("check_proposal_conflicts", json!({"file_path": "a.rs"}));
        assert!(conflicts["warnings"].to_string().contains("no spec or change was read"), "{conflicts}");
        assert_eq!(project.ask("get_project_state", json!({}))["sources"]["openspec"]["status"], status);
    }
    project.write("openspec/specs/door/spec.md", DOOR);
    project.ask("create_proposal", draft);
}
