//! An edit never passes for a move, for a note's source or for a hit.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::support::{create, get, json_lines, notes_command, unbound};
use crate::formats::{packages, samples};
use crate::harness::{Sandbox, Server};

const CHECK: &str = "    if not user.is_admin:\n        raise PermissionError('only an administrator may do this')\n";
const DOSES: &str = "# Doses\n\n## Iron\n\nTake 18 mg of iron with breakfast, and never with tea or with coffee.\n";
const RULES: &str = "# Rules\n\n## Allowed\n\n- Swimming\n- Diving from the pier\n\n## Forbidden\n\n- Running\n";

struct Desk {
    sandbox: Sandbox,
    server: Server,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let desk = Self { server: unbound(&sandbox), sandbox };
        desk.save(files);
        desk
    }

    /// An empty text removes its file.
    fn save(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            self.sandbox.write(&format!("docs/{name}"), text);
            if text.is_empty() {
                std::fs::remove_file(self.sandbox.path(&format!("docs/{name}"))).unwrap();
            }
        }
        self.sandbox.ingest(&["docs", "--no-wait", "--prune", "--code"]);
    }

    /// The arguments of `get_document` that open a new note's source.
    fn note(&mut self, source: &str) -> Value {
        let id = create(&mut self.server, json!({"sources": [source]}));
        json!({"knowledge_id": id, "source": get(&mut self.server, id)["sources"][0]})
    }

    /// The same for each hit that has these words, in the order of the document.
    fn hits(&mut self, tool: &str, words: &str) -> Vec<Value> {
        let query = json!({"query": words, "match_threshold": 0, "match_count": 10, "max_per_source": 10});
        let mut hits = self.server.call(tool, &query)["results"].as_array().unwrap().clone();
        hits.retain(|hit| hit["content"].as_str().unwrap().contains(words));
        hits.sort_by_key(|hit| hit["start_line"].as_u64());
        let opening = |hit: &Value| json!({"source": hit["source"], "quote": hit["content"], "title": hit["title"], "start_line": hit["start_line"]});
        hits.iter().map(opening).collect()
    }

    /// `gone`, or the state with the place. A note's own flags must agree.
    fn fate(&mut self, opening: &Value) -> String {
        let found = self.server.try_call("get_document", opening);
        let found = found.inspect_err(|failure| assert_eq!(failure["code"], "NOT_FOUND")).unwrap_or_default();
        let state = found["cited"]["state"].as_str().unwrap_or("gone");
        if let Some(id) = opening["knowledge_id"].as_i64() {
            let note = get(&mut self.server, id);
            assert_eq!(
                (note["needs_review"] == true, note["moved_sources"].is_array()),
                (state == "gone", state == "moved")
            );
        }
        let place = || format!("{state} {}:{}", found["source"].as_str().unwrap(), found["start_line"]);
        if state == "gone" { state.into() } else { place() }
    }
}

#[test]
fn a_deleted_check_is_not_taken_for_its_twin() {
    let code = |first: &str, second: &str| {
        format!("def drop(user):\n{first}    work()\n\n\ndef wipe(user):\n{second}    work()\n")
    };
    let steps = |first: &str, second: &str| format!("To drop:\n{first}go on\n{first}\nTo wipe:\n{second}go on\n");
    let mut desk = Desk::with(&[("a.py", &code(CHECK, CHECK)), ("b.txt", &steps(CHECK, CHECK))]);
    let notes = ["a.py:2-3", "a.py:8-9", "b.txt:2-3", "b.txt:9-10"].map(|source| desk.note(&format!("docs/{source}")));
    let hits = desk.hits("search_code", "is_admin");
    desk.save(&[("a.py", &code("", CHECK)), ("b.txt", &steps("", CHECK))]);
    assert_eq!(notes.map(|note| desk.fate(&note)), ["gone", "moved docs/a.py:6", "gone", "moved docs/b.txt:5"]);
    assert_eq!([desk.fate(&hits[0]), desk.fate(&hits[1])], ["gone", "moved docs/a.py:5"]);
}

