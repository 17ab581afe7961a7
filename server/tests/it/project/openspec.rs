//! Browsing, validating, scaffolding and archiving, against what the official tool does.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::support::{Project, column, files_in, has_warning, seed};
use crate::harness::Sandbox;

const DOOR: &str =
    "# door\n## Purpose\nDoors.\n## Requirements\n### Requirement: Opens\nIt SHALL.\n#### Scenario: Push\n- step\n";
const CREAKS: &str = "## ADDED Requirements\n### Requirement: Creaks\nIt SHALL.\n#### Scenario: Night\n- step\n";

/// The `--- name` parts of a case, each with its text.
fn parts(case: &str) -> Vec<(&str, String)> {
    let mut parts: Vec<(&str, String)> = Vec::new();
    for line in case.lines() {
        match (line.strip_prefix("--- "), parts.last_mut()) {
            (Some(name), _) => parts.push((name, String::new())),
            (None, Some((_, text))) => text.extend([line, "\n"]),
            (None, None) => {}
        }
    }
    parts
}

#[test]
fn verdicts_and_merges_are_those_of_the_official_tool() {
    let mut cases = include_str!("openspec_cases.txt").split("=== ");
    let base = parts(cases.next().unwrap());
    let mut project = Project::with(&[]);
    for case in cases {
        let title = case.lines().next().unwrap();
        let _ = std::fs::remove_dir_all(project.path("openspec"));
        let (outcomes, inputs): (Vec<_>, Vec<_>) = parts(case).into_iter().partition(|(name, _)| name.contains(' '));
        for (path, text) in base.iter().chain(&inputs) {
            project.write(&format!("openspec/{path}"), text);
        }
        let before = project.snapshot();
        let mut expected = files_in(&project.path("openspec/specs"));
        for (outcome, text) in outcomes {
            match outcome.split_once(" specs/").unwrap() {
                ("deleted", path) => expected.remove(path),
                (_, path) => expected.insert(path.to_owned(), text.into_bytes()),
            };
        }

        let listed = project.ask("browse_openspec", json!({"type": "proposals"}));
        assert_eq!(listed["items"][0]["valid"], title.contains(": valid"), "{title}: {listed}");
        let rehearsal = project.call("archive_change", json!({"id": "c", "dry_run": true}));
        assert!(project.snapshot() == before, "{title}: a dry run wrote");
        let result = project.call("archive_change", json!({"id": "c"}));
        assert_eq!([rehearsal.is_ok(), result.is_ok()], [title.ends_with("archived"); 2], "{title}: {result:?}");
        match result {
            Ok(answer) => {
                assert_eq!(files_in(&project.path("openspec/specs")), expected, "{title}");
                assert!(project.path(answer["archived_to"].as_str().unwrap()).join("proposal.md").is_file(), "{title}");
                assert!(!project.path("openspec/changes/c").exists(), "{title}");
            }
            Err(_) => assert!(project.snapshot() == before, "{title}: a failed archive wrote"),
        }
    }
}

