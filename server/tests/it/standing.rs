//! Passages that match well and must still not come first, and words that are written another way.

use serde_json::{Value, json};

use crate::harness::{Sandbox, sources};
use crate::search::{ready, serving};

fn support(answer: &Value, at: usize) -> &str {
    answer["results"][at]["support"].as_str().unwrap()
}

#[test]
fn a_superseded_page_comes_after_the_current_one() {
    let page = |front: &str, text: &str| format!("---\n{front}\n---\n# Boat insurance\n\n{text}\n");
    let old = "The excess on the boat insurance is 200 pounds.";
    for front in ["Status: Superseded by the 2026 policy", "deprecated: true"] {
        let new = page("deprecated: false", "Members pay the first 350 pounds of any claim.");
        let answer = serving(&[("a.md", &page(front, old)), ("b.md", &new)])
            .1
            .search("what is the excess on the boat insurance");
        assert_eq!((sources(&answer), support(&answer, 1)), (vec!["docs/b.md", "docs/a.md"], "related"));
        assert!(answer["results"][1]["superseded"] == true && answer["results"][0]["superseded"].is_null());
    }
}

#[test]
fn replies_that_quote_a_message_come_after_it_and_after_its_correction() {
    let mail = |subject: &str, text: &str| format!("From: a@example.org\nSubject: {subject}\n\n{text}\n");
    let said = "The regatta takes place on 9 May at the harbour.";
    let reply = |own: &str| mail("Re: Regatta", &format!("{own}\n\nOn Monday, a wrote:\n> {said}"));
    let (_sandbox, mut server) = serving(&[
        ("first.eml", &mail("Regatta", said)),
        ("r1.eml", &reply("Thanks.")),
        ("r2.eml", &reply("I can drive.")),
        ("r3.eml", &reply("Lovely.")),
        ("moved.eml", &mail("New date", "A storm is forecast, so the regatta moves to 16 May.")),
    ]);
    assert_eq!(sources(&server.search("when does the regatta take place"))[..2], ["docs/first.eml", "docs/moved.eml"]);
    assert_eq!(sources(&server.search("who can drive to the regatta"))[0], "docs/r2.eml");
}

#[test]
fn a_papers_statements_come_after_its_findings_unless_they_are_asked_for() {
    let paper = "# Beetroot juice and rowing performance\n\n## Results\n\nCrews were 1.2 seconds faster over 2,000 m.\n\n\
                 ## Funding\n\nThis study of beetroot juice and rowing performance was supported by a farmers' union.\n\n\
                 ## Notes\n\nAuthor Contributions: A.B. designed the beetroot juice and rowing performance trial.\n";
    let (_sandbox, mut server) = serving(&[("paper.md", paper)]);
    let mut first = |query: &str| server.search(query)["results"][0]["title"].as_str().unwrap().to_owned();
    assert!(first("does beetroot juice help rowing performance").ends_with("Results"));
    assert!(first("who funded the beetroot juice study").ends_with("Funding"));
}

#[test]
fn what_lacks_an_excluded_thing_is_first() {
    let (_sandbox, mut server) = serving(&[
        ("a.md", "# Snacks\n\nA cycling snack bar with peanuts and honey."),
        ("b.md", "# Snacks\n\nPeanut butter sandwiches are a filling cycling snack."),
        ("c.md", "# Snacks\n\nRice cakes with jam are an easy cycling snack."),
    ]);
    for query in ["cycling snack without peanuts", "peanut-free cycling snack", "a cycling snack with no peanuts"] {
        let answer = server.search(query);
        assert_eq!(
            (sources(&answer)[0], support(&answer, 1), support(&answer, 2)),
            ("docs/c.md", "related", "related")
        );
    }
}

#[test]
fn numbers_accents_and_acronyms_are_found_as_people_type_them() {
    let (_sandbox, mut server) = serving(&[
        ("a.md", "# Note\n\nThe new eight cost 42,600 euros."),
        ("b.md", "# Note\n\nWe race at Białystok in June."),
        ("c.md", "# Note\n\nAsk IT for a new password."),
        ("d.md", "# Note\n\nIt is windy, so ask who has 600 spare rivets."),
    ]);
    for (query, source) in
        [("42600", "docs/a.md"), ("42,600", "docs/a.md"), ("bialystok", "docs/b.md"), ("IT", "docs/c.md")]
    {
        assert_eq!(sources(&server.search(query))[0], source, "{query}");
    }
}

#[test]
fn a_misspelt_word_is_corrected_only_to_one_that_the_caller_sees() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "# Crew\n\nOyelaran strokes the first boat.");
    sandbox.write("docs/b.md", "# Kit\n\nThe satin ribbons are for the prizes.");
    sandbox.write("own/c.md", "# Doctor\n\nVandersloot has a heart murmur.");
    sandbox.ingest(&["docs"]);
    sandbox.ingest(&["own", "--visibility", "private", "--agent", "ana"]);
    let mut server = ready(&sandbox);
    for typed in ["Oyelarna", "oyelarn", "Oyellarran"] {
        let answer = server.search(typed);
        assert_eq!((sources(&answer), support(&answer, 0)), (vec!["docs/a.md"], "related"));
        assert_eq!((&answer["corrected_terms"], &answer["unmatched_terms"]), (&json!({typed: "Oyelaran"}), &json!([])));
        assert!(answer["message"].as_str().unwrap().contains("`Oyelaran`"), "{answer}");
    }
    for typed in ["Vanderslot", "latin"] {
        let answer = server.search(typed);
        assert!(answer["corrected_terms"].is_null() && !answer.to_string().contains("Vandersloot"), "{answer}");
    }
    let answer = sandbox.run("pincite", &["search", "--json", "--agent", "ana", "Vanderslot"]).json();
    assert_eq!(sources(&answer), ["own/c.md"]);
}