#[test]
fn a_copy_does_not_stand_in_for_its_edited_original() {
    let mut desk = Desk::with(&[("doses.md", DOSES), ("rules.md", RULES)]);
    let cited =
        [desk.note("docs/doses.md:5"), desk.note("docs/doses.md"), desk.hits("search_knowledge", "18 mg").remove(0)];
    let edited = DOSES.replace("18", "2.18");
    for original in [&edited, &edited.replace("## Iron", "## Metals"), &DOSES.replace("Take", "Never Take"), ""] {
        desk.save(&[("copy.md", DOSES), ("doses.md", original)]);
        assert_eq!(cited.each_ref().map(|it| desk.fate(it)), ["gone"; 3], "{original}");
    }
}

#[test]
fn a_line_that_changes_sides_or_depth_has_changed() {
    let (plain, code) = (RULES.replace('#', ""), "if ready:\n    check()\n    launch()\n");
    let mut desk = Desk::with(&[("rules.md", RULES), ("rules.txt", &plain), ("run.py", code)]);
    let sources = ["rules.md", "rules.md:6", "rules.txt", "rules.txt:6", "run.py", "run.py:1-3"];
    let notes = sources.map(|source| desk.note(&format!("docs/{source}")));
    let turned = |text: &str| text.replace("- Diving from the pier\n", "") + "- Diving from the pier\n";
    desk.save(&[("rules.md", &turned(RULES)), ("rules.txt", &turned(&plain)), ("run.py", &code.replace("    l", "l"))]);
    assert_eq!(notes.each_ref().map(|note| desk.fate(note)), ["gone"; 6]);
    desk.save(&[
        ("rules.md", &RULES.replace('\n', "\r\n")),
        ("rules.txt", &plain),
        ("run.py", &code.replace("    ", "\t")),
    ]);
    assert!(notes.iter().all(|note| desk.fate(note).starts_with("same")));
}

#[test]
fn each_of_two_equal_slides_pages_or_functions_opens_at_its_own_place() {
    let method = "    def run(self):\n        return wombat(self.burrow)\n";
    let mut desk = Desk::with(&[("a.py", &format!("class A:\n{method}\n\nclass B:\n{method}"))]);
    let texts = ["Welcome to all.", "The otter floats on kelp.", "A short pause.", "The otter floats on kelp."];
    let slide = |text| (packages::shape("title", "Coast") + &packages::shape("body", text), String::new());
    desk.sandbox.write("docs/talk.pptx", packages::pptx(&texts.map(slide), ""));
    let pages = texts.map(|text| samples::column(72, 500, &[&text.replace("otter", "heron")]));
    desk.sandbox.write("docs/paper.pdf", samples::pdf(&pages));
    desk.save(&[]);
    for (tool, words, key, places) in [
        ("search_knowledge", "otter floats", "slide", [2, 4]),
        ("search_knowledge", "heron floats", "page", [2, 4]),
        ("search_code", "wombat", "start_line", [2, 7]),
    ] {
        let opened: Vec<Value> =
            desk.hits(tool, words).iter().map(|hit| desk.server.call("get_document", hit)).collect();
        let opened: Vec<Value> = opened.iter().map(|found| json!([found["cited"]["state"], found[key]])).collect();
        assert_eq!(opened, places.map(|place| json!(["same", place])), "{words}");
    }
}

#[test]
fn a_row_without_an_id_has_changed_when_a_cell_has_and_moves_with_its_file() {
    let log = "day,bird,count\nMonday,heron,3\nTuesday,kookaburra,5\nFriday,ibis,7\n";
    let mut desk = Desk::with(&[("log.csv", log)]);
    let [changed, deleted, kept] = ["kookaburra", "ibis", "heron"].map(|bird| {
        let hit = desk.hits("search_knowledge", bird).remove(0);
        [desk.note(hit["source"].as_str().unwrap()), hit]
    });
    let edited = log.replace(",5", ",6").replace("Friday,ibis,7\n", "");
    desk.save(&[("log.csv", &edited), ("old.csv", log)]);
    for (opening, source) in
        changed.iter().map(|it| (it, "docs/log.csv#")).chain(deleted.iter().zip(["docs/log.csv"; 2]))
    {
        let found = desk.server.call("get_document", opening);
        assert_eq!(desk.fate(opening), "gone");
        assert!(found["source"].as_str().unwrap().starts_with(source), "{found}");
        assert_eq!(found["content"].as_str().unwrap().ends_with("count: 6"), source.ends_with('#'), "{found}");
    }
    desk.save(&[("log.csv", ""), ("new.csv", &edited)]);
    assert!(kept.iter().all(|opening| desk.fate(opening).starts_with("moved docs/new.csv#")));
}

