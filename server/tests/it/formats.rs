//! What is in a file, from the disk to a search result: encodings, odd contents, each format, and files that fail.

#[path = "../../../ingest/read/src/tests/packages.rs"]
#[expect(dead_code, reason = "the readers' own tests use the rest")]
pub mod packages;
#[path = "../../../ingest/read/src/tests/samples.rs"]
pub mod samples;

use pincite_shared::catalog::FileRecord;
use serde_json::{Value, json};

use crate::harness::{Sandbox, sources};
use samples::{column, docx, line, mail, paragraph, pdf};

/// Every hit for `query`, however weak.
fn hits(sandbox: &Sandbox, query: &str) -> Vec<Value> {
    let arguments = json!({"query": query, "match_threshold": 0, "match_count": 10, "max_per_source": 10});
    sandbox.search(&arguments)["results"].as_array().unwrap().clone()
}

fn content(hit: &Value) -> &str {
    hit["content"].as_str().unwrap()
}

fn reason<'a>(problems: &'a Value, source: &str) -> &'a str {
    let problem = problems.as_array().unwrap().iter().find(|problem| problem["source"] == source);
    problem.unwrap_or_else(|| panic!("{source} is not in {problems}"))["reason"].as_str().unwrap()
}

#[test]
fn a_note_gives_the_same_hit_however_it_was_saved() {
    let note = "---\ntitle: Café plan\ntags: [rest]\n---\n# Naps\n\nA naïve nap lasts twenty minutes.\n";
    let sandbox = Sandbox::new();
    sandbox.write("docs/plain.md", note);
    sandbox.write("docs/bom.md", format!("\u{feff}{note}"));
    sandbox.write("docs/crlf.MD", note.replace('\n', "\r\n"));
    sandbox.write("docs/windows.md", note.chars().map(|c| c as u8).collect::<Vec<_>>());
    sandbox
        .write("docs/wide.md", format!("\u{feff}{note}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.ingest(&["docs"]);
    assert_eq!(hits(&sandbox, "how long is a nap")[0]["copies"].as_array().unwrap().len(), 4);
    for name in ["plain.md", "bom.md", "crlf.MD", "windows.md", "wide.md"] {
        let hit = &sandbox.search(&json!({"query": "nap", "source_prefix": format!("docs/{name}")}))["results"][0];
        assert_eq!(
            json!([hit["title"], hit["content"], hit["tags"], hit["start_line"], hit["end_line"]]),
            json!(["Café plan > Naps", "A naïve nap lasts twenty minutes.", ["rest"], 7, 7])
        );
    }
}

#[test]
fn sloppy_front_matter_gives_fields_and_never_a_chunk() {
    let sandbox = Sandbox::new();
    let notes = [
        ("colon", "---\ntitle: Plan: part 2\ntags: a, b\n---", "Plan: part 2", json!(["a", "b"])),
        ("date", "---\ntitle: 2031-01-05\nTags:\n---", "2031-01-05", json!([])),
        ("open", "---\ntitle: Open\nTags: [c]", "Open", json!(["c"])),
        ("toml", "+++\ntitle = \"Toml\"\ntags = [\"d\"]\n+++", "Toml", json!(["d"])),
    ];
    for (name, header, ..) in &notes {
        sandbox.write(&format!("docs/{name}.md"), format!("{header}\n\nOtters float.\n"));
    }
    let run = sandbox.run("pincite-ingest", &["docs"]).expect_status(0);
    let said = run.stdout + &run.stderr;
    assert!(said.lines().any(|line| line.contains("open.md") && line.contains("never closed")), "{said}");
    let found = hits(&sandbox, "otters title tags");
    assert_eq!(found.len(), notes.len());
    for (name, _, title, tags) in notes {
        let hit = found.iter().find(|hit| hit["source"] == format!("docs/{name}.md")).unwrap();
        assert_eq!(json!([hit["title"], hit["tags"], hit["content"]]), json!([title, tags, "Otters float."]));
    }
}

#[test]
fn titles_are_those_that_a_renderer_shows() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "docs/a.md",
        "Guide\n=====\n\nSetup\n-----\n\n````\n```sh\n# step one\n```\n# step two\n````\n\nThen feed the marmot.\n",
    );
    sandbox.ingest(&["docs"]);
    let found = hits(&sandbox, "marmot");
    assert_eq!((found.len(), &found[0]["title"]), (1, &json!("Guide > Setup")));
}

