//! Labelled questions, from a BEIR folder or from a question file.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use pincite_shared::search::Hit;
use pincite_shared::search::checked_query;
use pincite_shared::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const BEIR_CORPUS: &str = "corpus.jsonl";

/// The kind of the questions that no corpus is expected to answer.
pub const OFF_TOPIC: &str = "off-topic";

/// The kind of the questions that are on a corpus's subject, and that it does not answer.
pub const UNCOVERED: &str = "uncovered";

/// A line of a question file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    /// Its line number, unless the file gives one.
    #[serde(default, deserialize_with = "text_or_number")]
    pub id: String,
    pub query: String,
    /// Empty for a question that the corpus cannot answer.
    pub expect: Vec<Expected>,
    /// A name under which questions are counted together.
    #[serde(default)]
    pub kind: Option<String>,
    /// Other phrasings, for a run that asks for them.
    #[serde(default)]
    pub also: Vec<String>,
}

impl Question {
    /// How many hits of one document are scored. Documents are ranked, unless the question is about a passage.
    pub fn hits_per_document(&self) -> usize {
        if self.expect.iter().all(|expected| expected.contains.is_none() && expected.symbol.is_none()) { 1 } else { 2 }
    }
}

/// A document that answers a question.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub source: String,
    /// Words that the passage must have. Letter case and line breaks do not matter.
    #[serde(default)]
    pub contains: Option<String>,
    /// The name of the definition, in source code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Its gain in nDCG.
    #[serde(default = "one")]
    pub grade: u32,
}

fn one() -> u32 {
    1
}

impl Expected {
    pub fn is_in(&self, text: &str) -> bool {
        let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        self.contains.as_deref().is_none_or(|words| plain(text).contains(&plain(words)))
    }

    pub fn matches(&self, hit: &Hit) -> bool {
        let is_named = |name: &String| hit.symbol.as_ref().is_some_and(|symbol| symbol.name == *name);
        hit.source == self.source && self.is_in(&hit.content) && self.symbol.as_ref().is_none_or(is_named)
    }
}

/// A corpus with its questions.
pub struct DataSet {
    pub name: String,
    /// `None` when the configured collection is scored.
    pub corpus: Option<PathBuf>,
    pub questions: Vec<Question>,
    /// Public sets judge a few documents that their corpus lacks, and those count as missed.
    pub is_beir: bool,
}

impl DataSet {
    /// `corpus.jsonl`, and those of `queries.jsonl` that `qrels/<split>.tsv` judges. Those of
    /// `unanswerable-<split>.jsonl`, if there is one, are uncovered.
    pub fn beir(dir: &Path, split: &str) -> Result<Self> {
        let corpus = dir.join(BEIR_CORPUS);
        if !corpus.is_file() {
            return Err(Error::invalid(format!(
                "{} has no {BEIR_CORPUS}, so it is no BEIR data set. For a folder of your own, use --corpus PATH \
                 --questions FILE",
                dir.display()
            )));
        }
        let queries = dir.join("queries.jsonl");
        let mut texts: HashMap<String, String> =
            json_lines::<BeirQuery>(&queries)?.into_iter().map(|(_, query)| (query.id, query.text)).collect();
        let question = |(id, expect): (String, Vec<Expected>)| {
            let missing = || Error::invalid(format!("the query `{id}` is judged, but {} lacks it", queries.display()));
            Ok(Question { query: texts.remove(&id).ok_or_else(missing)?, id, expect, kind: None, also: Vec::new() })
        };
        let judged = qrels(&dir.join("qrels").join(format!("{split}.tsv")))?;
        let questions = judged.into_iter().map(question).collect::<Result<_>>()?;
        let set = Self { name: format!("{} {split}", last_name(dir)), corpus: Some(corpus), questions, is_beir: true };
        let unanswerable = dir.join(format!("unanswerable-{split}.jsonl"));
        set.with_unanswerable(UNCOVERED, Some(&*unanswerable).filter(|file| file.is_file()))
    }

