//! `pincite-eval calibrate`: fits the curve that turns a hit's evidence into `similarity`.
//!
//! A logistic regression tells right passages from the strongest passage of each off-topic question. Its odds are
//! then moved and stretched so that the default threshold refuses enough off-topic questions on every corpus, and the
//! median right answer scores [`TYPICAL_ANSWER`].

mod support;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use pincite_shared::catalog::{Calibrated, Calibration};
use pincite_shared::embed::ModelSpec;
use pincite_shared::process::{print, printable, write_atomically};
use pincite_shared::search::{DEFAULT_THRESHOLD, DEPTH, calibration};
use pincite_shared::search::{Explanation, Hit, SearchRequest};
use pincite_shared::{Collection, Error, Result, Settings};
use serde_json::json;

use self::support::Labelled;
use crate::corpus::{Corpus, StoreOption};
use crate::logistic::{self, Example, dot};
use crate::metrics::{CUT, Estimate};
use crate::questions::{DataSet, OFF_TOPIC, Question};

/// Low enough to leave room between a good passage and a very good one.
const TYPICAL_ANSWER: f64 = 0.95;

/// With fewer questions of either sort, a corpus says more about chance than about the model.
const MIN_QUESTIONS: usize = 10;

/// Which passage of a question is the strongest depends on the weights, so the two are settled in turns.
const ROUNDS: usize = 4;

type Weights = [f64; 4];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true).args(["dirs", "corpus"]))]
pub struct Calibrate {
    /// Data sets in the BEIR layout. Each one's dev judgments are used, or else its train judgments
    #[arg(value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// A folder or file of your own; repeat it for more
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// The question file of each --corpus, in the same order
    #[arg(long, value_name = "FILE")]
    questions: Vec<PathBuf>,
    /// Questions that every corpus must refuse, as JSON Lines of {"_id", "text"}
    #[arg(long, value_name = "FILE")]
    off_topic: Option<PathBuf>,
    /// The share of each corpus's off-topic questions that the default threshold must refuse
    #[arg(long, value_name = "SHARE", default_value_t = 0.97, value_parser = crate::run::fraction)]
    refuse: f64,
    /// The share of each corpus's questions of the kind `uncovered` that may get a hit labelled `answers`
    #[arg(long, value_name = "SHARE", default_value_t = 0.28, value_parser = crate::run::fraction)]
    mislabel: f64,
    /// The same with `verify`, which is fitted under --verifier
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = crate::run::fraction)]
    mislabel_verified: f64,
    /// Save the result in the data folder, and in a collection on Qdrant, where every search with this model uses it
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    store: StoreOption,
}

/// The evidence that one corpus's questions met.
struct Sample {
    name: String,
    chunks: usize,
    /// For each answerable question, all its hits and the right ones among the first ten.
    answerable: Vec<(Vec<Explanation>, Vec<Explanation>)>,
    off_topic: Vec<Vec<Explanation>>,
}

