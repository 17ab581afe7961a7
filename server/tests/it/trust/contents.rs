//! Documents to ingest, and what a collection holds in a form that two builds can be compared in.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Stdio;

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Chunk, FileRecord, Head, Kind, Root, StoredChunk};
use pincite_shared::hash::hex_digest;
use pincite_shared::lexical::Sparse;
use serde_json::{Value, json};

use crate::harness::{Process, Sandbox, repository};
use crate::stored;

const SUBJECTS: [&str; 8] = ["sleep", "protein", "tendons", "tapering", "hills", "heat", "rowing", "stretching"];

pub const QUESTIONS: [&str; 6] = [
    "What does exercise science say about recovery after hard workouts?",
    "how much protein should I eat",
    "my achilles tendon hurts in the morning",
    "taper before a marathon",
    "VO2max",
    "how do I refinance a mortgage",
];

/// A Markdown document of one to four sections, each a chunk, that all name their edition.
pub fn edition(number: usize, edition: usize) -> String {
    let mut text = format!("---\ntitle: Log {number}\ntags: [t{}]\n---\n", edition % 3);
    for part in 0..sections(number, edition) {
        let subject = SUBJECTS[(number + edition + part) % SUBJECTS.len()];
        let _ = write!(text, "\n## Part {part}\n\nLog {number} on {subject}, in edition {edition}.\n");
    }
    text
}

pub fn sections(number: usize, edition: usize) -> usize {
    1 + (number + edition) % 4
}

/// JSON Lines of short records, each a chunk.
pub fn records(count: usize, words: &str) -> String {
    let line = |id: usize| json!({"id": id, "text": format!("Entry {id} on {}: {words}", SUBJECTS[id % 8])});
    (0..count).map(|id| line(id).to_string() + "\n").collect()
}

impl Sandbox {
    /// Writes the first edition of `count` documents into a folder.
    pub fn write_logs(&self, folder: &str, count: usize) {
        (0..count).for_each(|number| self.write(&format!("{folder}/{number}.md"), edition(number, 0)));
    }

    /// Copies some of the seed documents into `kb`.
    pub fn write_seeds(&self) {
        for file in ["recovery/after-hard-workouts", "nutrition/protein", "injury-prevention/tendon-pain"] {
            let text = std::fs::read(repository().join(format!("seeds/exercise-science/{file}.md"))).unwrap();
            self.write(&format!("kb/{file}.md"), text);
        }
    }

    pub fn start_ingest(&self, args: &[&str]) -> Process {
        Process(self.command("pincite-ingest", args).stdout(Stdio::null()).spawn().unwrap())
    }

    /// An embedded store that has ingested these folders of the sandbox once.
    pub fn clean_build(&self, roots: &[&str]) -> Self {
        let clean = Self::new();
        for root in roots {
            clean.ingest(&[self.path(root).to_str().unwrap()]);
        }
        clean
    }

    /// Asserts that the collection is `other`'s, with nothing left over.
    #[track_caller]
    pub fn assert_holds_the_same_as(&self, other: &Self) {
        let (ours, theirs) = (contents(self), contents(other));
        for key in ours.keys().chain(theirs.keys()) {
            assert_eq!(ours.get(key), theirs.get(key), "{key}");
        }
    }
}

/// Everything stored but the random revisions, and the files' times.
fn contents(sandbox: &Sandbox) -> BTreeMap<String, String> {
    sandbox.read(|catalog| {
        let (stamp, mut contents) = (catalog.require_stamp()?, BTreeMap::new());
        for root in catalog.all::<Root>()? {
            contents.insert(format!("root {}", root.name), format!("{root:?}"));
        }
        for FileRecord { source, sha256, documents, state, .. } in catalog.all()? {
            contents.insert(format!("file {source}"), format!("{:?}", (sha256, documents, state)));
        }
        for kind in [Kind::Documents, Kind::Code] {
            let (all, mut with_term) = (stored::chunks::<Head>(catalog, kind)?, BTreeMap::<u32, usize>::new());
            for StoredChunk { order, chunk, parent, .. } in &all {
                chunk.terms.0.iter().for_each(|(term, _)| *with_term.entry(*term).or_default() += 1);
                let vectors = hex_digest(&[&format!("{:?}", (&chunk.vectors, &chunk.terms))]);
                let rest =
                    Chunk { vectors: Vec::new(), terms: Sparse::default(), lead: String::new(), ..chunk.clone() };
                contents.insert(format!("chunk {} {order}", parent.source), format!("{rest:?} {vectors}"));
            }
            // These count what was left over too.
            let (terms, counts): (Vec<u32>, Vec<usize>) = with_term.into_iter().take(60).unzip();
            let census = catalog.census(&stamp, kind, &Viewer::everything(), &terms, &[])?;
            assert_eq!((census.chunks, census.with_term), (all.len(), counts));
        }
        for (head, body) in catalog.documents(stored::heads(catalog)?.iter().map(|head| &head.source))? {
            contents.insert(format!("document {}", head.source), format!("{:?}", (head.digest, head.fields, body)));
        }
        Ok(contents)
    })
}

/// The top ten for each question, with their scores.
pub fn rankings(server: &mut crate::harness::Server) -> Vec<Value> {
    let ask = |query| json!({"query": query, "match_count": 10, "match_threshold": 0, "max_per_source": 10});
    let answers = QUESTIONS.map(|query| server.call("search_knowledge", &ask(query)));
    assert!(answers.iter().all(|answer| answer["result_count"] == 10 && answer["degraded"] != true), "{answers:?}");
    answers.into()
}
