//! `pincite-eval run`: asks every question, and scores the answers.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use pincite_shared::process::{eprint, print, printable};
use pincite_shared::search::Method;
use pincite_shared::search::{Hit, SearchRequest, Support};
use pincite_shared::{Error, Result, Settings};

use crate::corpus::{Corpus, StoreOption};
use crate::gate::Baseline;
use crate::metrics::{CUT, Metrics};
use crate::questions::{DataSet, OFF_TOPIC, Question, document_id};
use crate::report::{Labels, Methods, Outcome, Report};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["dir", "corpus", "live"]))]
pub struct Run {
    /// A data set in the BEIR layout: corpus.jsonl, queries.jsonl and qrels/
    #[arg(conflicts_with = "questions")]
    dir: Option<PathBuf>,
    /// The judgments to use, qrels/NAME.tsv
    #[arg(long, value_name = "NAME", default_value = "test", conflicts_with = "questions")]
    split: String,
    /// A folder or file of your own to ingest and score
    #[arg(long, value_name = "PATH", requires = "questions")]
    corpus: Option<PathBuf>,
    /// Score the configured collection as it is. It is only read
    #[arg(long, requires = "questions", conflicts_with = "store")]
    live: bool,
    /// JSON Lines of {"query", "expect": [{"source", "contains"}]}. An empty `expect` means unanswerable
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// More questions that must be refused, as JSON Lines of {"_id", "text"}
    #[arg(long, value_name = "FILE")]
    off_topic: Option<PathBuf>,
    /// Give each question its `also`
    #[arg(long)]
    also: bool,
    /// Have the reader model check each hit's `support`. It needs --verifier
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    store: StoreOption,
    /// The least similarity that counts as an answer (default: the search's own)
    #[arg(long, value_parser = fraction)]
    threshold: Option<f64>,
    /// Compare with every full vector instead of using the index
    #[arg(long)]
    exact: bool,
    /// How many of the worst questions to list
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    worst: usize,
    /// Write the default ranking as a TREC run
    #[arg(long, value_name = "FILE")]
    trec: Option<PathBuf>,
    /// Write this run's figures, for --baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Exit with status 1 if a figure is below this file's
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How far below the baseline a figure may be
    #[arg(long, default_value_t = 0.01, value_parser = fraction, requires = "baseline")]
    tolerance: f64,
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("it must be a number from 0 to 1")
}

impl Run {
    pub fn run(&self, settings: &Settings, json: bool) -> Result<u8> {
        let set = match (&self.dir, &self.questions) {
            (Some(dir), _) => DataSet::beir(dir, &self.split)?,
            (None, file) => DataSet::own(self.corpus.as_deref(), file.as_deref().unwrap_or(Path::new("")))?,
        };
        let set = set.with_unanswerable(OFF_TOPIC, self.off_topic.as_deref())?;
        let baseline = self.baseline.as_deref().map(|file| Baseline::read(file, &set)).transpose()?;
        let corpus = Corpus::open(&set, settings, &self.store)?;
        let mut trec = String::new();
        let outcomes = set.questions.iter().map(|question| self.ask(&corpus, question, &mut trec));
        let mut report = Report::new(&set, &corpus, self.threshold, outcomes.collect::<Result<_>>()?);
        report.regressions = baseline.map(|baseline| baseline.regressions(&report, self.tolerance)).transpose()?;
        print(if json { serde_json::json!(report).to_string() } else { printable(&report.text(self.worst)) });
        if let Some(file) = &self.trec {
            write(file, &trec)?;
        }
        let regressed = report.regressions.as_ref().is_some_and(|regressions| !regressions.is_empty());
        match &self.save_baseline {
            Some(_) if regressed => eprint("The baseline was not saved, since this run is below the old one."),
            Some(file) => write(file, &format!("{:#}\n", serde_json::json!(Baseline::of(&report))))?,
            None => {}
        }
        Ok(u8::from(regressed))
    }

    fn ask(&self, corpus: &Corpus, question: &Question, trec: &mut String) -> Result<Outcome> {
        let mut request = SearchRequest::new(&question.query);
        request.exact = self.exact;
        request.match_threshold = self.threshold.map(|threshold| threshold as f32);
        request.also.extend(question.also.iter().filter(|_| self.also).cloned());
        request.verify = self.verify;
        let shown = corpus.search(&request)?.results;
        request.verify = false;
        let is_right = |hit: &&Hit| question.expect.iter().any(|expected| expected.matches(hit));
        let is_labelled = |hit: &Hit| hit.support == Support::Answers;
        // Any passage of an expected document counts as found, but code must be the expected definition.
        let is_found = |hit: &Hit| {
            question.expect.iter().any(|it| if it.symbol.is_some() { it.matches(hit) } else { it.source == hit.source })
        };
        let mut outcome = Outcome {
            id: question.id.clone(),
            query: question.query.clone(),
            kind: question.kind.clone(),
            answered: !shown.is_empty(),
            found: shown.iter().any(is_found),
            labels: Labels {
                any: shown.iter().any(is_labelled),
                right: shown.iter().filter(is_right).map(is_labelled).reduce(|a, b| a || b),
                wrong: shown.iter().any(|hit| is_labelled(hit) && !is_found(hit)),
            },
            first: shown.first().map(|hit| (hit.source.clone(), hit.similarity)),
            metrics: None,
        };
        if question.expect.is_empty() {
            return Ok(outcome);
        }
        (request.match_count, request.match_threshold) = (CUT, Some(0.0));
        request.max_per_source = question.hits_per_document();
        let mut rank = |method| {
            request.method = method;
            corpus.search(&request).map(|answer| answer.results)
        };
        let (bm25, dense, default) = (rank(Method::Keywords)?, rank(Method::Dense)?, rank(Method::Hybrid)?);
        let score = |hits: &[Hit]| {
            let ranks = question.expect.iter().map(|item| (item.grade, hits.iter().position(|hit| item.matches(hit))));
            Metrics::of(&ranks.collect::<Vec<_>>())
        };
        outcome.metrics = Some(Methods { bm25: score(&bm25), dense: score(&dense), default: score(&default) });
        outcome.first = default.first().map(|hit| (hit.source.clone(), hit.similarity));
        write_trec(trec, &question.id, &default);
        Ok(outcome)
    }
}

/// The score column only repeats the rank, since `trec_eval` sorts by it and would break ties its own way.
fn write_trec(trec: &mut String, question: &str, hits: &[Hit]) {
    let field = |text: &str| text.replace(char::is_whitespace, "%20");
    let mut seen = HashSet::new();
    for (index, hit) in hits.iter().filter(|hit| seen.insert(&hit.source)).enumerate() {
        let (question, document) = (field(question), field(document_id(&hit.source)));
        let _ = writeln!(trec, "{question} Q0 {document} {} {} pincite", index + 1, CUT - index);
    }
}

pub fn write(file: &Path, text: &str) -> Result<()> {
    std::fs::write(file, text).map_err(Error::io("write", file))
}
