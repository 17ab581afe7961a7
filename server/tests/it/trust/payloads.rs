//! What another program finds in a collection on a Qdrant server.

use qdrant_client::qdrant::{
    Condition, DatetimeRange, Filter, QueryPointGroupsBuilder, Range, ScrollPointsBuilder, Timestamp,
};
use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::qdrant_support::{Node, ask};

/// A public, a team and a private document, a table, and a note. It gives the server too.
fn filled() -> (Node, Sandbox) {
    let node = Node::new().started();
    let sandbox = Sandbox::on_qdrant(&node.url(), "knowledge");
    sandbox
        .write("kb/otters.md", "---\ntags: [mammals]\n---\n# Otters\n\nThey float.\n\n## Rest\n\nThey hold hands.\n");
    sandbox.write("kb/runs.csv", "id;Datum;km\na;14.03.2026;5,5\nb;02.04.2026;21,1\n");
    sandbox.write("diary/a.md", "My walrus bites.");
    sandbox.ingest(&["kb"]);
    sandbox.ingest(&["diary", "--agent", "ana", "--visibility", "private"]);
    let mut server = sandbox.serve(&["--agent", "cy", "--team", "red"]);
    server.call("put_document", &json!({"source": "plan", "content": "Drain the pond.", "visibility": "team"}));
    server.call(
        "create_knowledge",
        &json!({"task_code": "T", "title": "Fence", "body": "Too low.", "visibility": "private"}),
    );
    (node, sandbox)
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn qdrants_own_filters_and_groups_work_on_the_payloads() {
    let (node, _sandbox) = filled();
    let word = |field: &str, word: &str| Condition::matches(field, word.to_owned());
    let found = |conditions: Vec<Condition>| {
        let request = ScrollPointsBuilder::new("knowledge").filter(Filter::must(conditions)).limit(100);
        let points = ask(&node.url(), async |client| client.scroll(request).await.unwrap().result);
        let mut payloads: Vec<Value> = points.into_iter().map(|point| json!(point.payload)).collect();
        payloads.sort_by_key(|payload| (payload["source"].to_string(), payload["start_line"].as_i64()));
        payloads
    };
    let names = |conditions| found(conditions).iter().map(|payload| payload["source"].clone()).collect::<Vec<_>>();
    let public = || vec![word("visibility", "public"), word("kind", "document"), Condition::matches("current", true)];
    assert_eq!(names(public()), ["kb/otters.md", "kb/otters.md", "kb/runs.csv#a", "kb/runs.csv#b"]);
    assert_eq!(names(vec![word("owner", "ana")]), ["diary/a.md"]);
    let rest = &found(vec![word("tags", "mammals")])[1];
    let fields = ["title", "content", "start_line", "end_line", "category"].map(|name| &rest[name]);
    assert_eq!(json!(fields), json!(["Otters > Rest", "They hold hands.", 10, 10, "kb"]));
    let far = Range { gt: Some(5.5), ..Range::default() };
    assert_eq!(names(vec![Condition::range("metadata.km", far)]), ["kb/runs.csv#b"]);
    let march = DatetimeRange { lt: Some(Timestamp::date(2026, 4, 1).unwrap()), ..DatetimeRange::default() };
    assert_eq!(names(vec![Condition::datetime_range("date", march)]), ["kb/runs.csv#a"]);

    ask(&node.url(), async |client| {
        let request = QueryPointGroupsBuilder::new("knowledge", "source").filter(Filter::must(public()));
        assert_eq!(client.query_groups(request).await.unwrap().result.unwrap().groups.len(), 3);
        let indexed = client.collection_info("knowledge").await.unwrap().result.unwrap().payload_schema;
        for field in ["source", "category", "tags", "date", "kind", "visibility", "owner", "current", "metadata.km"] {
            assert!(indexed.contains_key(field), "{field}");
        }
    });
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn an_import_of_such_a_collection_never_widens_visibility() {
    let (node, _sandbox) = filled();
    let copy = |collection: &str, flags: &[&str]| {
        let sandbox = Sandbox::new();
        let import = ["--from-qdrant", collection, "--from-url", &node.rest_url(), "--no-wait"];
        sandbox.run("pincite-ingest", &[&import, flags].concat());
        let query = json!({"query": "walrus pond fence", "match_threshold": 0, "match_count": 10});
        let answer =
            sandbox.serve(&["--read-only", "--agent", "ana", "--team", "red"]).try_call("search_knowledge", &query);
        let texts = answer.as_ref().map_or(String::new(), |answer| answer["results"].to_string());
        (sandbox.count_documents(), ["walrus", "pond", "Too low"].map(|word| texts.contains(word)))
    };
    assert_eq!(copy("knowledge", &[]), (4, [false; 3]));
    assert_eq!(copy("knowledge", &["--agent", "ana", "--visibility", "private"]), (5, [true, false, false]));
    assert_eq!(
        copy("knowledge", &["--agent", "ana", "--team", "red", "--visibility", "team"]),
        (5, [false, true, false])
    );
    assert_eq!(copy("knowledge__records", &["--field", "text=json"]), (0, [false; 3]));
}