#[test]
fn an_archive_that_fails_while_writing_is_undone_and_can_be_run_again() {
    let windows_door = DOOR.replace('\n', "\r\n");
    let mut project = Project::with(&[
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

#[cfg(unix)]
#[test]
fn nothing_is_written_without_the_flag_or_outside_the_openspec_folder() {
    let files = [("openspec/changes/c/specs/door/spec.md", CREAKS), ("src/door/spec.md", DOOR)];
    let draft = json!({"id": "new", "why": "y", "what_changes": "z"});
    let mut project = Project::serving(&files, &[]);
    let before = project.snapshot();
    project.refuses("archive_change", json!({"id": "c"}), "FORBIDDEN", "--allow-project-writes");
    project.refuses("create_proposal", draft, "FORBIDDEN", "--allow-project-writes");
    assert_eq!(project.snapshot(), before);

    let mut project = Project::with(&files);
    std::os::unix::fs::symlink(project.path("src"), project.path("openspec/specs")).unwrap();
    let before = project.snapshot();
    project.refuses("archive_change", json!({"id": "c"}), "FORBIDDEN", "links outside openspec/");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_scaffolded_change_is_valid_once_its_deltas_are_filled_in() {
    let mut project = Project::with(&[
        (".openspec/specs/door/spec.md", DOOR),
        (".openspec/project.md", "Measure twice."),
        (".openspec/changes/other/proposal.md", "## Impact\n- `src/`"),
        (".openspec/changes/archive/oil-hinges/proposal.md", "## Why\nThe doors creak at night."),
    ]);
    let draft = json!({
        "id": "creak", "why": "Doors should creak at night.\n## Impact\n```", "what_changes": "- Doors creak\n- Gates too",
        "capabilities": ["door", "yard/gate"], "affected_paths": "src/Door.cs",
    });
    let answer = project.ask("create_proposal", draft.clone());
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

fn fill_in(change: &Path) {
    for (path, content) in files_in(&change.join("specs")) {
        let requirement = CREAKS.split_once('\n').unwrap().1;
        std::fs::write(change.join("specs").join(path), [&content, requirement.as_bytes()].concat()).unwrap();
    }
}

#[test]
fn browsing_is_lenient() {
    let mut project = Project::with(&[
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

/// `OPENSPEC_PROJECT` names a folder with an `openspec/` in it. The default is the sample project.
#[test]
#[ignore = "needs the official `openspec` command on the PATH"]
fn a_whole_project_fares_as_with_the_official_tool() {
    let original = std::env::var_os("OPENSPEC_PROJECT").map_or_else(seed, Into::into).join("openspec");
    let official = |folder: &Path, arguments: &[&str]| {
        let mut command = Command::new("openspec");
        command.args(arguments).current_dir(folder).env("OPENSPEC_TELEMETRY", "0").env("OPENSPEC_NO_UPDATE_CHECK", "1");
        command.output().expect("`openspec` is on the PATH")
    };
    // Nothing here needs the index, and a large project would keep the model busy for minutes.
    let mut project = Project::with(&[(".pinciteignore", "openspec/\n")]);
    let (ours, theirs) = (project.path(""), Sandbox::new());
    let reset = |folder: &Path| {
        let _ = std::fs::remove_dir_all(folder.join("openspec"));
        theirs.copy(&original, folder.join("openspec").to_str().unwrap());
    };
    reset(&ours);

    let report: serde_json::Value =
        serde_json::from_slice(&official(&ours, &["validate", "--all", "--json"]).stdout).unwrap();
    let verdicts = |items: &serde_json::Value, kind: Option<&str>| -> BTreeMap<String, bool> {
        let items = items.as_array().unwrap().iter().filter(|item| kind.is_none_or(|kind| item["type"] == kind));
        items.map(|item| (item["id"].as_str().unwrap().to_owned(), item["valid"] == true)).collect()
    };
    let specs = verdicts(&project.ask("browse_openspec", json!({"type": "specs"}))["items"], None);
    let changes = verdicts(&project.ask("browse_openspec", json!({"type": "proposals"}))["items"], None);
    assert_eq!(specs, verdicts(&report["items"], Some("spec")));
    assert_eq!(changes, verdicts(&report["items"], Some("change")));

    let capabilities = [specs.keys().next().unwrap(), "brand/new"];
    project.ask(
        "create_proposal",
        json!({"id": "probe", "why": "To see.", "what_changes": "All", "capabilities": capabilities}),
    );
    fill_in(&ours.join("openspec/changes/probe"));
    for arguments in [["validate", "probe", "--strict"], ["archive", "probe", "--yes"]] {
        let output = official(&ours, &arguments);
        assert!(output.status.success(), "{output:?}");
    }

    let mut archived = 0;
    for (id, valid) in &changes {
        reset(&ours);
        reset(&theirs.path(""));
        let result = project.call("archive_change", json!({"id": id}));
        assert_eq!(
            result.is_ok(),
            official(&theirs.path(""), &["archive", id, "--yes", "--json"]).status.success(),
            "{id}: {result:?}"
        );
        assert!(files_in(&ours.join("openspec")) == files_in(&theirs.path("openspec")), "{id}: the files differ");
        archived += usize::from(*valid && result.is_ok());
    }
    let valid = changes.values().filter(|valid| **valid).count();
    println!("{} specs and {} changes agree; {archived} of {valid} valid changes archive", specs.len(), changes.len());
}
