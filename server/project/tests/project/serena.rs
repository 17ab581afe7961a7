//! A project as Serena itself keeps it.

use serde_json::json;

use super::support::{Project, column, has_warning};

fn names(project: &Project) -> Vec<String> {
    let listing = project.ask("load_memory_tier", json!({}));
    let tiers = listing["tiers"].as_array().unwrap();
    tiers.iter().flat_map(|tier| column(&tier["memories"], "name")).map(str::to_owned).collect()
}

#[test]
fn ignored_memories_are_hidden_and_global_ones_are_read() {
    let project = Project::with(&[
        (
            ".serena/project.yml",
            "initial_prompt: Run `a && b && c && d`.\nignored_memory_patterns: ['_archive/.*', old]",
        ),
        (".serena/memories/_archive/zebra.md", "Zebras have stripes."),
        ("README.md", "A zoo."),
        (".serena/memories/old.md", "Old."),
        (".serena/memories/older.md", "Older."),
        ("../serena/memories/global/style.md", "Short lines."),
        ("../serena/memories/global/diary.md", "Mine."),
        ("../serena/serena_config.yml", "ignored_memory_patterns: [global/diary, '(?!x)']\ntimeout: .inf\n---\n"),
    ]);
    assert_eq!(names(&project), ["global/style", "older"]);
    let read = project.ask("load_memory_tier", json!({"file": "mem:global/style"}));
    assert!(read["memories"][0]["content"] == "Short lines." && has_warning(&read, "(?!x)"), "{read}");
    project.refuses("load_memory_tier", json!({"file": "_archive/zebra"}), "NOT_FOUND", "older");
    project.index();
    let ask = |with: bool| project.ask("search_with_context", json!({"query": "zebra stripes", "use_context": with}));
    assert!(!ask(true).to_string().contains("Zebras") && !ask(false).to_string().contains("Zebras"));
    assert_eq!(ask(true)["rules"][0]["content"], "Run `a && b && c && d`.");

    project.write(".serena/project.local.yml", "ignored_memory_patterns: []");
    assert_eq!(names(&project), ["_archive/zebra", "global/style", "old", "older"]);
    project.index();
    assert!(ask(false).to_string().contains("Zebras"));

    project.write(".serena/project.local.yml", "ignored_memory_patterns: [old");
    let read = project.ask("search_with_context", json!({"query": "zebra stripes"}));
    assert!(!read.to_string().contains("Zebras") && has_warning(&read, "every memory is hidden"), "{read}");
}

#[test]
fn the_core_memory_always_comes_and_leads_to_the_others() {
    let project = Project::with(&[
        (".serena/memories/core.md", "- Invoices and refunds: `mem:money/core`\n- Deploying: `mem:ops`"),
        (".serena/memories/money/core.md", "Count in cents. Partial refunds: `mem:money/x1`"),
        (".serena/memories/money/x1.md", "Round down."),
        (".serena/memories/ops.md", "Blue, then green."),
    ]);
    let recalled = |query: &str| project.ask("search_with_context", json!({"query": query}))["memories"].clone();
    assert_eq!(column(&recalled("rename a button"), "reason"), ["core"]);
    let mut chosen: Vec<_> = column(&recalled("issue a refund"), "name").into_iter().map(str::to_owned).collect();
    chosen.sort();
    assert_eq!(chosen, ["core", "money/core", "money/x1"]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_of_memories_is_followed_within_the_project() {
    let project =
        Project::with(&[(".serena/memories/a.md", "A."), ("web/.serena/memories/b.md", "B."), ("../out/c.md", "C.")]);
    for (link, target) in
        [("web", "web/.serena/memories"), ("loop", ".serena/memories"), ("top", ""), ("out", "../out")]
    {
        std::os::unix::fs::symlink(project.path(target), project.path(".serena/memories").join(link)).unwrap();
    }
    assert_eq!(names(&project), ["web/b", "a"]);
    let read = project.ask("load_memory_tier", json!({"file": "web/b"}));
    assert!(read["memories"][0]["content"] == "B." && has_warning(&read, "out was left out"), "{read}");
}
