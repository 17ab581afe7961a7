//! Measured figures, and the timings that they come from.

use std::fmt::Write;
use std::time::{Duration, Instant};

use pincite_shared::Result;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub(super) struct Figure {
    pub name: String,
    pub value: f64,
    pub unit: &'static str,
    /// A peer's figure, from the same run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<f64>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub peer_name: String,
}

impl Figure {
    pub fn new(name: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { name: name.into(), value, unit, peer: None, peer_name: String::new() }
    }

    /// With a peer's name and figure.
    pub fn beside(self, peer: Option<(&str, f64)>) -> Self {
        let (name, peer) = peer.unzip();
        Self { peer, peer_name: name.unwrap_or_default().into(), ..self }
    }

    /// How many times better than the peer's it is. Of a rate or a share, more is better.
    pub fn advantage(&self) -> Option<f64> {
        let is_gain = self.unit.ends_with("/s") || self.unit == "%";
        self.peer.map(|peer| if is_gain { self.value / peer } else { peer / self.value })
    }
}

/// How long something took, each time.
#[derive(Debug, Default)]
pub(super) struct Timings(pub Vec<Duration>);

impl Timings {
    /// Runs `work`, and notes how long it took.
    pub fn time<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let outcome = work()?;
        self.0.push(started.elapsed());
        Ok(outcome)
    }

    /// In milliseconds, the least timing that `percent` of them do not exceed. It is NaN when there are none.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let rank = (sorted.len() * percent).div_ceil(100).max(1);
        sorted.get(rank - 1).map_or(f64::NAN, |time| time.as_secs_f64() * 1000.0)
    }

    /// The median and the 99th percentile.
    pub fn figures(&self, name: &str) -> [Figure; 2] {
        [("median", 50), ("p99", 99)]
            .map(|(label, at)| Figure::new(format!("{name}, {label}"), self.percentile(at), "ms"))
    }
}

/// A Markdown table that also reads well in a terminal.
pub(super) fn table(figures: &[Figure]) -> String {
    let columns = if figures.iter().any(|figure| figure.peer.is_some()) { 5 } else { 2 };
    let heading = ["", "pincite", "Peer", "Its figure", "Times better"].into_iter().take(columns);
    let mut rows = vec![heading.map(str::to_owned).collect::<Vec<_>>()];
    for figure in figures {
        let shown = |value| format!("{} {}", number(value), figure.unit).trim_end().to_owned();
        let (theirs, advantage) = (figure.peer.map(shown), figure.advantage().map(number));
        rows.push(vec![
            figure.name.clone(),
            shown(figure.value),
            figure.peer_name.clone(),
            theirs.unwrap_or_default(),
            advantage.unwrap_or_default(),
        ]);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let mut text = String::new();
    for row in rows {
        for (cell, width) in row.iter().zip(&widths) {
            let _ = write!(text, "| {cell:width$} ");
        }
        text += "|\n";
    }
    text.trim_end().to_owned()
}

/// About three digits, or a whole number with commas.
pub(super) fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 100.0 || value.fract() == 0.0 => grouped(value.round() as usize),
        size if size >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

pub(super) fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let timings = Timings((1..=200).rev().map(Duration::from_secs).collect());
        assert_eq!(
            [0, 50, 99, 100].map(|at| number(timings.percentile(at))),
            ["1,000", "100,000", "198,000", "200,000"]
        );
    }

    #[test]
    fn less_time_and_a_higher_rate_are_both_advantages() {
        let advantage = |value, unit| Figure::new("", value, unit).beside(Some(("peer", 10.0))).advantage();
        assert_eq!((advantage(2.0, "ms"), advantage(20.0, "documents/s")), (Some(5.0), Some(2.0)));
    }
}