impl Calibrate {
    pub fn run(&self, settings: &Settings, json: bool) -> Result<u8> {
        let (mut samples, mut model) = (Vec::new(), ModelSpec::default());
        let (mut plain, mut verified) = (Vec::new(), Vec::new());
        for set in self.sets()? {
            let corpus = Corpus::open(&set, settings, &self.store)?;
            plain.extend(Labelled::gather(&set, &corpus, false)?);
            if settings.verifier {
                verified.extend(Labelled::gather(&set, &corpus, true)?);
            }
            samples.push(Sample::gather(&set, &corpus)?);
            model = corpus.stamp.model.clone();
        }
        let calibration = Calibration {
            support: support::fit(&plain, self.mislabel),
            verified: support::fit(&verified, self.mislabel_verified),
            ..fit(&samples, self.refuse)?
        };
        let file = self.save.then(|| settings.clone().checked()?.data_dir()).transpose()?;
        let file = file.map(|data| calibration::file(&data, &model));
        if let Some(file) = &file {
            write_atomically(file, json!(calibration).to_string().as_bytes())?;
            share(settings, &model, calibration)?;
        }
        let (mut text, mut sets) = (format!("{}: {calibration:?}\n\n", model.name), Vec::new());
        for Sample { name, chunks, answerable, off_topic } in &samples {
            let passes =
                |hits: &Vec<_>| hits.iter().any(|hit| calibration::similarity(&calibration, hit) >= DEFAULT_THRESHOLD);
            let answered = Estimate::of_share(answerable.iter().map(|(hits, _)| passes(hits)));
            let refused = Estimate::of_share(off_topic.iter().map(|hits| !passes(hits)));
            if let Some((answered, refused)) = answered.zip(refused) {
                let _ = writeln!(text, "{name}, {chunks} chunks: answered {answered}, off-topic refused {refused}");
            }
            sets.push(json!({"name": name, "chunks": chunks, "answered": answered, "refused": refused}));
        }
        text += "These are the questions that it was fitted on; score others with `run`.\n";
        text += &file.as_ref().map_or("Add --save to use it.".into(), |file| format!("Saved as {}.", file.display()));
        let data = json!({"model": model.name, "calibration": calibration, "sets": sets, "saved": file});
        print(if json { data.to_string() } else { printable(&text) });
        Ok(0)
    }

    fn sets(&self) -> Result<Vec<DataSet>> {
        if self.corpus.len() != self.questions.len() {
            return Err(Error::invalid("give one --questions FILE for each --corpus PATH"));
        }
        let split = |dir: &Path| if dir.join("qrels/dev.tsv").is_file() { "dev" } else { "train" };
        let beir = self.dirs.iter().map(|dir| DataSet::beir(dir, split(dir)));
        let own = self.corpus.iter().zip(&self.questions).map(|(corpus, file)| DataSet::own(Some(corpus), file));
        let checked = |set: Result<DataSet>| {
            let set = set?.with_unanswerable(OFF_TOPIC, self.off_topic.as_deref())?;
            let off_topic = set.questions.iter().filter(|question| is_off_topic(question)).count();
            let answerable = set.questions.iter().filter(|question| !question.expect.is_empty()).count();
            if off_topic.min(answerable) < MIN_QUESTIONS {
                return Err(Error::invalid(format!(
                    "{} has {answerable} answerable and {off_topic} off-topic questions, and needs at least \
                     {MIN_QUESTIONS} of each; add more, or pass --off-topic FILE",
                    set.name
                )));
            }
            Ok(set)
        };
        beir.chain(own).map(checked).collect()
    }
}

/// Nearness cannot tell that a passage on the very subject lacks the answer, so other questions without one would only
/// push the threshold up.
fn is_off_topic(question: &Question) -> bool {
    question.expect.is_empty() && question.kind.as_deref().is_none_or(|kind| kind == OFF_TOPIC)
}

impl Sample {
    fn gather(set: &DataSet, corpus: &Corpus) -> Result<Self> {
        let (mut answerable, mut off_topic) = (Vec::new(), Vec::new());
        // The curve is for passages with a vector.
        let evidence = |hit: &Hit| hit.explanation.filter(|evidence| evidence.cosine.is_some());
        for question in set.questions.iter().filter(|question| !question.expect.is_empty() || is_off_topic(question)) {
            let mut request = SearchRequest::new(&question.query);
            (request.match_count, request.max_per_source) = (DEPTH, DEPTH);
            (request.match_threshold, request.explain) = (Some(0.0), true);
            let hits = corpus.search(&request)?.results;
            let all = hits.iter().filter_map(evidence).collect();
            if question.expect.is_empty() {
                off_topic.push(all);
            } else {
                let right = hits.iter().take(CUT).filter(|hit| question.expect.iter().any(|item| item.matches(hit)));
                answerable.push((all, right.filter_map(evidence).collect()));
            }
        }
        Ok(Self { name: set.name.clone(), chunks: corpus.chunks, answerable, off_topic })
    }

