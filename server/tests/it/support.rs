//! What an answer says of its own worth: `support`, unmatched terms, other phrasings, and the reader.

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, eventually, repository, sources};
use crate::qdrant_support::free_port;
use crate::search::{ready, serving};

const SHOP: [(&str, &str); 4] = [
    ("invoices.md", "# Invoices\n\nInvoice INV-204 for the garden fence was paid in March."),
    ("hours.md", "# The shop\n\nThe shop opens at nine in the morning and closes at six in the evening."),
    ("returns.md", "# Returns\n\nUnused tools can be returned within thirty days for a full refund."),
    ("roses.md", "# Roses\n\nPrune roses in late winter, cutting just above an outward-facing bud."),
];

fn labels(answer: &Value) -> Vec<&str> {
    answer["results"].as_array().unwrap().iter().map(|hit| hit["support"].as_str().unwrap()).collect()
}

fn weak(server: &mut Server, query: &str) -> Value {
    server.call("search_knowledge", &json!({"query": query, "match_threshold": 0, "match_count": 1}))
}

#[test]
fn a_hit_on_the_subject_is_related_and_what_it_lacks_is_named() {
    let (sandbox, mut server) = serving(&SHOP);
    let answer = weak(&mut server, "What time does the shop open in the morning?");
    assert_eq!((sources(&answer), labels(&answer)), (vec!["docs/hours.md"], vec!["answers"]));
    let answer = weak(&mut server, "is the shop really wheelchair accessible");
    assert_eq!((sources(&answer), labels(&answer)), (vec!["docs/hours.md"], vec!["related"]));
    assert_eq!(answer["unmatched_terms"], json!(["wheelchair", "accessible"]));

    let printed =
        sandbox.run("pincite", &["search", "--threshold", "0", "-n", "1", "is the shop wheelchair accessible"]).stdout;
    assert!(printed.contains(", related") && printed.contains("has: wheelchair, accessible"), "{printed}");
}

#[test]
fn a_hit_that_lacks_a_number_a_name_a_day_or_a_negation_is_related() {
    let text = "# Erg test\n\nMarta rowed the 2,000 m erg test on Tuesday in 7 minutes and 12 seconds, with a warm-up.";
    let (_sandbox, mut server) = serving(&[("erg.md", text)]);
    let asked = "In what time did Marta row the 2000 m erg test on Tuesday with a warm-up?";
    assert_eq!(labels(&server.search(asked)), ["answers"]);
    for (word, other) in
        [("Marta", "Ingrid"), ("2000", "5000"), ("Tuesday", "friday"), ("with", "without"), ("row", "not row")]
    {
        let answer = server.search(&asked.replace(word, other));
        assert!(labels(&answer) == ["related"] && answer["results"][0]["similarity"].as_f64() < Some(0.9), "{answer}");
    }
}

