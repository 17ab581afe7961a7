//! Which files of a folder go in, what is said of the others, and the names and fields by which files are found.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, sources};
use crate::search::serving;

fn root_status(sandbox: &Sandbox) -> Value {
    sandbox.run("pincite", &["status", "--json"]).json()["roots"][0].take()
}

fn indexed(sandbox: &Sandbox, root: &str) -> Vec<String> {
    let listed = sandbox.call("list_sources", &json!({"source_prefix": root}))["data"]["documents"].take();
    listed.as_array().unwrap().iter().map(|it| it["source"].as_str().unwrap()[root.len() + 1..].to_owned()).collect()
}

#[track_caller]
fn reason<'a>(problems: &'a Value, source: &str) -> &'a str {
    let problem = problems.as_array().unwrap().iter().find(|problem| problem["source"] == source);
    problem.unwrap_or_else(|| panic!("{source} is not in {problems}"))["reason"].as_str().unwrap()
}

#[test]
fn a_file_is_found_by_its_name_and_a_readme_by_its_folder() {
    let (_sandbox, mut server) = serving(&[
        ("Boiler service.md", "# Notes\n\nHe came on Tuesday and charged 90."),
        ("Kestrel/README.md", "# Overview\n\nRun make, then copy the result."),
        ("heating.md", "# Heating\n\nThe boiler needs a service every year."),
        ("birds.md", "# Birds\n\nFalcons and hawks hover over the motorway."),
        ("Garden/Shed/paint.md", "# Paint\n\nTwo coats of green."),
    ]);
    for (query, first) in [
        ("boiler service", "Boiler service.md"),
        ("Kestrel", "Kestrel/README.md"),
        ("shed paint", "Garden/Shed/paint.md"),
    ] {
        assert_eq!(sources(&server.search(query))[0], format!("docs/{first}"));
    }
}

#[test]
fn filters_and_sources_match_what_people_type() {
    let name = "Cafe\u{301}/Re\u{301}sume\u{301}.md";
    let (_sandbox, mut server) = serving(&[
        (name, "---\ntags: [home/kitchen]\nauthor: \"[[Ilse]]\"\n---\nDescale the kettle. #chores"),
        ("other.md", "---\ntags: [homework]\nauthor: Ilse Berg\n---\nDescale the iron."),
    ]);
    for mut arguments in [
        json!({"tags": "home"}),
        json!({"tags": "#chores"}),
        json!({"filters": "author=ilse"}),
        json!({"source_prefix": "docs/Caf\u{e9}"}),
        json!({"category": "caf\u{e9}"}),
    ] {
        (arguments["query"], arguments["match_threshold"]) = (json!("descale"), json!(0));
        assert_eq!(sources(&server.call("search_knowledge", &arguments)), [format!("docs/{name}")], "{arguments}");
    }
    let document = server.call("get_document", &json!({"source": "docs/Caf\u{e9}/R\u{e9}sum\u{e9}.md"}));
    assert_eq!(document["source"], format!("docs/{name}"));
}

#[test]
fn copies_give_one_hit_that_names_the_others_but_like_rows_stay_apart() {
    let lease = "The monthly rent for the flat is 900 euros, due on the first day.";
    let (_sandbox, mut server) = serving(&[
        ("lease.txt", lease),
        ("lease copy.txt", lease),
        ("old/lease (2).txt", lease),
        ("amendment.txt", "From June the monthly rent rises to 950 euros."),
        ("fines.csv", "what,amount\nParking ticket,40\nParking ticket,40\n"),
    ]);
    let answer = server.search("How much is the monthly rent for the flat?");
    assert_eq!((answer["result_count"].as_u64(), sources(&answer)[1]), (Some(2), "docs/amendment.txt"), "{answer}");
    assert_eq!(answer["results"][0]["copies"].as_array().unwrap().len(), 2);
    let alone = server.call("search_knowledge", &json!({"query": "rent due on the first day", "match_count": 1}));
    assert_eq!(alone["results"][0]["copies"].as_array().map(Vec::len), Some(2), "{alone}");
    let answer = server.search("parking ticket");
    let mut rows: Vec<_> =
        answer["results"].as_array().unwrap().iter().map(|hit| hit["row"].as_u64().unwrap()).collect();
    rows.sort_unstable();
    assert_eq!(rows, [2, 3]);
}

