//! A baseline: the figures that later runs must keep.

use std::collections::BTreeMap;
use std::path::Path;

use pincite_shared::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::questions::DataSet;
use crate::report::{Report, digest};

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    questions_digest: String,
    figures: BTreeMap<String, f64>,
}

impl Baseline {
    pub fn of(report: &Report) -> Self {
        Self { questions_digest: report.questions_digest.clone(), figures: report.figures() }
    }

    /// Refuses one that was made from other questions, whose figures say nothing about these.
    pub fn read(file: &Path, set: &DataSet) -> Result<Self> {
        let baseline: Self = read_json(file, "--save-baseline")?;
        if baseline.questions_digest != digest(set) || baseline.figures.is_empty() {
            return Err(Error::conflict(format!(
                "{} has no figures for these questions; make a new one with --save-baseline",
                file.display()
            )));
        }
        Ok(baseline)
    }

    /// A sentence for each figure that fell by more than `tolerance`.
    pub fn regressions(&self, report: &Report, tolerance: f64) -> Result<Vec<String>> {
        let (figures, mut regressions) = (report.figures(), Vec::new());
        for (name, old) in &self.figures {
            let unknown = || Error::invalid(format!("the baseline has `{name}`, which is no figure of this run"));
            let new = figures.get(name).ok_or_else(unknown)?;
            if old - new > tolerance + 1e-9 {
                regressions.push(format!("{name} fell from {old:.3} to {new:.3}"));
            }
        }
        Ok(regressions)
    }
}

pub fn read_json<T: DeserializeOwned>(file: &Path, made_by: &str) -> Result<T> {
    let text = std::fs::read_to_string(file).map_err(Error::io("read", file))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::invalid(format!("{} is not what `{made_by}` writes: {error}", file.display())))
}