#[test]
fn other_phrasings_never_change_a_label_and_similarity_agrees_with_it() {
    let (_sandbox, mut server) = serving(&SHOP);
    let queries = [
        "Can tools be returned without a receipt?",
        "What time does the shop open in the morning?",
        "Within how many days can unused tools be returned for a full refund?",
        "When should roses be pruned?",
        "INV-204",
    ];
    let mut seen = std::collections::HashSet::new();
    for query in queries {
        let mut labelled = |also: &[&str]| {
            let arguments = json!({"query": query, "also": also, "match_threshold": 0, "match_count": 10});
            let answer = server.call("search_knowledge", &arguments);
            for hit in answer["results"].as_array().unwrap() {
                assert_eq!(hit["support"] == "answers", hit["similarity"].as_f64() >= Some(0.9), "{hit}");
            }
            let pairs = sources(&answer).into_iter().zip(labels(&answer));
            pairs
                .map(|(source, label)| (source.to_owned(), label.to_owned()))
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        let alone = labelled(&[]);
        assert_eq!(alone, labelled(&queries[1..]), "{query}");
        seen.extend(alone.into_values());
    }
    assert_eq!(seen.len(), 2);
}

#[test]
fn words_that_only_frame_a_question_are_not_unmatched() {
    let answer =
        weak(&mut serving(&SHOP).1, "What does the research typically recommend about pruning roses in Norway?");
    assert_eq!(answer["unmatched_terms"], json!(["Norway"]));
}

#[test]
fn an_identifier_that_is_nowhere_is_said_to_be_so() {
    let (_sandbox, mut server) = serving(&SHOP);
    let answer = server.search("INV-204");
    assert!(labels(&answer) == ["answers"] && answer["message"].is_null(), "{answer}");
    for query in ["INV-999", "When was invoice inv-999 for the garden fence paid?"] {
        let answer = weak(&mut server, query);
        assert!(
            answer["message"].as_str().unwrap().to_lowercase().contains("no indexed passage has `inv-999`"),
            "{answer}"
        );
        assert_eq!((labels(&answer), answer["unmatched_terms"].as_array().unwrap().len()), (vec!["related"], 1));
    }
}

#[test]
fn a_refusal_lists_the_nearest_titles_and_another_phrasing_rescues_it() {
    let (_sandbox, mut server) = serving(&SHOP);
    let query = "wann schneide ich Rosen zurück";
    let refusal = server.call("search_knowledge", &json!({"query": query, "match_threshold": 0.8}));
    assert!(refusal["result_count"] == 0 && refusal["message"].as_str().unwrap().contains("`also`"), "{refusal}");
    assert_eq!(refusal["nearest_titles"].as_array().unwrap().len(), 3);

    let also = ["When should roses be pruned?", "", "Can tools be returned for a refund?"];
    let answer = server.call("search_knowledge", &json!({"query": query, "match_threshold": 0.7, "also": also}));
    let mut found: Vec<_> =
        answer["results"].as_array().unwrap().iter().map(|it| json!([it["source"], it["found_by"]])).collect();
    found.sort_by_key(Value::to_string);
    assert_eq!(found, [json!(["docs/returns.md", also[2]]), json!(["docs/roses.md", also[0]])]);
    let too_many = json!({"query": query, "also": ["a", "b", "c", "d", "e"]});
    assert!(server.refused("search_knowledge", &too_many, "INVALID_INPUT").contains("`also`"));
}

#[test]
fn no_passage_of_the_seeds_is_labelled_an_answer_to_a_condition_that_it_lacks() {
    let sandbox = Sandbox::new();
    for folder in ["periodization", "training-load"] {
        sandbox.copy(&repository().join("seeds/exercise-science").join(folder), &format!("kb/{folder}"));
    }
    sandbox.ingest(&["kb"]);
    let mut server = ready(&sandbox);
    for query in [
        "can i keep lifting heavy while pregnant",
        "should i lift heavy when im expecting",
        "how heavy should I lift for strength during chemotherapy?",
        "i get the runs during long runs, help",
    ] {
        let answer = server.call("search_knowledge", &json!({"query": query, "match_threshold": 0}));
        assert_eq!(labels(&answer), ["related"; 3], "{answer}");
    }
    assert_eq!(labels(&server.search("taper for 5k"))[0], "answers");
}

#[test]
fn a_caller_cannot_make_a_server_fetch_the_reader() {
    let (mut sandbox, mut server) = serving(&SHOP);
    let arguments = json!({"query": "When does the shop open?", "verify": true});
    let answer = server.call("search_knowledge", &arguments);
    assert!(answer["result_count"] == 1 && answer["verified"].is_null(), "{answer}");
    assert!(answer["message"].as_str().unwrap().contains("--verifier"), "{answer}");

    // The operator's own download fails. What a caller then gets is no second try.
    sandbox.set("ORT_DYLIB_PATH", pincite_shared::embed::runtime_library().unwrap().to_str().unwrap());
    for (name, path) in [("PINCITE_CACHE", "cache"), ("HF_HOME", "hub")] {
        sandbox.set(name, sandbox.path(path).to_str().unwrap());
    }
    sandbox.set("HF_ENDPOINT", &format!("http://127.0.0.1:{}", free_port()));
    sandbox.run("pincite", &["search", "--verify", "shop"]).expect_status(0);
    assert!(!sandbox.path("cache/models/flan-t5-base-int8").exists());
    let answer = sandbox.serve(&["--verifier"]).call("search_knowledge", &arguments);
    assert!(answer["message"].as_str().unwrap().contains("not verified") && answer["result_count"] == 1, "{answer}");
}

#[test]
#[ignore = "downloads a large model"]
fn the_reader_tells_an_answer_from_a_near_miss() {
    let (sandbox, _) = serving(&SHOP);
    let mut server = sandbox.serve(&["--verifier"]);
    let mut ask = |query: &str| {
        let arguments =
            json!({"query": query, "verify": true, "explain": true, "match_threshold": 0, "match_count": 1});
        let verified = || Some(server.call("search_knowledge", &arguments)).filter(|answer| answer["verified"] == true);
        let hit = eventually("the reader has loaded", verified)["results"][0].take();
        (hit["support"].clone(), hit["explanation"]["reader"].as_f64().unwrap() > 0.0)
    };
    assert_eq!(ask("Within how many days can unused tools be returned?"), (json!("answers"), true));
    assert_eq!(ask("Who pays the postage when unused tools are returned?"), (json!("related"), false));
}