#[test]
fn what_is_ignored_skipped_or_new_is_counted_with_its_reason() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("home/.git")).unwrap();
    sandbox.write("home/.gitignore", "*\n");
    for name in ["a.md", "b.md", "deep/er/c.md"] {
        sandbox.write(&format!("home/notes/{name}"), "Otters float.");
    }
    let said = sandbox.run("pincite-ingest", &["home/notes"]).expect_status(0).stdout;
    assert!(said.contains("ignored 3 files") && said.contains("home/.gitignore"), "{said}");

    fs::remove_file(sandbox.path("home/.gitignore")).unwrap();
    sandbox.write("home/notes/saved.html", "<p>A page that was saved.</p>");
    sandbox.write("home/notes/saved_files/ad.html", "<p>Buy now.</p>");
    sandbox.write("home/notes/tax_files/form.md", "No page has this folder.");
    sandbox.write("home/notes/.draft.md", "Hidden.");
    sandbox.write("home/notes/old.wpd", "x");
    sandbox.write("home/notes/empty.md", "");
    sandbox.ingest(&["home/notes"]);
    assert_eq!(indexed(&sandbox, "notes"), ["a.md", "b.md", "deep/er/c.md", "saved.html", "tax_files/form.md"]);
    sandbox.write("home/notes/later.md", "Herons fish.");
    let root = root_status(&sandbox);
    assert_eq!((&root["new"], &root["skipped_count"]), (&json!(["notes/later.md"]), &json!(2)), "{root}");
    assert!(reason(&root["skipped"], "notes/old.wpd").contains(".docx"));
    let examples: Vec<&Value> = root["ignored"].as_array().unwrap().iter().map(|it| &it["example"]).collect();
    assert_eq!(examples, ["notes/.draft.md", "notes/saved_files"]);
    assert!(sandbox.run("pincite", &["status"]).stdout.contains("are new and not indexed (1)"));
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("main.py", "def main():\n    pass\n"),
        ("Makefile", "release:\n\ttar czf otter.tgz build\n"),
        ("schema.sql", "CREATE TABLE burrows (depth INTEGER);\n"),
        ("Cargo.lock", "version = 4\n"),
        ("deploy.pem", "anything\n"),
        ("settings.toml", "db_password = \"h7Qx92LmZp41\"\n"),
        ("tool.bin", "\0\x01\x02"),
        (".env", "COLOUR=green\n"),
        (".github/workflows/ci.yml", "on: push\n"),
        (".idea/state.yml", "open: true\n"),
    ] {
        sandbox.write(&format!("app/{name}"), text);
    }
    sandbox
}

#[test]
fn a_new_root_of_code_takes_other_text_files_but_no_secrets() {
    let sandbox = repository();
    let report = sandbox.ingest(&["app", "--code"]);
    assert_eq!(indexed(&sandbox, "app"), ["Makefile", "main.py", "schema.sql"]);
    for (name, why) in
        [("Cargo.lock", "lock"), ("deploy.pem", "secret"), ("settings.toml", "line 1"), ("tool.bin", "not a text")]
    {
        assert!(reason(&report["skipped"], &format!("app/{name}")).contains(why), "{report}");
    }
    assert!(!report.to_string().contains("h7Qx"));
    assert_eq!(
        sources(&sandbox.call("search_code", &json!({"query": "table of burrows"}))["data"])[0],
        "app/schema.sql"
    );

    sandbox.write("app/schema.sql", "CREATE USER otter;\npassword = 'k3Jq88WnVx20'\n");
    assert_eq!(sandbox.ingest(&["app"])["removed"], 1);
    let report = sandbox.ingest(&["app", "--include", ".env", "--include", "*.toml", "--include", ".github/**/*.yml"]);
    assert_eq!(indexed(&sandbox, "app"), [".env", ".github/workflows/ci.yml", "Makefile", "main.py", "settings.toml"]);
    assert!(["app/.env", "app/settings.toml"].iter().all(|name| reason(&report["warnings"], name).contains("secret")));
    assert_eq!(root_status(&sandbox)["warnings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_root_that_exists_takes_them_only_when_told() {
    let sandbox = repository();
    sandbox.ingest(&["app"]);
    let report = sandbox.ingest(&["app", "--code"]);
    assert!(
        indexed(&sandbox, "app") == ["main.py"] && reason(&report["skipped"], "app/Makefile").contains("--other-files")
    );
    sandbox.ingest(&["app", "--other-files"]);
    sandbox.ingest(&["app"]);
    assert_eq!(indexed(&sandbox, "app"), ["Makefile", "main.py", "schema.sql"]);
}

#[test]
fn an_included_file_of_a_root_without_code_is_a_document() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/plan.wiki", "* Otters\nOtters hold hands while they sleep.\n");
    assert!(reason(&sandbox.ingest(&["docs"])["skipped"], "docs/plan.wiki").contains("--include"));
    sandbox.ingest(&["docs", "--include", "*.wiki"]);
    assert_eq!(sources(&sandbox.search(&json!({"query": "how do otters sleep"}))), ["docs/plan.wiki"]);
}