#[test]
fn the_end_of_a_huge_line_is_found_and_a_pictures_data_is_not_indexed() {
    let sandbox = Sandbox::new();
    // Words this long are one token each, which keeps the chunks to embed few.
    sandbox.write("line/a.txt", format!("{} ", "z".repeat(199)).repeat(5300) + "marmot");
    sandbox.write(
        "note/b.md",
        format!("Otters float. ![chart](data:image/png;base64,{}) Badgers dig.", "QUJD".repeat(1 << 19)),
    );
    assert_eq!(sandbox.ingest(&["note"])["chunks"], 2);
    assert!(hits(&sandbox, "badgers").iter().all(|hit| !content(hit).contains("QUJD")));
    sandbox.ingest(&["line"]);
    assert!(content(&hits(&sandbox, "marmot")[0]).ends_with("marmot"));
}

#[test]
fn a_sentence_after_many_paths_is_found_by_other_words() {
    let sandbox = Sandbox::new();
    let paths: Vec<String> = (0..120).map(|at| format!("src/x{at}/qz_{at}.rs")).collect();
    sandbox.write(
        "docs/a.md",
        format!("# Files\n\n{} The physician treats sick children at the clinic.\n", paths.join(" ")),
    );
    sandbox.write("docs/b.md", "# Garden\n\nPrune roses in early spring.\n");
    sandbox.ingest(&["docs"]);
    assert!(content(&hits(&sandbox, "doctor caring for ill kids")[0]).contains("physician"));
}

#[test]
fn every_chunk_of_a_long_table_has_its_header() {
    let sandbox = Sandbox::new();
    let rows: Vec<String> = (0..120).map(|week| format!("| {week} | squat | {} |", 60 + week)).collect();
    sandbox.write("docs/a.md", format!("# Loads\n\n| Week | Lift | Kg |\n|---|---|---|\n{}\n", rows.join("\n")));
    sandbox.ingest(&["docs"]);
    let ask = |week| {
        sandbox.search(&json!({"query": format!("week {week} squat"), "match_threshold": 0, "max_per_source": 1}))
    };
    let found = [3, 55, 119].map(|week| ask(week)["results"][0].take());
    assert!(found[0]["start_line"] != found[2]["start_line"], "{found:?}");
    assert!(found.iter().all(|hit| hit["context"] == "| Week | Lift | Kg |"), "{found:?}");
}

#[test]
fn each_format_is_cited_by_its_page_section_or_record() {
    let sandbox = Sandbox::new();
    let references = ["1. Ames B. Do marmots hibernate in winter? 2019.", "2. Zylberstein D. Marmots hibernate. 2021."];
    let pages = [
        line("F2", 20, 72, 600, "Field notes on animals") + &column(72, 500, &["We watched them for a year."]),
        line("F2", 10, 72, 600, "Findings") + &column(72, 580, &["Marmots hiber-", "nate from October to April."]),
        line("F2", 10, 72, 600, "References") + &column(72, 580, &references),
    ];
    sandbox.write("docs/paper.PDF", pdf(&pages));
    let heading = paragraph(r#"<w:pStyle w:val="Heading2"/>"#, "Rivers");
    sandbox.write("docs/notes.docx", docx(&(heading + &paragraph("", "Otters hold hands while they float.")), &[]));
    sandbox.write(
        "docs/page.html",
        "<title>Woods</title><nav>Badgers shop</nav><h2>Setts</h2><p>Badgers dig deep tunnels.",
    );
    sandbox.write("docs/lifts.csv", "My lifts\n\nid;name;muscle\n7;Nordic curl;hamstrings\n8;Back squat;quadriceps\n");
    assert_eq!(sandbox.ingest(&["docs"])["indexed"], 5);

    let best = |query| hits(&sandbox, query).remove(0);
    let finding = best("when do marmots hibernate");
    assert_eq!((&finding["page"], content(&finding)), (&json!(2), "Marmots hibernate from October to April."));
    assert_eq!(sandbox.search(&json!({"query": "Zylberstein"}))["results"][0]["page"], 3);
    assert_eq!(best("otters")["title"], "notes > Rivers");
    assert_eq!(content(&best("badgers")), "Badgers dig deep tunnels.");
    assert_eq!(best("an exercise for the hamstrings")["source"], "docs/lifts.csv#7");
}

#[test]
fn unreadable_files_are_reported_with_the_reason_and_the_rest_goes_in() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/good.md", "Otters float.");
    sandbox.write("docs/binary.md", (0..=255).cycle().take(4000).collect::<Vec<u8>>());
    sandbox.write("docs/scan.pdf", samples::scanned_pdf());
    sandbox.write("docs/locked.pdf", samples::encrypted_pdf());
    sandbox.write("docs/cut.docx", &docx(&paragraph("", "Lost."), &[])[..150]);
    sandbox.write("docs/deep.html", "<div>".repeat(100_000));
    let run = sandbox.run("pincite-ingest", &["docs", "--json"]).expect_status(1);
    let report = run.json();
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    assert_eq!(report["indexed"], 1);
    for (list, name, cause) in [
        ("skipped", "binary.md", "binary data"),
        ("skipped", "scan.pdf", "OCR"),
        ("failed", "locked.pdf", "encrypted"),
        ("failed", "cut.docx", "cut off"),
        ("failed", "deep.html", "limit of 2000 levels"),
    ] {
        assert!(reason(&report[list], &format!("docs/{name}")).contains(cause), "{report}");
    }
}

