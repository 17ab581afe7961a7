//! The released commands, with their flags, defaults, choices and variables.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::harness::Sandbox;

/// What a long help page offers: `-n`, `--json`, `--data=` for a flag with a value, and `--data env PINCITE_DATA`.
fn offered(help: &str) -> BTreeSet<String> {
    let entry = Regex::new(r"^ {2,6}(?:(-\w), )?(--[\w-]+|[<\[][A-Z_]+[>\]])( [<\[])?").unwrap();
    let remark = Regex::new(r"\[(env|default|possible values):\s+([^\]=]+)").unwrap();
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        match entries.last_mut() {
            Some(last) if !entry.is_match(line) => last.push_str(line),
            _ => entries.push(line.to_owned()),
        }
    }
    let mut offered = BTreeSet::new();
    for text in &entries {
        let Some(found) = entry.captures(text) else { continue };
        let name = if found[2].starts_with('-') { &found[2] } else { "ARGUMENT" };
        offered.extend(found.get(1).map(|short| short.as_str().to_owned()));
        offered.insert(format!("{name}{}", found.get(3).map_or("", |_| "=")));
        for remark in remark.captures_iter(text) {
            let kind = remark[1].replace("possible values", "takes");
            offered.extend(remark[2].split(',').map(|value| format!("{name} {kind} {}", value.trim())));
        }
    }
    offered
}

#[test]
fn every_released_command_has_its_flags() {
    let sandbox = Sandbox::new();
    let released: BTreeMap<String, BTreeSet<String>> = serde_json::from_str(include_str!("commands.json")).unwrap();
    assert!(released.len() > 20);
    for (command, flags) in &released {
        let words: Vec<&str> = command.split(' ').chain(["--help"]).collect();
        let now = offered(&sandbox.run(words[0], &words[1..]).expect_status(0).stdout);
        let lost: Vec<&String> = flags.difference(&now).collect();
        assert!(lost.is_empty(), "`{command}` has lost {lost:?}");
    }
}

#[test]
fn the_spellings_that_the_help_does_not_show_are_still_taken() {
    let sandbox = Sandbox::new();
    let search = sandbox.run("pincite", &["search", "otters", "--tags", "a", "--filters", "b=c", "--json"]);
    assert_eq!(search.expect_status(0).json()["result_count"], 0);
    assert!(sandbox.run("pincite", &["setup", "vs-code"]).expect_status(0).json()["servers"].is_object());
}