    pub fn own(corpus: Option<&Path>, file: &Path) -> Result<Self> {
        let number = |(line, question): (usize, Question)| Question {
            id: if question.id.is_empty() { line.to_string() } else { question.id },
            ..question
        };
        let questions = json_lines(file)?.into_iter().map(number).collect();
        Self { name: last_name(file), corpus: corpus.map(Path::to_owned), questions, is_beir: false }.checked()
    }

    /// Adds the queries of a BEIR `queries.jsonl` as questions of this kind that have no answer.
    pub fn with_unanswerable(mut self, kind: &str, file: Option<&Path>) -> Result<Self> {
        for (_, BeirQuery { id, text }) in file.map(json_lines).transpose()?.into_iter().flatten() {
            let (id, kind) = (format!("{kind}-{id}"), Some(kind.into()));
            self.questions.push(Question { id, query: text, expect: Vec::new(), kind, also: Vec::new() });
        }
        self.checked()
    }

    /// Whether its questions are about source code.
    pub fn is_code(&self) -> bool {
        self.questions.iter().flat_map(|question| &question.expect).any(|expected| expected.symbol.is_some())
    }

    fn checked(self) -> Result<Self> {
        if self.questions.is_empty() {
            return Err(Error::invalid(format!("there are no questions in {}", self.name)));
        }
        let mut ids = std::collections::HashSet::new();
        for question in &self.questions {
            let fault = |fault: &str| Error::invalid(format!("question {} of {}: {fault}", question.id, self.name));
            checked_query(&question.query).map_err(|error| fault(&error.to_string()))?;
            if !ids.insert(&question.id) {
                return Err(fault("another question has this `id`; give each its own"));
            }
            if question.expect.iter().any(|expected| expected.grade == 0) {
                return Err(fault("a `grade` must be 1 or more; leave out what is not relevant"));
            }
        }
        Ok(self)
    }
}

/// A document's id as the data set's own judgments write it.
pub fn document_id(source: &str) -> &str {
    source.strip_prefix(BEIR_CORPUS).and_then(|rest| rest.strip_prefix('#')).unwrap_or(source)
}

/// The last component of `path`, also when that is `.`.
pub fn last_name(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[derive(Deserialize)]
struct BeirQuery {
    #[serde(rename = "_id", deserialize_with = "text_or_number")]
    id: String,
    text: String,
}

fn text_or_number<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(input)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("an id must be text or a number")),
    }
}

/// The relevant documents by query id.
fn qrels(file: &Path) -> Result<BTreeMap<String, Vec<Expected>>> {
    let mut grades = BTreeMap::<String, BTreeMap<String, u32>>::new();
    for (number, line) in lines(file)? {
        let fields: Vec<&str> = line.split('\t').map(str::trim).collect();
        match (fields.as_slice(), fields.last().and_then(|score| score.parse::<i32>().ok())) {
            ([query, document, _], Some(grade)) if grade > 0 => {
                grades.entry((*query).into()).or_default().insert((*document).into(), grade as u32);
            }
            ([_, _, _], grade) if grade.is_some() || number == 1 => {}
            _ => {
                let fault = "expected a query id, a document id and a whole score, with tabs between them";
                return Err(Error::invalid(format!("{}, line {number}: {fault}", file.display())));
            }
        }
    }
    let expected =
        |(id, grade)| Expected { source: format!("{BEIR_CORPUS}#{id}"), contains: None, symbol: None, grade };
    Ok(grades.into_iter().map(|(query, documents)| (query, documents.into_iter().map(expected).collect())).collect())
}

/// Each line's value, with its line number.
pub fn json_lines<T: DeserializeOwned>(file: &Path) -> Result<Vec<(usize, T)>> {
    let parse = |(number, line): (usize, String)| match serde_json::from_str(&line) {
        Ok(value) => Ok((number, value)),
        Err(error) => {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            Err(Error::invalid(format!("{}, line {number}: {cause}", file.display())))
        }
    };
    lines(file)?.into_iter().map(parse).collect()
}

fn lines(file: &Path) -> Result<Vec<(usize, String)>> {
    let text = std::fs::read_to_string(file).map_err(Error::io("read", file))?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    Ok(lines.filter(|(_, line)| !line.trim().is_empty()).map(|(number, line)| (number, line.to_owned())).collect())
}
