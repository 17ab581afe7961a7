//! CSV, TSV, JSON and JSON Lines.

use super::{refusal, try_read};

pub const TABLE: &str =
    "id,name,muscle,notes\n1,Back squat,quads,\"Brace, then \"\"sit\"\"\"\n2,Développé,chest,\n3,Row,back,Slow\n";

fn texts(name: &str, file: &str) -> Vec<String> {
    try_read(name, file).unwrap().documents.into_iter().map(|document| document.body.text).collect()
}

#[test]
fn a_row_is_a_document_with_its_field_names() {
    let rows = try_read("a.csv", TABLE).unwrap().documents;
    assert_eq!(rows.iter().map(|row| row.record_id.as_deref().unwrap()).collect::<Vec<_>>(), ["1", "2", "3"]);
    assert_eq!(rows[0].body.text, "id: 1\nname: Back squat\nmuscle: quads\nnotes: Brace, then \"sit\"");
    assert_eq!((rows[1].fields.title.as_str(), rows[1].fields.metadata["muscle"][0].as_str()), ("Développé", "chest"));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let with = |delimiter: &str| TABLE.replace(", ", "¤").replace(',', delimiter).replace('¤', ", ");
    for saved in [
        with(";"),
        with("\t"),
        with("|"),
        with(", "),
        format!("sep=;\n{}", with(";")),
        format!("My lifts\n\n{TABLE}"),
        format!("My lifts, by day;;;\nExported;2031-01-05;;\n;;;\n{};;;\n", with(";")),
        format!("# exported by hand\n{TABLE}id,name,muscle,notes\n"),
        format!("```csv\n{TABLE}```\n"),
        TABLE.replace('\n', ",,\r\n"),
        TABLE.replace('é', "e\u{301}"),
    ] {
        let contents = try_read("a.CSV", &saved).unwrap();
        assert_eq!(contents.documents, try_read("a.csv", TABLE).unwrap().documents, "{saved}");
        assert!(contents.warnings.is_empty(), "{saved}");
    }
}

#[test]
fn commas_in_values_are_not_taken_for_the_delimiter() {
    assert_eq!(texts("a.csv", "lift;kg\nsquat;102,5\nrow;60,5\n")[0], "lift: squat\nkg: 102,5");
    assert_eq!(
        texts("a.csv", "tip\nSleep, then eat\nRest\nWalk\n"),
        ["tip: Sleep, then eat", "tip: Rest", "tip: Walk"]
    );
}

#[test]
fn odd_headers_lose_no_value() {
    assert_eq!(texts("a.csv", "lift,set,set,\nsquat,5,3,ok\n"), ["lift: squat\nset: 5\nset 2: 3\ncolumn 4: ok"]);
    assert_eq!(texts("a.csv", "lift,load,rest\n,kg,s\nsquat,100,90\n"), ["lift: squat\nload (kg): 100\nrest (s): 90"]);
    assert_eq!(texts("a.csv", "lift,2030,2031\nsquat,90,95\n"), ["lift: squat\n2030: 90\n2031: 95"]);
    let sparse = texts("a.csv", "lift,load,note,video\nsquat,,,\nrow,,,\ncurl,,,\n");
    assert_eq!(sparse, ["lift: squat", "lift: row", "lift: curl"]);
}

#[test]
fn a_doubtful_table_names_the_line() {
    let warning = |file| try_read("a.csv", file).unwrap().warnings.remove(0);
    assert!(warning("squat,100,5\nrow,60,8\n").starts_with("line 1 holds values"));
    assert!(warning("lift,note\nrow,ok\n\nsquat,slow, deep\ncurl,ok\n").contains("first on line 4"));
    assert!(refusal("a.csv", "lift,note\nsquat,\"slow\nrow,ok\n").contains("line 2: a quotation mark"));
    assert!(refusal("a.csv", "lift,note\n").contains("no records"));
}

#[test]
fn json_records_are_found_in_their_usual_wrappings() {
    let records = r#"{"name": "Squat", "sets": 5}, {"name": "Row", "sets": 3}"#;
    for (name, file) in [
        ("a.json", format!("[{records}]")),
        ("a.json", format!("// lifts\n[{records},]")),
        ("a.json", format!(r#"{{"count": 2, "results": [{records}]}}"#)),
        ("a.json", records.replace("}, ", "}\n")),
        ("a.jsonl", records.replace("}, ", "}\r\n\r\n")),
    ] {
        assert_eq!(texts(name, &file), ["name: Squat\nsets: 5", "name: Row\nsets: 3"], "{file}");
    }
}

#[test]
fn a_bad_line_costs_only_itself_and_a_bad_file_says_why() {
    let contents = try_read("a.jsonl", "{\"text\": \"one\"}\n{\"text\": \n{\"text\": \"two\"}\n").unwrap();
    assert_eq!(contents.documents.len(), 2);
    assert!(contents.bad_records[0].starts_with("line 2: not valid JSON"));
    assert!(refusal("a.json", "[".repeat(100_000)).contains("limit of 127 levels"));
    assert!(refusal("a.json", r#"{"indent": 2}"#).starts_with("Skipped"));
}

#[test]
fn loose_json_is_read_as_meant() {
    let file = "/* lifts */ {name: 'Squat', \"url\": \"a//b,]\", \"kg\": NaN, \"rest\": .5, \"sets\": [5, 3,],}\n\
                // next\n{\"name\": \"Row\tslow\", \"kg\": -Infinity}";
    assert_eq!(texts("a.json", file), ["name: Squat\nurl: a//b,]\nrest: .5\nsets: 5, 3", "name: Row slow"]);
}

#[test]
fn a_fault_in_json_is_named_with_its_line() {
    for (file, fault) in [
        ("{\"text\": \"a\"}\n// two\n{\"kg\": [1 000]}", "line 3: not valid JSON (expected comma at column"),
        ("[\n{\"text\": \"Otters ho", "line 2: not valid JSON (it is cut off)"),
        ("[\n{\"text\": \"a\"},", "not valid JSON (it is cut off)"),
        ("[\n{\"text\":", "not valid JSON (it is cut off)"),
        ("[{\"text\": \"a\"}]\n]", "line 2: not valid JSON (unexpected close bracket"),
    ] {
        let reason = refusal("a.json", file);
        assert!(reason.starts_with("Failed") && reason.contains(fault), "{reason}");
    }
}

#[test]
fn ids_are_unique_and_survive_an_inserted_row() {
    let ids = |file| -> Vec<_> {
        try_read("a.csv", file).unwrap().documents.into_iter().filter_map(|it| it.record_id).collect()
    };
    let before = ids("name,day\nSquat,Mon\nSquat,Thu\n");
    assert_ne!(before[0], before[1]);
    assert_eq!(ids("name,day\nRow,Sun\nSquat,Mon\nSquat,Thu\n")[1..], before);
}
