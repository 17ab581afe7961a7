//! Private folders stay private, and an ingest reads and removes only what its owner meant.

mod history;
mod places;
mod reading;
#[cfg(unix)]
mod upgrade;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox};

const ANA: [&str; 2] = ["--agent", "ana"];
const PRIVATE: [&str; 4] = ["--agent", "ana", "--visibility", "private"];
const PUBLIC: [&str; 4] = ["--agent", "ana", "--visibility", "public"];

/// A sandbox in which each file is known by one word, which is also its title.
struct Site(Sandbox);

impl Site {
    fn on(mut sandbox: Sandbox, files: &[(&str, &str)]) -> Self {
        sandbox.env.push(("PINCITE_MODEL".into(), "fast".into()));
        let site = Self(sandbox);
        for (path, word) in files {
            site.write(path, word);
        }
        site
    }

    fn new(files: &[(&str, &str)]) -> Self {
        Self::on(Sandbox::new(), files)
    }

    /// Public `pub` with the word `otter`, around `pub/staff/hr`, which is Ana's and has the word `salary`.
    fn nested(sandbox: Sandbox) -> Self {
        let site = Self::on(sandbox, &[("pub/a.md", "otter"), ("pub/staff/hr/pay.md", "salary")]);
        site.ingest(&["pub/staff/hr"], &PRIVATE);
        site.ingest(&["pub"], &[]);
        site
    }

    /// All files have one template, as people's logs do.
    fn write(&self, path: &str, word: &str) {
        let text = format!("# {word}\n\nThis is the weekly entry.\n\nIt is about {word} today. Ask {word} for more.\n");
        self.0.write(path, text);
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.0.path(to).parent().unwrap()).unwrap();
        fs::rename(self.0.path(from), self.0.path(to)).unwrap();
    }

    fn copy(&self, from: &str, to: &str) {
        self.0.write(to, fs::read(self.0.path(from)).unwrap());
    }

    /// Adds a line as most editors do, by putting another file in its place.
    fn edit(&self, path: &str) {
        let text = fs::read_to_string(self.0.path(path)).unwrap();
        self.0.write("saved.tmp", format!("{text}\nLine {} was added later.\n", text.len()));
        self.rename("saved.tmp", path);
    }

    fn try_ingest(&self, args: &[&str], more: &[&str]) -> Run {
        self.0.run("pincite", &[&["ingest", "--no-wait", "--json"], args, more].concat())
    }

    #[track_caller]
    fn ingest(&self, args: &[&str], more: &[&str]) -> Value {
        self.try_ingest(args, more).expect_status(0).json()
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Run {
        self.0.run("pincite", args).expect_status(0)
    }

    /// The words of the documents that an agent sees.
    fn words(&self, agent: &str) -> BTreeSet<String> {
        let listed = self.run(&["ls", "--json", "--agent", agent]).json();
        listed.as_array().unwrap().iter().map(|document| document["title"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    fn expect(&self, agent: &str, words: &[&str]) {
        assert_eq!(self.words(agent), words.iter().map(|word| (*word).to_owned()).collect(), "for {agent}");
    }

    /// The passages that an agent's search for these words returns.
    fn search(&self, agent: &str, query: &str) -> String {
        let arguments = json!({"query": query, "match_threshold": 0, "match_count": 10}).to_string();
        self.run(&["call", "search_knowledge", &arguments, "--agent", agent]).json()["data"]["results"].to_string()
    }
}

#[track_caller]
fn assert_warns(report: &Value, words: &str) {
    assert!(report["warnings"].to_string().contains(words), "{report}");
}
