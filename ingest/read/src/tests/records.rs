//! CSV, TSV, JSON and JSON Lines.

use pincite_core::document::Fields;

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
    let records = |contents: &crate::Contents| -> Vec<_> {
        contents
            .documents
            .iter()
            .map(|it| (it.record_id.clone(), Fields { record: None, ..it.fields.clone() }, it.body.text.clone()))
            .collect()
    };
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
        assert_eq!(records(&contents), records(&try_read("a.csv", TABLE).unwrap()), "{saved}");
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
    assert!(refusal("a.csv", "lift,note\nrow,ok\nsquat,\"slow and").contains("line 3: a quotation mark"));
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
    let nested = |depth| {
        format!(r#"{}"One two three four five six seven eight."{}"#, r#"{"a":"#.repeat(depth), "}".repeat(depth))
    };
    assert!(texts("a.json", &nested(512))[0].contains("eight"));
    assert!(refusal("a.json", nested(513)).contains("limit of 512 levels"));
    assert!(refusal("a.json", r#"{"indent": 2}"#).starts_with("Skipped"));
    assert!(refusal("a.json", r#"{"title": "App", "dependencies": {"a": "1"}}"#).starts_with("Skipped"));
}

#[test]
fn loose_json_is_read_as_meant() {
    let file = "/* lifts */ {name: 'Squat', \"url\": \"a//b,]\", \"kg\": NaN, \"rest\": .5, \"sets\": [5, 3,],}\n\
                // next\n{\"name\": \"Row slow\", \"kg\": -Infinity}";
    assert_eq!(texts("a.json", file), ["name: Squat\nurl: a//b,]\nrest: .5\nsets: 5, 3", "name: Row slow"]);
}

#[test]
fn a_fault_in_json_is_named_with_its_line() {
    for (file, fault) in [
        ("{\"text\": \"a\"}\n// two\n{\"kg\": [1 000]}", "line 3: not valid JSON (expected comma at column"),
        ("[\n{\"text\": \"Otters ho", "line 2: not valid JSON (it is cut off)"),
        ("[\n{\"text\": \"a\"},", "not valid JSON (it is cut off)"),
        ("[\n\"a\tb\"]", "line 2: not valid JSON (unexpected control character in string literal at column 3"),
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

#[test]
fn records_wider_than_their_header_are_still_records() {
    for wide in [
        "bolts,6,zinc,M6\nnuts,7,zinc,M6\nwashers,8,steel,M8\n",
        "bolts,six,zinc,M6\nnuts,ten,zinc,M6\npins,two,tin,M8\n",
    ] {
        let contents = try_read("a.csv", format!("item,qty\nnails,4\nscrews,5\n{wide}")).unwrap();
        assert_eq!((contents.documents.len(), contents.documents[0].body.text.as_str()), (5, "item: nails\nqty: 4"));
        assert!(contents.warnings[0].starts_with("3 of its rows, first on line 4"));
    }
    for bare in ["1,2\n3,4\n", "bolts,6,zinc\nnuts,7,tin\n", "2024-01-05,Tesco,food\n2024-01-06,Shell,fuel\n"] {
        let contents = try_read("a.csv", bare).unwrap();
        assert!(contents.documents.len() == 2 && contents.warnings[0].starts_with("line 1 holds values"), "{bare}");
    }
}

#[test]
fn punctuation_in_one_column_is_no_delimiter() {
    for values in [
        &["Door sticks", "Roof fine; gutter blocked"][..],
        &["Roof fine, gutter blocked"],
        &["Door sticks", "Roof fine, gutter blocked", "Tap drips, sink cracked"],
        &["Roof fine; gutter blocked", "Tap drips; sink cracked"],
    ] {
        let expected: Vec<_> = values.iter().map(|value| format!("remark: {value}")).collect();
        assert_eq!(texts("a.csv", &format!("remark\n{}\n", values.join("\n"))), expected);
    }
}

#[test]
fn two_header_rows_are_joined_or_named_in_a_warning() {
    for header in [
        ",Q1,,Q2,\nshop,sold,cost,sold,cost",
        "shop,Q1,,Q2,\n,sold,cost,sold,cost",
        "shop,Q1,Q1,Q2,Q2\nshop,sold,cost,sold,cost",
    ] {
        let rows = texts("a.csv", &format!("{header}\nOslo,1,2,3,4\nBergen,5,6,7,8\n"));
        assert_eq!(
            (rows.len(), rows[0].as_str()),
            (2, "shop: Oslo\nQ1 sold: 1\nQ1 cost: 2\nQ2 sold: 3\nQ2 cost: 4"),
            "{header}"
        );
    }
    assert!(texts("a.csv", ",Q1,,Q2,,\nshop,a,b,a,b,total\nOslo,1,2,3,4,10\n")[0].ends_with("Q2 b: 4\ntotal: 10"));
    assert_eq!(
        texts("a.csv", "name,address,\n,street,town\nAnn,Elm Row,Leeds\n"),
        ["name: Ann\naddress street: Elm Row\naddress town: Leeds"]
    );
    let survey =
        try_read("a.csv", "who,q1,q2\nYour name,Age in whole years,Height in centimetres\nAnn,40,170\nBo,31,182\n")
            .unwrap();
    assert!(survey.warnings[0].starts_with("line 2 looks like a second header row"));
}

#[test]
fn a_record_has_the_row_that_a_spreadsheet_shows() {
    let records =
        try_read("a.csv", "sep=,\nMy lifts\n\nlift,note\nsquat,\"slow\nand deep\"\n\nrow,ok\n").unwrap().documents;
    let rows: Vec<_> = records.iter().map(|it| it.body.sections[0].locator.as_ref().unwrap().row.unwrap()).collect();
    assert_eq!((rows, records[0].body.sections[0].context.as_deref()), (vec![4, 6], Some("My lifts")));
    let note = "Loads are in kilograms. ".repeat(10);
    assert_eq!(texts("a.csv", &format!("{note}\nlift,load\nsquat,100\n")), [note.trim(), "lift: squat\nload: 100"]);
}

#[test]
fn a_record_says_which_list_it_is_in_and_keeps_its_id() {
    let lists = r#"{"allowed": [{"name": "Paracetamol"}], "banned": [{"name": "Meldonium"}]}"#;
    assert_eq!(texts("a.json", lists), ["list: allowed\nname: Paracetamol", "list: banned\nname: Meldonium"]);
    let nested = r#"{"allowed": {"drugs": [{"a": "b"}]}, "banned": {"drugs": [{"a": "c"}]}}"#;
    let banned = try_read("a.json", nested).unwrap().documents.remove(1);
    assert_eq!(banned.fields.metadata["list"], ["banned.drugs"]);
    assert_eq!(banned.record_id, try_read("a.json", r#"[{"a": "c"}]"#).unwrap().documents[0].record_id);
    assert_eq!(texts("a.json", r#"{"squat": {"sets": 5}, "row": {"sets": 3}}"#)[0], "key: squat\nsets: 5");
}

#[test]
fn the_values_around_a_list_are_kept() {
    let file =
        r#"{"title": "Quince paste", "serves": 4, "steps": [{"do": "Peel the fruit and cut it into rough pieces."}]}"#;
    assert_eq!(
        texts("a.json", file),
        [
            "part of: Quince paste\nlist: steps\ndo: Peel the fruit and cut it into rough pieces.",
            "title: Quince paste\nserves: 4"
        ]
    );
    let deep = r#"{"text": "Boil.", "metadata": {"lang": "en", "source": {"book": "Preserves"}}}"#;
    assert_eq!(texts("a.jsonl", deep), ["Boil.\nmetadata.source.book: Preserves"]);
}

#[test]
fn a_long_records_ids_and_paths_are_no_passage_of_their_own() {
    let steps = "Lower the bar slowly to the chest. ".repeat(30);
    let file = format!(r#"[{{"name": "Bench", "steps": "{steps}", "images": ["a/0.jpg", "a/1.jpg"], "id": "B_1"}}]"#);
    let body = try_read("a.json", file).unwrap().documents.remove(0).body;
    assert_eq!(
        (body.sections.len(), &body.text[body.sections[0].bytes.clone()]),
        (1, &*format!("steps: {}", steps.trim()))
    );
    assert_eq!(body.sections[0].context.as_deref(), Some("name: Bench\nimages: a/0.jpg, a/1.jpg\nid: B_1"));
}
