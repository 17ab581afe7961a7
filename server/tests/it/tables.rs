//! Tables as SQL and as documents.

use std::io::{Cursor, Write};

use chrono::{Datelike, Days, NaiveDate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, definitions};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_warm_copy_follows_every_change);

const COLUMNS: [&str; 6] = ["when", "sport", "km", "kcal", "rpe", "notes"];
const WEEK: &str = "day,session,km\nMon,Rest,\nTue,Hills,8\n\nWed,Swim,2\nThu,Tempo,DNF\nFri,Easy,5\n";

struct Session {
    day: NaiveDate,
    sport: &'static str,
    tenths: u32,
    kcal: u32,
    rpe: u32,
    notes: &'static str,
}

fn year_of_training() -> Vec<Session> {
    let random = &mut StdRng::seed_from_u64(23);
    let session = |number: u64| Session {
        day: NaiveDate::from_ymd_opt(2026, 1, 1).unwrap() + Days::new(number),
        sport: ["Run", "run", "Ride"][random.random_range(0..3)],
        tenths: random.random_range(30..340),
        kcal: random.random_range(300..2400),
        rpe: random.random_range(2..=10),
        notes: if random.random_ratio(1, 12) { "Left knee hurt, so I stopped" } else { "Fine" },
    };
    (0..365).filter(|number| number % 4 != 2).map(session).collect()
}

/// The log's cells as a spreadsheet in the USA or in Germany shows them.
fn shown(log: &[Session], is_german: bool) -> Vec<[String; 6]> {
    let (date, point, thousands) =
        if is_german { ("%d.%m.%Y 18:30", ',', '.') } else { ("%-m/%-d/%Y 6:30 PM", '.', ',') };
    let row = |it: &Session| {
        let kcal = if it.kcal < 1000 {
            it.kcal.to_string()
        } else {
            format!("{}{thousands}{:03}", it.kcal / 1000, it.kcal % 1000)
        };
        let km = format!("{}{point}{}", it.tenths / 10, it.tenths % 10);
        [it.day.format(date).to_string(), it.sport.into(), km, kcal, it.rpe.to_string(), it.notes.into()]
    };
    [COLUMNS.map(String::from)].into_iter().chain(log.iter().map(row)).collect()
}

fn csv(rows: &[[String; 6]], delimiter: &str) -> String {
    let quoted = |cell: &String| if cell.contains(delimiter) { format!("\"{cell}\"") } else { cell.clone() };
    rows.iter().map(|row| row.each_ref().map(quoted).join(delimiter) + "\r\n").collect()
}

