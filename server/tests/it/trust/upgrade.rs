//! Files that format 1's readers misread are read again, and what cited them stands.
//!
//! `format-1-misread.sqlite` is a `pincite backup` by that release of [`FILES`], and of a note that cites each document.

use serde_json::json;

use super::migration::with_fixture;

const FILES: [(&str, &str); 3] = [
    ("shop/stock.csv", "item,qty\nnails,4\nscrews,5\nbolts,6,zinc,M6\nnuts,7,zinc,M6\nwashers,8,steel,M8\n"),
    ("shop/prices.html", "<h1>Prices</h1><p>A box of hinges costs <s>10</s>12 euros this week.</p>"),
    ("shop/hours.md", "# Hours\n\nThe shop opens at nine.\n"),
];

#[test]
fn the_same_bytes_read_better_keep_their_sources_and_flag_no_note() {
    let sandbox = with_fixture("format-1-misread.sqlite");
    for (name, text) in FILES {
        sandbox.write(name, text);
    }
    let mut server = sandbox.serve(&["--agent", "clerk"]);
    let mut listed = || server.call("list_sources", &json!({"source_prefix": "shop/stock.csv"}))["documents"].take();
    let before = listed();
    let report = sandbox.ingest(&["shop", "--move"]);
    assert_eq!((before.as_array().unwrap().len(), listed().as_array().unwrap().len()), (2, 5));
    assert_eq!(report["embedded"], report["chunks"].as_u64().unwrap() - 1, "the hours keep their vector: {report}");

    let mut text = |source: &str| server.call("get_document", &json!({"source": source}))["content"].to_string();
    let rows: Vec<String> = before.as_array().unwrap().iter().map(|it| text(it["source"].as_str().unwrap())).collect();
    assert!(["nuts", "washers"].iter().all(|item| rows.iter().any(|row| row.contains(item))), "{rows:?}");
    assert!(text("shop/prices.html").contains("~~10~~12"));
    let mut note = || server.call("get_knowledge", &json!({"task_code": "SHOP-1"}))["knowledge_objects"][0].take();
    assert_eq!(note()["needs_review"], false, "{}", note());

    sandbox.write(FILES[1].0, FILES[1].1.replace("12", "14"));
    sandbox.ingest(&["shop"]);
    assert_eq!(note()["needs_review"], true);
}
