//! What one hit holds: neighbours joined, whole sections, a row's label, and the near copies folded into it.

use std::fmt::Write;
use std::fs::File;
use std::time::{Duration, SystemTime};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{Sandbox, sources};
use crate::search::{ready, serving};

fn sentences(animal: &str, days: std::ops::Range<usize>) -> String {
    days.map(|day| format!("On day {day} the {animal} swam {day} laps of the pond.")).collect::<Vec<_>>().join(" ")
}

fn hits(answer: &Value) -> &[Value] {
    answer["results"].as_array().unwrap()
}

fn content(hit: &Value) -> &str {
    hit["content"].as_str().unwrap()
}

#[test]
fn neighbours_are_joined_and_a_section_comes_whole_if_it_fits() {
    let section = [0..16, 16..32, 32..48].map(|days| sentences("otter", days)).join("\n\n");
    let text = format!("# Zoo\n\n## Laps\n\n{section}\n\n## Food\n\nThe otter eats fish.\n");
    let (_sandbox, mut server) = serving(&[("zoo.md", &text)]);
    let mut ask = |most: usize, bytes: usize| {
        let query = "how many laps did the otter swim";
        let arguments = json!({"query": query, "max_per_source": most, "match_threshold": 0, "section_bytes": bytes});
        server.call("search_knowledge", &arguments)["results"][0].take()
    };
    let (part, whole_lines) = (ask(1, 0), json!({"start_line": 5, "end_line": 9}));
    assert!(content(&part).len() < section.len() / 2 && part["section"] == whole_lines, "{part}");
    assert_eq!(ask(1, section.len() - 1), part);
    for whole in [ask(3, 0), ask(1, section.len())] {
        assert_eq!((content(&whole), &whole["start_line"], &whole["end_line"]), (&*section, &json!(5), &json!(9)));
        assert!(whole["section"].is_null(), "{whole}");
    }
}

#[test]
fn every_hit_is_the_text_of_its_lines_and_no_two_overlap() {
    let (mut random, animals) = (StdRng::seed_from_u64(24), ["otter", "heron", "walrus"]);
    let mut text = String::from("# Zoo\n");
    for number in 0..6 {
        write!(text, "\n## Pond {}\n", number % 4).unwrap();
        for _ in 0..random.random_range(1..4) {
            let gap = ["\n", "\n\n", "\n\n---\n\n", "\n  "][random.random_range(0..4)];
            writeln!(text, "{gap}{}", sentences(animals[random.random_range(0..3)], 0..random.random_range(1..22)))
                .unwrap();
        }
    }
    let ((_sandbox, mut server), lines) = (serving(&[("zoo.md", &text)]), text.lines().collect::<Vec<_>>());
    for _ in 0..30 {
        let (budget, query) = (random.random_range(0..6000), format!("{} laps", animals[random.random_range(0..3)]));
        let mut arguments = json!({"query": query, "match_threshold": 0, "match_count": random.random_range(1..8),
                                   "max_per_source": random.random_range(1..10)});
        let plain: usize =
            hits(&server.call("search_knowledge", &arguments)).iter().map(|hit| content(hit).len()).sum();
        arguments["section_bytes"] = budget.into();
        let (answer, mut left) = (server.call("search_knowledge", &arguments), text.clone());
        assert!(hits(&answer).iter().map(|hit| content(hit).len()).sum::<usize>() <= plain.max(budget));
        for hit in hits(&answer) {
            let [first, last] = ["start_line", "end_line"].map(|key| hit[key].as_u64().unwrap() as usize);
            let (start, cited) = (
                lines[..first - 1].iter().map(|line| line.len() + 1).sum::<usize>(),
                lines[first - 1..last].join("\n"),
            );
            let at = start + cited.find(content(hit)).unwrap_or_else(|| panic!("{hit}"));
            assert!(!content(hit).contains("## ") && left[at..].starts_with(content(hit)), "{answer}");
            left.replace_range(at..at + content(hit).len(), &"?".repeat(content(hit).len()));
        }
    }
}

#[test]
fn the_end_of_a_long_row_keeps_its_label() {
    let (long, last) = (sentences("swimmer", 0..30), "It finished with a zeppelin ride.");
    let text = format!(
        "# Log\n\n| Who | Notes | End |\n|---|---|---|\n| Otter | Rested. | No |\n| Walrus | {long} | {last} |\n"
    );
    let hit = serving(&[("log.md", &text)]).1.search("zeppelin")["results"][0].take();
    assert!(content(&hit).contains(last) && !content(&hit).contains("Walrus"), "{hit}");
    assert_eq!(hit["context"], "| Who | Notes | End |\n| Walrus | …");
}

fn briefing(time: &str) -> String {
    format!(
        "# Regatta\n\nThe crews' briefing is held at {time} in the boathouse, before the first race of the day starts.\n"
    )
}

#[test]
fn versions_fold_into_the_newest_that_the_caller_sees() {
    let sandbox = Sandbox::new();
    let files =
        [("docs/a.md", "six", 3), ("docs/b.md", "seven", 1), ("docs/c.md", "eight", 2), ("own/d.md", "nine", 0)];
    for (name, time, days_old) in files {
        sandbox.write(name, briefing(time));
        let saved = SystemTime::now() - Duration::from_hours(24 * days_old);
        File::options().write(true).open(sandbox.path(name)).unwrap().set_modified(saved).unwrap();
    }
    sandbox.ingest(&["docs"]);
    sandbox.ingest(&["own", "--visibility", "private", "--agent", "ana"]);
    let mut server = ready(&sandbox);
    let answer = server.search("when is the briefing for the crews");
    let mut others: Vec<String> = serde_json::from_value(answer["results"][0]["near_copies"].clone()).unwrap();
    others.sort();
    assert_eq!((sources(&answer), others), (vec!["docs/b.md"], vec!["docs/a.md".into(), "docs/c.md".into()]));
    assert!(answer["message"].as_str().unwrap().contains("differs"), "{answer}");
    assert_eq!(sources(&server.search("is the crews' briefing at six"))[0], "docs/a.md");
}

#[test]
fn rows_and_the_days_of_a_diary_are_not_folded() {
    let row = |time| {
        format!("id,note\n1,The farrier comes at {time} to shoe the grey mare and then looks at the foal's feet\n")
    };
    let (_sandbox, mut server) = serving(&[
        ("2026-03-01.md", &briefing("six")),
        ("2026-03-02.md", &briefing("seven")),
        ("spring.csv", &row("ten")),
        ("summer.csv", &row("eleven")),
    ]);
    for query in ["when is the briefing for the crews", "when does the farrier shoe the mare"] {
        let answer = server.search(query);
        assert!(hits(&answer).len() == 2 && hits(&answer).iter().all(|hit| hit["near_copies"].is_null()), "{answer}");
    }
}
