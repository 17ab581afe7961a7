//! Validating and archiving, against the official tool: as recorded, and by running it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::support::{Project, copy, files_in, fill_in, repository, seed};

const VERSION: &str = "1.13.2";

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
    let project = Project::with(&[]);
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
fn ci_runs_the_comparison_with_the_version_that_the_docs_name() {
    let read = |path| std::fs::read_to_string(repository().join(path)).unwrap();
    let (script, package) = (read(".ci/run"), format!("@fission-ai/openspec@{VERSION}"));
    assert!(script.contains(&package) && read("docs/project.md").contains(&package));
    assert!(script.contains("--test project -- --ignored"));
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
    let project = Project::with(&[]);
    let version = official(&project.path(""), &["--version"]).stdout;
    assert_eq!(String::from_utf8_lossy(&version).trim(), VERSION, "install @fission-ai/openspec@{VERSION}");
    let (ours, theirs) = (project.path(""), tempfile::tempdir().unwrap());
    let reset = |folder: &Path| {
        let _ = std::fs::remove_dir_all(folder.join("openspec"));
        copy(&original, &folder.join("openspec"));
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
        reset(theirs.path());
        let result = project.call("archive_change", json!({"id": id}));
        assert_eq!(
            result.is_ok(),
            official(theirs.path(), &["archive", id, "--yes", "--json"]).status.success(),
            "{id}: {result:?}"
        );
        assert!(
            files_in(&ours.join("openspec")) == files_in(&theirs.path().join("openspec")),
            "{id}: the files differ"
        );
        archived += usize::from(*valid && result.is_ok());
    }
    let valid = changes.values().filter(|valid| **valid).count();
    println!("{} specs and {} changes agree; {archived} of {valid} valid changes archive", specs.len(), changes.len());
}