#[test]
fn what_a_server_keeps_between_calls_follows_edits_and_visibility() {
    let files =
        |mark: &str| [format!("{mark}\n{}", "\n".repeat(40_000) + "End.\n"), format!("bird,count\n{mark},3\nibis,7\n")];
    let mut desk = Desk::with(&[("rules.md", RULES)]);
    let seen = |desk: &mut Desk| {
        let listed = desk.server.call("list_sources", &json!({"offset": 0}))["document_count"].take();
        let mut read = |source| desk.server.try_call("get_document", &json!({"source": source, "end_line": 2}));
        (listed, ["docs/long.txt", "docs/log.csv"].map(|source| read(source).map(|it| it["content"].to_string()).ok()))
    };
    assert_eq!(seen(&mut desk), (json!(1), [None, None]));
    for mark in ["heron", "stork"] {
        let [long, rows] = files(mark);
        desk.save(&[("long.txt", &long), ("log.csv", &rows)]);
        let (listed, texts) = seen(&mut desk);
        assert!(listed == 4 && texts.iter().all(|text| text.as_ref().is_some_and(|it| it.contains(mark))), "{texts:?}");
    }
    desk.sandbox.ingest(&["docs", "--no-wait", "--visibility", "private", "--agent", "ada"]);
    assert_eq!(seen(&mut desk), (json!(0), [None, None]));
}

#[test]
fn a_hit_of_many_chunks_is_followed_whole() {
    let long = (0..60).map(|day| format!("On day {day} the river stood at {} feet.", day * 7)).collect::<Vec<_>>();
    let (long, text) = (long.join("\n\n"), |top: &str, long: &str| format!("# Diary\n\n{top}## River\n\n{long}\n"));
    let mut desk = Desk::with(&[("a.md", &text("", &long))]);
    let hit = json!({"source": "docs/a.md", "quote": long, "title": "Diary > River", "start_line": 5});
    desk.save(&[("a.md", ""), ("b.md", &text("New.\n\n", &long))]);
    assert_eq!(desk.fate(&hit), "moved docs/b.md:7");
    desk.save(&[("b.md", &text("", &long.replace("at 350", "at 351")))]);
    assert_eq!(desk.fate(&hit), "gone");
}

#[test]
fn notes_of_an_earlier_release_are_judged_as_safely() {
    let code =
        format!("def drop(user):\n    log()\n{CHECK}    work()\n\n\ndef wipe(user):\n    log()\n{CHECK}    work()\n");
    let files = [("a.py", &*code), ("rules.md", RULES), ("doses.md", DOSES)];
    let mut earlier = Desk::with(&files);
    let notes =
        ["a.py:3-4", "rules.md", "doses.md", "doses.md:5"].map(|source| earlier.note(&format!("docs/{source}")));
    let mut dump = json_lines(&notes_command(&earlier.sandbox, &["dump"]));
    for note in &mut dump {
        note["sources"][0].as_object_mut().unwrap().remove("setting").unwrap();
    }
    let dump = dump.iter().map(Value::to_string).collect::<Vec<_>>().join("\n");
    let turned = RULES.replace("- Swimming\n", "") + "- Swimming\n";
    let mut desk = Desk::with(&files);
    desk.sandbox.pipe(&dump, &["notes", "restore"]).expect_status(0);
    desk.save(&[("a.py", &code.replacen(CHECK, "", 1)), ("rules.md", &turned), ("doses.md", ""), ("kit.md", DOSES)]);
    let fates = ["gone", "gone", "moved docs/kit.md:1", "moved docs/kit.md:5"];
    assert_eq!(notes.each_ref().map(|note| desk.fate(note)), fates);

    let mut changed_before = Desk::with(&[("rules.md", &turned), ("doses.md", &format!("\n{DOSES}"))]);
    changed_before.sandbox.pipe(&dump, &["notes", "restore"]).expect_status(0);
    assert_eq!([1, 3].map(|at| changed_before.fate(&notes[at])), ["gone", "moved docs/doses.md:6"]);
}