/// A workbook of these rows. With `log`, its dates and numbers are stored as such, and else all is text.
fn xlsx(rows: &[[String; 6]], log: Option<&[Session]>, date_format: &str) -> Vec<u8> {
    let row = |(at, cells): (usize, &[String; 6])| {
        let mut cells = cells.each_ref().map(|text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#));
        if let Some(it) = log.and_then(|log| log.get(at.checked_sub(1)?)) {
            let serial = (it.day - NaiveDate::from_ymd_opt(1899, 12, 30).unwrap()).num_days() as f64 + 18.5 / 24.0;
            // The distances are shown rounded.
            let numbers =
                [(0, 1, serial), (2, 2, f64::from(it.tenths) / 10.0), (3, 2, it.kcal.into()), (4, 0, it.rpe.into())];
            for (column, style, number) in numbers {
                cells[column] = format!(r#"<c s="{style}"><v>{number}</v></c>"#);
            }
        }
        ["<row>", &cells.concat(), "</row>"].concat()
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind, target| {
        format!(r#"<Relationships><Relationship Id="r" Type="{kinds}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let styles = format!(
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{date_format}"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="3"/></cellXfs></styleSheet>"#
    );
    let data: String = rows.iter().enumerate().map(row).collect();
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{kinds}"><sheets><sheet name="Log" r:id="r"/></sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/1.xml")),
        ("xl/styles.xml", styles),
        ("xl/worksheets/1.xml", format!("<worksheet><sheetData>{data}</sheetData></worksheet>")),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A server that leaves the vectors of these files alone.
fn serving(files: &[(&str, &[u8])]) -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    for (name, contents) in files {
        sandbox.write(&format!("docs/{name}"), contents);
    }
    sandbox.ingest(&["docs", "--no-wait"]);
    let server = sandbox.serve(&["--read-only"]);
    (sandbox, server)
}

#[track_caller]
fn query(server: &mut Server, sql: &str) -> Value {
    server.call("query_records", &json!({"sql": sql}))
}

#[test]
fn a_log_gives_the_true_values_however_it_was_saved() {
    let log = year_of_training();
    let (us, german) = (shown(&log, false), shown(&log, true));
    let (_sandbox, mut server) = serving(&[
        ("us.csv", csv(&us, ",").as_bytes()),
        ("german.csv", csv(&german, ";").as_bytes()),
        ("us_book.xlsx", &xlsx(&us, Some(&log), "m/d/yyyy h:mm AM/PM")),
        ("german_book.xlsx", &xlsx(&german, Some(&log), r"dd\.mm\.yyyy hh:mm")),
        ("german_text.xlsx", &xlsx(&german, None, "General")),
    ]);
    let km = |tenths: u32| f64::from(tenths) / 10.0;
    let march = || log.iter().filter(|it| it.day.month() == 3);
    let longest = log.iter().filter(|it| it.sport != "Ride").map(|it| it.tenths).max().unwrap();
    let last_week = log.iter().filter(|it| it.day.month() == 12 && (21..=27).contains(&it.day.day())).count();
    let knee = log.iter().rfind(|it| it.notes.contains("knee")).unwrap().day;
    for table in ["us", "german", "us_book", "german_book", "german_text"] {
        for (sql, truth) in [
            (
                r#"sum(km) FROM T WHERE "when" BETWEEN '2026-03-01' AND '2026-03-31'"#,
                km(march().map(|it| it.tenths).sum()),
            ),
            (r#"sum(kcal) FROM T WHERE "when" = '2026-03'"#, march().map(|it| it.kcal).sum::<u32>().into()),
            ("max(km) FROM T WHERE sport = 'run'", km(longest)),
            (r#"count(*) FROM T WHERE "when" >= '2026-12-21' AND "when" <= '2026-12-27'"#, last_week as f64),
            ("count(*) FROM T WHERE rpe >= 9", log.iter().filter(|it| it.rpe >= 9).count() as f64),
        ] {
            let reply = query(&mut server, &format!("SELECT {}", sql.replace("FROM T", &format!("FROM {table}"))));
            assert!(
                reply["rows"][0][0].as_f64() == Some(truth) && reply["warnings"].is_null(),
                "{table}: {sql}: {truth}: {reply}"
            );
        }
        let reply =
            query(&mut server, &format!(r#"SELECT max("when"), _source FROM {table} WHERE notes LIKE '%knee%'"#));
        assert_eq!(reply["rows"][0][0], format!("{knee}T18:30"), "{table}");
        let row = server.call("get_document", &json!({"source": reply["rows"][0][1]}));
        assert!(row["date"] == reply["rows"][0][0] && row["content"].as_str().unwrap().contains("knee"), "{row}");
    }
}

#[test]
fn lists_and_documents_are_tables_too() {
    let long = "Felt strong on the climbs. ".repeat(20);
    let rides = json!({"rides": [{"km": 1.234, "gps": {"up": 40}, "story": long}, {"km": 2}], "swims": [{"m": 900}]});
    let (_sandbox, mut server) = serving(&[
        ("week.csv", WEEK.as_bytes()),
        ("2026.json", rides.to_string().as_bytes()),
        ("2026-03-09.md", b"---\nslept: 7,5\n---\nThe knee hurt."),
        ("trip.md", b"---\ncreated: 4 March 2026\nslept: 6\n---\nA long drive."),
    ]);
    let tables = server.call("query_records", &json!({}))["tables"].take();
    let names: Vec<_> = tables.as_array().unwrap().iter().map(|table| json!([table["name"], table["rows"]])).collect();
    assert_eq!(json!(names), json!([["t_2026_rides", 2], ["t_2026_swims", 1], ["week", 5], ["documents", 2]]));
    assert_eq!((&tables[2]["source"], &tables[2]["sample"]["km"]), (&json!("docs/week.csv"), &json!(8)));
    assert_eq!(tables[2]["columns"][3], json!({"name": "km", "type": "number"}));
    assert_eq!(query(&mut server, "SELECT sum(km) FROM t_2026_rides")["rows"], json!([[3.234]]));
    assert_eq!(
        query(&mut server, r#"SELECT story, "gps.up" FROM t_2026_rides LIMIT 1"#)["rows"],
        json!([[long.trim(), 40]])
    );
    assert_eq!(
        query(&mut server, "SELECT _source, date, slept, text LIKE '%knee%' FROM documents ORDER BY date")["rows"],
        json!([["docs/trip.md", "2026-03-04", 6, 0], ["docs/2026-03-09.md", "2026-03-09", 7.5, 1]])
    );
    assert_eq!(query(&mut server, "SELECT sum(value) FROM json_each('[1, 2]')")["rows"], json!([[3]]));
}

#[test]
fn a_part_never_passes_for_the_whole() {
    let months = br#"{"may": [{"km": 5}], "june": [{"km": 6}]}"#;
    let totals = "date,km,reps\n2026-03-01,5,8-10\n,6,8-10\nTotal,11,\n";
    let (sandbox, mut server) =
        serving(&[("week.csv", WEEK.as_bytes()), ("totals.csv", totals.as_bytes()), ("log.json", months)]);
    let reply = query(&mut server, "SELECT sum(km) FROM week");
    assert_eq!(
        (&reply["rows"], &reply["unread"]),
        (&json!([[15]]), &json!([{"table": "week", "column": "km", "count": 1}]))
    );
    assert_eq!(query(&mut server, r#"SELECT day FROM week WHERE "km (text)" = 'dnf'"#)["rows"], json!([["Thu"]]));
    assert_eq!(query(&mut server, "SELECT sum(km) FROM totals")["rows"], json!([[11]]));
    sandbox.write("docs/week.csv", "day\nSat\n");
    for (sql, warning) in [
        ("SELECT sum(km) FROM week", "such as `DNF`"),
        ("SELECT day FROM week", "has changed"),
        ("SELECT sum(km) FROM totals", "sum up others"),
        ("SELECT sum(km) FROM log_may", "more such rows in log_june"),
        ("SELECT sum(reps) FROM totals", "is text"),
        ("SELECT km FROM totals WHERE date > '2026'", "have no date"),
        ("SELECT km FROM totals WHERE date > '3/1/2026'", "does not compare"),
    ] {
        let reply = query(&mut server, sql);
        assert!(reply["warnings"].to_string().contains(warning), "{reply}");
    }
    let reply = query(&mut server, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n");
    assert_eq!((&reply["row_count"], &reply["truncated"]), (&json!(1000), &json!(true)));
}

#[test]
fn all_but_a_bounded_select_is_refused_and_changes_nothing() {
    let (sandbox, mut server) = serving(&[("week.csv", WEEK.as_bytes())]);
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT";
    for (sql, cause) in [
        ("DELETE FROM week", "one SELECT"),
        ("WITH a AS (SELECT 1) UPDATE week SET km = 0 RETURNING km", "one SELECT"),
        ("SELECT 1; DROP TABLE week", "one SELECT"),
        ("ATTACH 'other.db' AS other", "one SELECT"),
        ("VACUUM INTO 'other.db'", "one SELECT"),
        ("PRAGMA temp_store = FILE", "one SELECT"),
        ("-- nothing", "empty"),
        (&format!("{endless} count(*) FROM n"), "stopped at the limit of 2 s"),
        (&format!("{endless} zeroblob(200000) || i FROM n ORDER BY i DESC"), "stopped at the limit"),
        ("SELECT length(randomblob(1e9))", "too large"),
        ("SELECT hex(zeroblob(50000))", "too large"),
        (r#"SELECT sum("kms") FROM week"#, r#"the nearest is "km""#),
        ("SELECT w.sesion FROM week w", r#"the nearest is "session""#),
        ("SELECT * FROM weeks", "the nearest is week"),
    ] {
        let refusal = server.refused("query_records", &json!({"sql": sql}), "INVALID_INPUT");
        assert!(refusal.contains(cause), "{sql}: {refusal}");
        assert_eq!(query(&mut server, "select sum(km) from week;")["rows"], json!([[15]]));
    }
    assert!(!sandbox.path("other.db").exists());
}

fn a_warm_copy_follows_every_change(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/log.csv", "date,km\n3/4/2026,5\n");
    let report = sandbox.ingest(&["docs", "--no-wait"]);
    assert!(report["warnings"].to_string().contains("--date-order"), "{report}");
    let mut server = sandbox.serve(&[]);
    let reply = query(&mut server, "SELECT date, km FROM log");
    assert!(reply["rows"] == json!([[null, 5]]) && reply["warnings"].to_string().contains("--date-order"), "{reply}");
    sandbox.ingest(&["docs", "--no-wait", "--date-order", "dmy"]);
    assert_eq!(query(&mut server, "SELECT date, km FROM log")["rows"], json!([["2026-04-03", 5]]));
    sandbox.write("docs/log.csv", "date,km\n3/4/2026,6\n");
    sandbox.ingest(&["--no-wait"]);
    assert_eq!(query(&mut server, "SELECT date, km FROM log")["rows"], json!([["2026-04-03", 6]]));
    for km in [3, 4] {
        server.call("put_document", &json!({"source": "log/2026-12-01", "content": "Ran.", "metadata": {"km": km}}));
        assert_eq!(query(&mut server, "SELECT date, km FROM documents")["rows"], json!([["2026-12-01", km]]));
    }
    server.call("delete_document", &json!({"source": "log/2026-12-01"}));
    sandbox.ingest(&["--forget", "docs"]);
    assert_eq!(server.call("query_records", &json!({}))["tables"], json!([]));
}

#[test]
fn a_table_is_a_document_whose_lines_are_its_rows() {
    let lists = r#"[{"id": "z", "lift": "Squat"}, {"id": "a", "lift": "Row | wide", "kg": 50}]"#;
    let (sandbox, mut server) = serving(&[("week.csv", WEEK.as_bytes()), ("lifts.json", lists.as_bytes())]);
    let whole = server.call("get_document", &json!({"source": "docs/week.csv"}));
    let lines: Vec<&str> = whole["content"].as_str().unwrap().lines().collect();
    let days: Vec<_> = lines.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(days, ["day", "Mon", "Tue", "", "Wed", "Thu", "Fri"]);
    let (cells, source) = lines[4].rsplit_once(" | ").unwrap();
    assert_eq!((cells, &server.call("get_document", &json!({"source": source}))["row"]), ("Wed | Swim | 2", &json!(5)));
    let around = server.call("get_document", &json!({"source": source, "around": 1}));
    assert_eq!(around["content"], lines[2..6].join("\n") + "\n");
    assert_eq!((&around["start_line"], &around["context"]), (&json!(3), &json!("day | session | km | _source")));
    assert_eq!(
        sandbox.run("pincite", &["get", "docs/lifts.json"]).stdout,
        "id | lift | kg | _source\nz | Squat |  | docs/lifts.json#z\na | Row \\| wide | 50 | docs/lifts.json#a\n"
    );
    let printed = sandbox.run("pincite", &["sql", "SELECT session, km FROM week WHERE km > 4"]).expect_status(0);
    assert!(
        printed.stdout == "session  km\nHills    8\nEasy     5\n" && printed.stderr.contains("DNF"),
        "{}",
        printed.stdout
    );
}

#[test]
fn blocks_side_by_side_are_one_table_and_a_grid_keeps_its_rows() {
    let plan = "Row,,,Curl,\nset,kg,,set,kg\n1,50,,1,20\n2,55,,2,22\n";
    let moves = "move,easy,hard\npush,wall,floor\npull,band,bar\nhinge,bridge,swing\n\n,Home,Gym\n,wall,bar\n";
    let (_sandbox, mut server) = serving(&[("plan.csv", plan.as_bytes()), ("moves.csv", moves.as_bytes())]);
    let sums = query(&mut server, "SELECT _caption, sum(kg) FROM plan GROUP BY 1 ORDER BY 1");
    assert_eq!(sums["rows"], json!([["Curl", 42], ["Row", 105]]));
    let whole = server.call("get_document", &json!({"source": "docs/moves.csv"}));
    let lines: Vec<_> = whole["content"].as_str().unwrap().lines().filter_map(|it| it.split(" docs/").next()).collect();
    assert_eq!(lines[5..], ["| Home | Gym |", "| wall | bar |"]);
}

#[test]
fn the_definition_is_small() {
    let tool = definitions().iter().find(|tool| tool["name"] == "query_records").unwrap();
    let for_a_model =
        json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    assert!(for_a_model.to_string().len() < 600, "{for_a_model}");
}