#[test]
fn a_file_is_held_to_its_formats_limit_before_it_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/good.md", "Otters float.");
    // It takes no room on the disk, and is past the limit of every format.
    std::fs::File::create(sandbox.path("docs/huge.md")).unwrap().set_len(2 << 30).unwrap();
    let report = sandbox.run("pincite-ingest", &["docs", "--json"]).expect_status(1).json();
    assert!(reason(&report["failed"], "docs/huge.md").contains("larger than 64 MiB"), "{report}");
    assert_eq!(report["indexed"], 1);
}

#[test]
fn a_file_that_takes_too_long_fails_alone_and_is_tried_again() {
    let mut sandbox = Sandbox::new();
    sandbox.write("docs/good.md", "Otters float.");
    sandbox.write("docs/slow.pdf", pdf(&[column(72, 500, &["Marmots whistle."])]));
    sandbox.env.push(("PINCITE_READ_SECONDS".into(), "0".into()));
    let report = sandbox.run("pincite-ingest", &["docs", "--json"]).expect_status(1).json();
    assert!(reason(&report["failed"], "docs/slow.pdf").contains("longer than the limit"));
    assert_eq!(report["indexed"], 1);
    sandbox.env.clear();
    assert_eq!(sandbox.ingest(&["docs"])["indexed"], 1);
}

