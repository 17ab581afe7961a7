//! What a search says of dated records: how many match, which are newest, and the day that a question names.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::harness::{Server, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_search_of_a_log_never_passes_off_a_part_as_the_whole);

/// The days on which the knee hurt, with what was noted. The last is least like a question about it.
const KNEE: [(usize, &str); 3] = [(12, "knee hurt"), (30, "my knee hurt badly"), (131, "hills, then left knee sore")];

/// Twelve sessions in each month, numbered from 0, in US or in German style.
fn log(is_german: bool) -> String {
    let mut text = if is_german { "id;Datum;km;rpe;note\n" } else { "id,date,km,rpe,note\n" }.to_owned();
    for number in 0..144 {
        let (month, day, rpe) = (number / 12 + 1, number % 12 * 2 + 3, if number % 40 == 7 { 9 } else { 4 });
        let note = KNEE.iter().find(|(own, _)| *own == number).map_or("easy run, felt fine", |(_, note)| note);
        let _ = if is_german {
            writeln!(text, "s{number};{day:02}.{month:02}.2026;{},5;{rpe};{note}", number % 9 + 5)
        } else {
            writeln!(text, "s{number},{month}/{day}/2026,{}.5,{rpe},\"{note}\"", number % 9 + 5)
        };
    }
    text
}

fn a_search_of_a_log_never_passes_off_a_part_as_the_whole(backend: &Backend) {
    for is_german in [false, true] {
        let sandbox = backend.sandbox();
        sandbox.write("log/runs.csv", log(is_german));
        sandbox.ingest(&["log"]);
        check(&mut crate::search::ready(&sandbox));
    }
}

fn check(server: &mut Server) {
    let mut ask = |arguments: Value| server.call("search_knowledge", &arguments);
    let says = |answer: &Value, words: &str| answer["message"].as_str().is_some_and(|message| message.contains(words));

    let march = ask(json!({"query": "How many km in March?", "filters": ["date>=2026-03-01", "date<=2026-03-31"],
                           "match_count": 50}));
    assert!(
        march["result_count"] == 10 && march["matching_documents"] == 12 && says(&march, "query_records"),
        "{march}"
    );

    let week = ask(json!({"query": "What did I do last week?", "filters": "date>=2026-12-19", "match_count": 10}));
    assert!(week["matching_documents"] == 4 && says(&week, "query_records") && !says(&week, "not cover"), "{week}");
    let week =
        ask(json!({"query": "last week", "filters": "date>=2026-12-19", "match_count": 10, "match_threshold": 0}));
    assert!(week["result_count"] == 4 && !says(&week, "query_records"), "{week}");

    let hard = ask(json!({"query": "sessions", "filters": "rpe>=9", "match_count": 10}));
    assert!(hard["matching_documents"] == 4 && (hard["result_count"] == 4) != says(&hard, "query_records"), "{hard}");
    assert_eq!(ask(json!({"query": "sessions", "filters": "km>13"}))["matching_documents"], 16);
    assert_eq!(ask(json!({"query": "sessions", "filters": "rpe>9"}))["result_count"], 0);

    let knee = ask(json!({"query": "When did my knee last hurt?", "sort": "newest"}));
    assert_eq!(sources(&knee), ["log/runs.csv#s131", "log/runs.csv#s30", "log/runs.csv#s12"], "{knee}");
    assert_eq!(knee["results"][0]["date"], "2026-11-25");

    for day in ["2026-05-17", "17 May 2026", "May 17", "17.05.2026"] {
        let answer = ask(json!({"query": format!("What did I run on {day}?")}));
        assert_eq!(sources(&answer).first(), Some(&"log/runs.csv#s55"), "{day}: {answer}");
    }
}
