//! `get_document` finds a hit's text where it is now, or says that it has gone.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_quote_is_followed_through_edits_and_renames_but_not_into_hiding);

const NAP: &str = "A nap of twenty minutes restores alertness\nwithout leaving any grogginess behind.";

fn quoting(hit: &Value) -> Value {
    json!({"source": hit["source"], "quote": hit["content"], "title": hit["title"], "start_line": hit["start_line"]})
}

fn a_quote_is_followed_through_edits_and_renames_but_not_into_hiding(backend: &Backend) {
    let sandbox = backend.sandbox();
    let save = |file: &str, text: String| {
        sandbox.write(file, text);
        sandbox.ingest(&["docs"]);
    };
    save("docs/sleep.md", format!("# Sleep\n\n## Naps\n\n{NAP}\n"));
    let arguments = quoting(&sandbox.search(&json!({"query": "nap grogginess"}))["results"][0]);
    let place = |arguments: &Value| {
        let reply = sandbox.call("get_document", arguments);
        let found = &reply["data"];
        json!([reply["code"], found["cited"]["state"], found["source"], found["cited"]["start"], found["cited"]["end"]])
    };
    let at = |state: &str, source: &str, [line, offset, end_line, end_offset]: [usize; 4]| json!([null, state, source, {"line": line, "offset": offset}, {"line": end_line, "offset": end_offset}]);
    assert_eq!(place(&arguments), at("same", "docs/sleep.md", [5, 0, 6, 38]));
    let padded = json!({"source": "docs/sleep.md", "quote": format!(" \n{NAP}\n"), "start_line": 4});
    assert_eq!(place(&padded), place(&arguments));
    save("docs/sleep.md", format!("# Sleep\n\n## Naps\n\nNew.\n\nÜbrigens: {}", NAP.replace('\n', " ")));
    assert_eq!(place(&arguments), at("moved", "docs/sleep.md", [7, 10, 7, 91]));
    save("docs/sleep.md", format!("# Sleep\n\n## Myths\n\n{NAP}\n"));
    assert_eq!(place(&arguments), json!([null, "gone", "docs/sleep.md", null, null]));
    save("docs/sleep.md", "# Sleep\n".into());
    assert_eq!(place(&arguments), json!([null, "gone", "docs/sleep.md", null, null]));

    std::fs::remove_file(sandbox.path("docs/sleep.md")).unwrap();
    save("docs/other.md", "Nothing.".into());
    sandbox.write("hidden/naps.md", format!("# Sleep\n\n## Naps\n\n{NAP}\n"));
    sandbox.ingest(&["hidden", "--visibility", "private", "--agent", "ada"]);
    assert_eq!(place(&arguments), json!(["NOT_FOUND", null, null, null, null]));
    sandbox.ingest(&["hidden", "--visibility", "public", "--agent", "ada"]);
    assert_eq!(place(&arguments), at("moved", "hidden/naps.md", [5, 0, 6, 38]));
}

#[test]
fn a_few_words_are_not_taken_for_the_same_under_another_heading_or_inside_others() {
    let sandbox = Sandbox::new();
    let save = |aspirin: &str, iron: &str| {
        sandbox.write("docs/doses.md", format!("# Doses\n\n## Aspirin\n\n{aspirin}\n\n## Iron\n\n{iron}\n"));
        sandbox.ingest(&["docs"]);
    };
    save("5 mg a day", "5 mg a day");
    let arguments = quoting(&sandbox.search(&json!({"query": "iron", "match_threshold": 0}))["results"][0]);
    let cited = || sandbox.call("get_document", &arguments)["data"]["cited"].take();
    save("New.\n\nNewer.\n\n5 mg a day", "5 mg a day");
    assert_eq!(cited()["start"]["line"], 13, "line 9 has the same words, about aspirin");
    save("New.\n\nNewer.\n\n5 mg a day", "25 mg a day");
    assert_eq!(cited(), json!({"state": "gone"}));
    let too_long = json!({"source": "docs/doses.md", "quote": "a ".repeat(20_000)});
    assert_eq!(sandbox.call("get_document", &too_long)["code"], "INVALID_INPUT");
}

#[test]
fn a_quote_occurs_exactly_where_its_words_stand_together() {
    let mut random = StdRng::seed_from_u64(1);
    let mut found = 0;
    for _ in 0..500 {
        let mut words =
            |count| (0..count).map(|_| ["a", "ab", "b", "1"][random.random_range(0..4)]).collect::<Vec<_>>();
        let (all, quoted) = (words(30), words(3));
        let text: String =
            all.iter().flat_map(|word| [*word, [" ", "\n", " \u{a0}\t"][random.random_range(0..3)]]).collect();
        let places = pincite_shared::shelf::occurrences(&text, &quoted.join(" "));
        assert_eq!(places.len(), all.windows(3).filter(|pair| **pair == quoted).count(), "{quoted:?} in {text:?}");
        assert!(places.iter().all(|bytes| text[bytes.clone()].split_whitespace().eq(quoted.iter().copied())));
        found += places.len();
    }
    assert!(found > 100);
}
