//! `pincite-eval compare`: what changed between two runs, question by question.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::PathBuf;

use pincite_shared::process::{print, printable};
use pincite_shared::{Error, Result};
use serde::Serialize;

use crate::gate::read_json;
use crate::metrics::Estimate;
use crate::report::{Outcome, Report};

/// How many of the largest losses and gains are listed.
const LISTED: usize = 5;

#[derive(clap::Args)]
pub struct Compare {
    /// The output of `run --json`
    before: PathBuf,
    /// Another, of the same questions
    after: PathBuf,
}

#[derive(Serialize)]
struct Change {
    before: f64,
    after: f64,
    /// Paired by question, which makes the interval far narrower than the two runs' own.
    difference: Estimate,
    better: usize,
    worse: usize,
}

impl Compare {
    pub fn run(&self, json: bool) -> Result<u8> {
        let before: Report = read_json(&self.before, "run --json")?;
        let after: Report = read_json(&self.after, "run --json")?;
        let later: HashMap<_, _> =
            after.questions.iter().map(|outcome| ((&outcome.id, &outcome.query), outcome)).collect();
        let pairs = before.questions.iter().map(|old| Some((old, *later.get(&(&old.id, &old.query))?)));
        let pairs = pairs.collect::<Option<Vec<_>>>().filter(|_| before.questions_digest == after.questions_digest);
        let pairs = pairs.ok_or_else(|| Error::conflict("the runs asked different questions; run both on one set"))?;
        let mut values = BTreeMap::<String, Vec<(f64, f64)>>::new();
        for (old, new) in &pairs {
            for ((name, old), (_, new)) in figures(old).zip(figures(new)) {
                values.entry(name.to_lowercase()).or_default().push((old, new));
            }
        }
        let changes: BTreeMap<_, _> =
            values.into_iter().filter_map(|(name, all)| Some((name, change(&all)?))).collect();
        let shift = |(old, new): &(&Outcome, &Outcome)| Some(new.metrics?.default.ndcg - old.metrics?.default.ndcg);
        let mut moved: Vec<_> = pairs.iter().filter_map(|pair| Some((shift(pair)?, &pair.0.query))).collect();
        moved.sort_by(|a, b| a.0.total_cmp(&b.0));
        let losses: Vec<_> = moved.iter().take(LISTED).filter(|(shift, _)| *shift < 0.0).collect();
        let gains: Vec<_> = moved.iter().rev().take(LISTED).filter(|(shift, _)| *shift > 0.0).collect();
        if json {
            print(serde_json::json!({"changes": changes, "losses": losses, "gains": gains}).to_string());
            return Ok(0);
        }
        let mut text = format!("{:11}before  after   difference [95% interval]   better  worse\n", "");
        for (name, Change { before, after, difference: Estimate { mean, low, high, .. }, better, worse }) in &changes {
            let verdict = if *low > 0.0 || *high < 0.0 { "  significant" } else { "" };
            let difference = format!("{mean:+.4} [{low:+.4}, {high:+.4}]");
            let _ = writeln!(text, "{name:11}{before:.3}   {after:.3}   {difference}  {better:6} {worse:6}{verdict}");
        }
        for (heading, moved) in [("losses", losses), ("gains", gains)].iter().filter(|(_, moved)| !moved.is_empty()) {
            let _ = writeln!(text, "\nLargest {heading} of nDCG@10");
            for (shift, query) in moved {
                let _ = writeln!(text, "  {shift:+.3}  {query}");
            }
        }
        print(printable(text.trim_end()));
        Ok(0)
    }
}

fn figures(outcome: &Outcome) -> impl Iterator<Item = (&'static str, f64)> {
    let verdicts = outcome.verdicts().into_iter().map(|(name, verdict)| (name, f64::from(verdict)));
    outcome.metrics.iter().flat_map(|methods| methods.default.named()).chain(verdicts)
}

fn change(pairs: &[(f64, f64)]) -> Option<Change> {
    let differences: Vec<f64> = pairs.iter().map(|(old, new)| new - old).collect();
    let difference = Estimate::of_mean(&differences)?;
    let before = pairs.iter().map(|(old, _)| old).sum::<f64>() / pairs.len() as f64;
    let count = |sign: f64| differences.iter().filter(|difference| *difference * sign > 0.0).count();
    Some(Change { before, after: before + difference.mean, difference, better: count(1.0), worse: count(-1.0) })
}
