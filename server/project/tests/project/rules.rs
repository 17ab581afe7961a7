//! Which files of instructions for agents apply to a task.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::support::{Project, column, has_warning};

#[track_caller]
fn rules_for(project: &Project, query: &str, file: &str) -> Vec<String> {
    let answer = project.ask("search_with_context", json!({"query": query, "file_path": file}));
    let (paths, reasons) = (column(&answer["rules"], "path"), column(&answer["rules"], "reason"));
    paths.iter().zip(reasons).map(|(path, reason)| format!("{path} {reason}")).collect()
}

#[test]
fn the_files_above_a_file_apply_nearest_first_and_each_text_comes_once() {
    let project = Project::with(&[
        ("AGENTS.md", "---\n\nUse tabs.\n\n---\nAlways."),
        ("CLAUDE.md", "@AGENTS.md\n"),
        ("api/AGENTS.md", "Version every route."),
        ("api/CLAUDE.md", "Version every route.\r\n"),
        ("api/pay/AGENTS.md", "Hidden by the override."),
        ("api/pay/AGENTS.override.md", "Count in cents."),
        (
            "web/.claude/CLAUDE.md",
            "Ask @ann. See @../../docs/style.md, not `@../../docs/old.md`, @../../.env or @~/my.md",
        ),
        ("docs/style.md", "No globals. @../web/.claude/CLAUDE.md"),
        ("docs/old.md", "Old."),
        (".env", "SECRET=1"),
    ]);
    assert_eq!(rules_for(&project, "q", ""), ["AGENTS.md always"]);
    let nested = ["api/pay/AGENTS.override.md folder", "api/AGENTS.md folder", "AGENTS.md always"];
    assert_eq!(rules_for(&project, "q", "api/pay/new/card.py"), nested);
    let imported = ["web/.claude/CLAUDE.md folder", "docs/style.md import", "AGENTS.md always"];
    assert_eq!(rules_for(&project, "q", "web/a.ts"), imported);
    let answer = project.ask("search_with_context", json!({"query": "q", "file_path": "web"}));
    assert!(has_warning(&answer, "~/my.md") && answer["rules"][2]["content"].as_str().unwrap().contains("Use tabs"));

    project.write("openspec/changes/c/tasks.md", "- [ ] Edit `api/pay/AGENTS.md`");
    assert_eq!(column(&project.ask("implement_change", json!({"id": "c"}))["rules"], "path").len(), 3);
    let made = project.ask("generate_code", json!({"template": "class.py", "context": {"file_path": "api/a.py"}}));
    assert_eq!(made["rules"][0], "Version every route.");
    project.write(".serena/pincite.toml", "[sources]\nrules = false");
    assert!(rules_for(&project, "q", "api/a.py").is_empty());
}

#[test]
fn front_matter_says_when_a_rule_applies() {
    let project = Project::with(&[
        (".cursor/rules/all.mdc", "---\ndescription:\nglobs: *.go\nalwaysApply: true\n---\nAll."),
        (".cursor/rules/web/ts.mdc", "---\nglobs: *.{ts,tsx}, [Tt]ests/**, !*.d.ts\nalwaysApply: false\n---\nTyped."),
        (".cursor/rules/list.mdc", "---\nglobs:\n  - \"lib/*.py\" # ours\n  - bin/\n---\nListed."),
        (".cursor/rules/bare.mdc", "---\nglobs:\n  - *.rb # ours\n\n  - *.erb\n---\nBare."),
        (".cursor/rules/but.mdc", "---\nglobs:\n  - ui/*.vue\n  - !*.test.vue\n---\nBut."),
        (".cursor/rules/flow/RULE.md", "---\nglobs: [\"**/*.sql\", 'db/*']\n---\nFlow."),
        (".cursor/rules/asked.mdc", "---\ndescription: >\n  Writing database\n  migrations\nglobs:\n---\nAsked."),
        (".cursor/rules/manual.mdc", "---\nalwaysApply: false\n---\nOnly by name."),
        (".cursor/rules/README.md", "No rule."),
        (".cursor/rules/bad.mdc", "---\nglobs: src/[a\n---\nBad."),
        ("app/.cursor/rules/near.mdc", "---\nglobs: src/*.rs\n---\nNear."),
        (".claude/rules/top.md", "---\npaths:\n  - \"*.md\"\n---\nTop."),
    ]);
    for (query, file, expected) in [
        ("q", "a/b/c.tsx", Some(".cursor/rules/web/ts.mdc glob")),
        ("q", "Tests/unit/a.cs", Some(".cursor/rules/web/ts.mdc glob")),
        ("q", "a/c.d.ts", None),
        ("q", "lib/a.py", Some(".cursor/rules/list.mdc glob")),
        ("q", "lib/deep/a.py", None),
        ("q", "bin/run", Some(".cursor/rules/list.mdc glob")),
        ("q", "a/b.rb", Some(".cursor/rules/bare.mdc glob")),
        ("q", "ui/a.vue", Some(".cursor/rules/but.mdc glob")),
        ("q", "ui/a.test.vue", None),
        ("q", "db/a.txt", Some(".cursor/rules/flow/RULE.md glob")),
        ("add a migration for the users table", "", Some(".cursor/rules/asked.mdc description")),
        ("q", "app/src/a.rs", Some("app/.cursor/rules/near.mdc glob")),
        ("q", "src/a.rs", None),
        ("q", "NEWS.md", Some(".claude/rules/top.md glob")),
        ("q", "docs/a.md", None),
    ] {
        let (always, others): (Vec<_>, Vec<_>) =
            rules_for(&project, query, file).into_iter().partition(|rule| rule.ends_with("always"));
        assert_eq!(always, [".cursor/rules/all.mdc always"]);
        assert_eq!(others, expected.as_slice(), "{file}");
    }
    let answer = project.ask("search_with_context", json!({"query": "q"}));
    assert!(answer["rules"][0]["content"] == "All." && has_warning(&answer, "bad.mdc"), "{answer}");
}

#[test]
fn no_text_in_a_source_fails_an_answer_or_passes_its_budget() {
    let pieces: Vec<_> = "---\n|\n|globs: |paths:|- |*|{|}|[|,|!|`|```|@|é|😀|. |a.py|src/|../|CLAUDE.md|mem:|core|add |&a |*a| |## Impact\n"
        .split('|')
        .collect();
    let files = "CLAUDE.md src/AGENTS.md .cursor/rules/a.mdc .claude/rules/a.md .serena/memories/core.md \
        .serena/project.yml openspec/config.yaml openspec/changes/c/design.md src/a.py";
    let project = Project::with(&[]);
    for seed in 0..100 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut text = |most| {
            (0..rng.random_range(0..most)).map(|_| pieces[rng.random_range(0..pieces.len())]).collect::<String>()
        };
        for file in files.split(' ') {
            project.write(file, format!("{}{}", ["", "---\nglobs: "][seed as usize % 2], text(60)));
        }
        let budget = 50 + 7 * seed as usize;
        let question = json!({"query": "add", "path": "src/a.py", "line": 1 + seed % 4, "selection": text(3), "token_budget": budget});
        assert!(project.ask("search_with_context", question).to_string().len() <= 4 * budget, "seed {seed}");
    }
}