#[test]
fn a_class_is_found_by_its_name_and_by_its_words() {
    let sandbox = Sandbox::new();
    sandbox.write("game/Net/Net.asmdef", r#"{"name": "Game.Net"}"#);
    sandbox.write(
        "game/Net/NetworkInventorySync.cs",
        "namespace Game.Net;\npublic class NetworkInventorySync {\n  public NetworkInventorySync() { }\n  public void Push() { }\n}\n",
    );
    sandbox.write(
        "game/Net/Setup.cs",
        "class Setup {\n  void Start() { Add<NetworkInventorySync>(); }\n  void Jump() { }\n}\n",
    );
    sandbox.ingest(&["game", "--code"]);
    for query in ["NetworkInventorySync", "inventory sync"] {
        let answer = sandbox.call("search_code", &json!({"query": query, "assembly": "Game.Net"}));
        let best = &answer["data"]["results"][0];
        assert_eq!(
            json!([best["symbol"]["name"], best["symbol"]["kind"], best["start_line"]]),
            json!(["NetworkInventorySync", "class", 2]),
            "{answer}"
        );
    }
}

#[test]
fn hits_are_cited_by_sheet_and_row_by_slide_and_by_cell_and_a_damaged_workbook_keeps_its_rows() {
    let sandbox = Sandbox::new();
    let rows = [["*Lift", "*Load"], ["Squat", "140"], ["Deadlift", "180"]];
    sandbox.write("docs/loads.xlsx", packages::xlsx(&[("March", packages::sheet_data(&rows))], &[]));
    let slide = |title, notes: &str| (packages::shape("title", title), notes.to_owned());
    sandbox.write(
        "docs/talk.pptx",
        packages::pptx(&[slide("Welcome", "Say hello."), slide("Otters", "Mention the kelp.")], ""),
    );
    let cell = |text: &str| json!({"cell_type": "markdown", "source": [text]});
    sandbox.write(
        "docs/study.ipynb",
        json!({"nbformat": 4, "cells": [cell("Herons fish."), cell("Badgers dig.")]}).to_string(),
    );
    sandbox.ingest(&["docs"]);
    let first = |query: &str| hits(&sandbox, query).remove(0);
    let row = first("deadlift");
    assert!(row["sheet"] == "March" && row["row"] == 3 && content(&row).contains("180"), "{row}");
    assert_eq!((&first("kelp")["slide"], &first("badgers")["cell"]), (&json!(2), &json!(2)));
    assert!(sandbox.run("pincite", &["search", "deadlift load"]).stdout.contains(", sheet March, row 3,"));

    sandbox.write("docs/loads.xlsx", "PK\x03\x04 and no more");
    let report = sandbox.run("pincite-ingest", &["docs", "--json"]).expect_status(1).json();
    assert!(!reason(&report["failed"], "docs/loads.xlsx").is_empty() && report["unchanged"] == 2, "{report}");
    assert_eq!((&first("deadlift")["row"], &first("deadlift")["stale"]), (&json!(3), &json!(true)));
}

/// The best hit, once `get_document` has shown the same text at the same place.
fn opened(sandbox: &Sandbox, query: &str) -> Value {
    let hit = hits(sandbox, query).remove(0);
    let place = json!({"source": hit["source"], "start_line": hit["start_line"], "end_line": hit["end_line"]});
    let excerpt = &sandbox.call("get_document", &place)["data"];
    assert_eq!(content(excerpt).trim(), content(&hit));
    assert!(["page", "time", "row"].iter().all(|key| excerpt[key] == hit[key]), "{excerpt} {hit}");
    hit
}

#[test]
fn hits_in_transcripts_markup_mailboxes_and_attachments_open_at_their_place() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "docs/call.srt",
        "1\n00:00:01,000 --> 00:00:02,000\nAnn: Hello.\n\n2\n00:12:03,000 --> 00:12:05,000\nBo: Herons fish.\n",
    );
    sandbox.write("docs/log.org", "#+title: Log\n* Rivers\nOtters float.\n");
    sandbox.write("docs/paper.tex", "% Draft\n\\section{Woods}\nBadgers dig.\n");
    let pages = pdf(&[column(72, 500, &["We watched."]), column(72, 500, &["Marmots whistle."])]);
    let table = b"id,lift,kg\n7,Squat,140\n8,Deadlift,180\n";
    let files: [(&str, &str, &[u8]); 2] = [("march.pdf", "application/pdf", &pages), ("loads.csv", "text/csv", table)];
    sandbox.write("docs/plan.eml", mail("Subject: Plan", "See these.", &files));
    let message = mail("Subject: Pond", "Newts swim.", &[("frogs.txt", "text/plain", b"Frogs croak.")]);
    sandbox.write("docs/in.mbox", format!("From ann Mon Mar  2 10:00:00 2026\n{message}"));
    sandbox.ingest(&["docs", "--no-wait"]);

    let place = |query, key| {
        let hit = opened(&sandbox, query);
        json!([hit["source"], hit["title"], hit[key]])
    };
    assert_eq!(place("herons", "time"), json!(["docs/call.srt", "call", "00:12:03"]));
    assert_eq!(place("otters", "start_line"), json!(["docs/log.org", "Log > Rivers", 3]));
    assert_eq!(place("badgers", "start_line"), json!(["docs/paper.tex", "paper > Woods", 3]));
    assert_eq!(place("marmots", "page"), json!(["docs/plan.eml#march.pdf", "Plan > march.pdf", 2]));
    assert_eq!(opened(&sandbox, "deadlift")["source"], "docs/plan.eml#loads.csv#8");
    let message = opened(&sandbox, "newts")["source"].as_str().unwrap().to_owned();
    assert_eq!(opened(&sandbox, "croak")["source"], format!("{message}#frogs.txt"));
    for asked in
        [json!({"source": "docs/plan.eml#loads.csv"}), json!({"source": "docs/plan.eml#loads.csv#8", "around": 1})]
    {
        let table = sandbox.call("get_document", &asked);
        assert!(content(&table["data"]).contains("7 | Squat | 140") && !content(&table["data"]).contains("Marmots"));
    }
}

#[test]
fn an_attachment_loses_its_secrets_and_is_as_private_as_its_message() {
    let sandbox = Sandbox::new();
    let diary = "Otters float all day long. Badgers dig all night long. Herons fish at dawn.\npassword: hunter2abc9\n";
    sandbox.write("own/a.eml", mail("Subject: Diary", "Here it is.", &[("diary.txt", "text/plain", diary.as_bytes())]));
    sandbox.ingest(&["own", "--visibility", "private", "--agent", "ann", "--no-wait"]);
    sandbox.write("docs/saved.txt", diary);
    let note = b"---\nvisibility: private\n---\nOtters bite.";
    sandbox.write("docs/b.eml", mail("Subject: Note", "For you.", &[("note.md", "text/markdown", note)]));
    let report = sandbox.ingest(&["docs", "--no-wait"]);
    assert!(reason(&report["warnings"], "docs/b.eml").contains("`note.md` is left out"), "{report}");
    assert!(sources(&sandbox.search(&json!({"query": "otters"}))).is_empty());
    let asked = json!({"source": "own/a.eml#diary.txt"}).to_string();
    let own = sandbox.run("pincite", &["call", "get_document", &asked, "--agent", "ann"]).expect_status(0).stdout;
    assert!(own.contains("Otters float") && own.contains("[secret removed]") && !own.contains("hunter2"), "{own}");
}