    /// The features of each question's strongest right passage, or of each off-topic question's strongest passage.
    fn strongest(&self, is_positive: bool, weights: &Weights) -> Vec<Weights> {
        let of = |hits: &Vec<Explanation>| {
            let features = hits.iter().map(|hit| calibration::features(hit).map(f64::from));
            features.max_by(|a, b| dot(a, weights).total_cmp(&dot(b, weights)))
        };
        if is_positive {
            self.answerable.iter().filter_map(|(_, right)| of(right)).collect()
        } else {
            self.off_topic.iter().filter_map(of).collect()
        }
    }

    /// The odds that `share` of those passages do not exceed.
    fn quantile(&self, is_positive: bool, weights: &Weights, share: f64) -> Option<f64> {
        let mut odds: Vec<f64> = self.strongest(is_positive, weights).iter().map(|hit| dot(hit, weights)).collect();
        odds.sort_by(f64::total_cmp);
        odds.get(((odds.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied()
    }
}

/// Saves it in the configured collection too, if that is on a server and has this model, so that all its machines agree.
fn share(settings: &Settings, model: &ModelSpec, calibration: Calibration) -> Result<()> {
    let collection = Collection::open(settings.clone())?;
    let store = collection.store();
    if collection.settings().qdrant_url.is_some()
        && store.read(|catalog| catalog.stamp())?.is_some_and(|stamp| stamp.model.is_like(model))
    {
        store.write(|catalog| catalog.put([&Calibrated { model: model.fingerprint.clone(), calibration }]))?;
    }
    Ok(())
}

fn fit(samples: &[Sample], refuse: f64) -> Result<Calibration> {
    let sizes = || samples.iter().map(|sample| sample.chunks);
    // Corpora of much the same size say nothing about what size does.
    let tells_size = sizes().max() >= sizes().min().map(|least| 10 * least.max(100));
    let mut weights = [0.0, 3.0, 1.0, 0.0];
    for _ in 0..ROUNDS {
        let mut examples = Vec::new();
        for (sample, is_positive) in samples.iter().flat_map(|sample| [(sample, true), (sample, false)]) {
            let strongest = sample.strongest(is_positive, &weights);
            // Every corpus counts alike, and so do its two sorts of question.
            let weight = 1.0 / strongest.len() as f64;
            examples.extend(strongest.into_iter().map(|[one, cosine, coverage, size]| Example {
                features: [one, cosine, coverage, if tells_size { size } else { 0.0 }],
                is_positive,
                weight,
            }));
        }
        weights = logistic::fit(&examples);
    }
    let cut = samples.iter().filter_map(|sample| sample.quantile(false, &weights, refuse)).fold(f64::MIN, f64::max);
    let medians: Vec<f64> = samples.iter().filter_map(|sample| sample.quantile(true, &weights, 0.5)).collect();
    let typical = medians.iter().sum::<f64>() / medians.len().max(1) as f64;
    if medians.is_empty() || typical <= cut || weights[1] <= 0.0 {
        return Err(Error::invalid(
            "right answers score no higher than off-topic questions do; check the questions' labels, or lower --refuse",
        ));
    }
    let logit = |chance: f64| (chance / (1.0 - chance)).ln();
    // The question at the cut is to be refused, also after rounding.
    let floor = logit(f64::from(DEFAULT_THRESHOLD) - 0.002);
    let stretch = (logit(TYPICAL_ANSWER) - floor) / (typical - cut);
    weights = weights.map(|weight| weight * stretch);
    weights[0] += floor - cut * stretch;
    let [bias, cosine, coverage, size] = weights.map(|weight| (weight * 1000.0).round() as f32 / 1000.0);
    Ok(Calibration { bias, cosine, coverage, size, support: None, verified: None })
}