/// Sections of one-line paragraphs, each with whether it is the cited one.
#[derive(Clone, Debug)]
struct Page(Vec<(String, Vec<(String, bool)>)>);

impl Page {
    /// Its text, and the line of the cited paragraph.
    fn render(&self) -> (String, Option<usize>) {
        let (mut text, mut line) = ("# Page\n".to_owned(), None);
        for (heading, paragraphs) in &self.0 {
            text.extend(["\n## ", heading, "\n"]);
            for (paragraph, is_cited) in paragraphs {
                text.extend(["\n", paragraph, "\n"]);
                line = line.or(is_cited.then(|| text.lines().count()));
            }
        }
        (text, line)
    }
}

#[test]
fn among_twins_and_copies_only_the_cited_text_is_ever_followed() {
    const PAGES: usize = 36;
    let mut random = StdRng::seed_from_u64(24);
    let rule = |page: usize| format!("Gate g{page}x opens for badge b{page}y between 8 and 17 on every working day.");
    let mut pages = Vec::new();
    for page in 0..PAGES {
        let filler = |section, at| (format!("Remark r{page}s{section}n{at}."), false);
        let section = |section| (format!("Part {section}"), (0..3).map(|at| filler(section, at)).collect::<Vec<_>>());
        let mut sections: Vec<_> = (0..3).map(section).collect();
        sections[1].1.insert(random.random_range(0..=3), (rule(page), true));
        for _ in 0..random.random_range(0..3) {
            sections[random.random_range(0..3)].1.insert(random.random_range(0..=3), (rule(page), false));
        }
        pages.push(Page(sections));
    }
    let mut desk = Desk::with(&[("keep.md", RULES)]);
    for (at, page) in pages.iter().enumerate() {
        desk.sandbox.write(&format!("docs/{at}.md"), page.render().0);
        if random.random_bool(0.3) {
            desk.sandbox.write(&format!("docs/old {at}.md"), page.render().0);
        }
    }
    desk.save(&[]);
    let mut cases = Vec::new();
    for (at, before) in pages.iter().enumerate() {
        let (mut page, mut file, line) = (before.clone(), format!("docs/{at}.md"), before.render().1.unwrap());
        let hit = json!({"source": file, "quote": rule(at), "title": "Page > Part 1", "start_line": line});
        let (note, own) = (desk.note(&format!("{file}:{line}")), page.0[1].1.iter().position(|it| it.1).unwrap());
        let has_twin = page.0[1].1.iter().filter(|it| it.0 == rule(at)).count() > 1;
        match at % 6 {
            0 => page.0[1].1[own] = (rule(at).replace("17", "19"), false),
            1 => drop(page.0[1].1.remove(own)),
            2 => {
                page.0[1].1.remove(own);
                page.0[2 * random.random_range(0..2)].1.push((rule(at), false));
            }
            3 => page.0.swap(1, 2 * random.random_range(0..2)),
            4 => {
                std::fs::remove_file(desk.sandbox.path(&file)).unwrap();
                file = format!("docs/renamed {at}.md");
            }
            _ => {}
        }
        if at % 6 != 4 && random.random_bool(0.5) {
            desk.sandbox.write(&format!("docs/new {at}.md"), before.render().0);
        }
        page.0.insert(0, ("Preface".into(), vec![("Read on.".into(), false); random.random_range(0..3)]));
        let (text, now) = page.render();
        // A hit has nothing but its line to tell it from a twin under the same heading.
        let twin_took_its_line = has_twin && text.lines().nth(line - 1) == Some(&rule(at));
        desk.sandbox.write(&file, &text);
        let hit = Some(hit).filter(|_| !twin_took_its_line);
        cases.push((note, hit, now.map(|now| format!(" {file}:{now}")), has_twin, (before, page)));
    }
    desk.save(&[]);
    for (note, hit, place, has_twin, pages) in &cases {
        for opening in [note].into_iter().chain(hit) {
            let fate = desk.fate(opening);
            let may_be_gone = place.is_none() || *has_twin;
            let is_right = place.as_ref().is_some_and(|place| fate.ends_with(place)) || may_be_gone && fate == "gone";
            assert!(is_right, "{opening} is {fate}, not {place:?}: {pages:?}");
        }
    }
}