#[test]
fn conflicted_copies_and_links_are_skipped_and_a_placeholder_keeps_its_document() {
    let sandbox = Sandbox::new();
    let copies = ["zones.sync-conflict-20260102-101500-ABCDEFG.md", "zones (Ann's conflicted copy 2026-01-02).md"];
    for name in copies.iter().chain(&["zones.md", "conflict (notes).md", "Plan.gdoc"]) {
        sandbox.write(&format!("docs/{name}"), "Zone two is easy.");
    }
    sandbox.write("races/race notes.md", "Marmots whistle.");
    let report = sandbox.ingest(&["docs", "races", "--no-wait"]);
    assert_eq!(report["indexed"], 3);
    assert!(copies.iter().all(|name| reason(&report["skipped"], &format!("docs/{name}")).contains("conflicted copy")));
    assert!(reason(&report["skipped"], "docs/Plan.gdoc").contains("only a link"));

    let placeholder = sandbox.path("races/.race notes.md.icloud");
    std::fs::rename(sandbox.path("races/race notes.md"), &placeholder).unwrap();
    let report = sandbox.ingest(&["races", "--no-wait", "--prune"]);
    assert!(reason(&report["skipped"], "races/race notes.md").contains("only in iCloud"), "{report}");
    assert_eq!(content(&hits(&sandbox, "marmots")[0]), "Marmots whistle.");
    std::fs::rename(placeholder, sandbox.path("races/.other.md.icloud")).unwrap();
    assert_eq!(sandbox.ingest(&["races", "--no-wait"])["removed"], 1);
}

#[test]
fn a_file_whose_reader_changed_is_read_again_and_only_its_new_text_is_embedded() {
    let sandbox = Sandbox::new();
    // An earlier reader saw less of the same bytes.
    let whole = "# Animals\n## Rivers\nOtters float.\n## Woods\nBadgers dig.\n";
    sandbox.write("docs/a.md", whole.split_once("## Woods").unwrap().0);
    assert_eq!(sandbox.ingest(&["docs"])["embedded"], 1);
    sandbox.write("docs/a.md", whole);
    let ingest_as_read_by = |recipe: Option<&str>| {
        let aged = |file: FileRecord| FileRecord {
            sha256: pincite_shared::hash::sha256(whole.as_bytes()),
            recipe: recipe.map_or(file.recipe.clone(), Into::into),
            ..file
        };
        let collection = sandbox.collection();
        collection
            .store()
            .write(|catalog| catalog.put(&catalog.all()?.into_iter().map(aged).collect::<Vec<_>>()))
            .unwrap();
        let report = sandbox.ingest(&["docs"]);
        json!([report["indexed"], report["chunks"], report["embedded"]])
    };
    assert_eq!(ingest_as_read_by(None), json!([0, 0, 0]));
    assert_eq!(ingest_as_read_by(Some("an earlier reader's")), json!([1, 2, 1]));
    assert_eq!(content(&hits(&sandbox, "badgers")[0]), "Badgers dig.");
}

#[test]
#[ignore = "needs tesseract"]
fn a_picture_is_read_on_request_once_tesseract_is_there_and_stays_when_it_goes() {
    let mut sandbox = Sandbox::new();
    sandbox.write("page.pdf", pdf(&[line("F1", 18, 72, 700, "The boiler was serviced on Tuesday morning.")]));
    std::fs::create_dir(sandbox.path("docs")).unwrap();
    let mut draw = std::process::Command::new("pdftoppm");
    assert!(
        draw.args(["-png", "-singlefile", "page.pdf", "docs/photo"])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert!(reason(&sandbox.ingest(&["docs"])["skipped"], "docs/photo.png").contains("--pictures"));
    sandbox.set("PATH", "");
    assert!(reason(&sandbox.ingest(&["docs", "--pictures"])["skipped"], "docs/photo.png").contains("tesseract"));
    let without = std::mem::take(&mut sandbox.env);
    assert_eq!(sandbox.ingest(&["docs"])["indexed"], 1);
    sandbox.env = without;
    assert_eq!(sandbox.ingest(&["docs"])["unchanged"], 1);
    let hit = hits(&sandbox, "boiler").remove(0);
    assert!(hit["ocr"] == true && content(&hit).contains("serviced on Tuesday"), "{hit}");
}
