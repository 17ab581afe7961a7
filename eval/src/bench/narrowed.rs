//! What privacy and range filters add to a search, and how many round trips one takes on a Qdrant server.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use pincite_shared::process::write_atomically;
use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use super::delay::{DELAY, delayed};
use super::figure::grouped;
use super::generated::Words;
use super::{Client, Figure, Rig, Timings};

const WARM_UP_QUERIES: usize = 10;
const DELAYED_QUERIES: usize = 5;
const ROW_WORDS: usize = 12;

/// A year of the rows' ten, and half of their distances.
const RANGES: [&str; 2] = ["date>=2025-01-01", "km>=17"];

#[derive(clap::Args)]
pub(super) struct Narrowed {
    /// How many chunks are searched, once as public and once as private text
    #[arg(long, value_name = "COUNT", default_value = "40000")]
    chunks: NonZeroUsize,
    /// How many rows of a log are searched, without and with two range filters
    #[arg(long, value_name = "COUNT", default_value = "20000")]
    rows: NonZeroUsize,
    /// How many queries to time of each kind
    #[arg(long, value_name = "COUNT", default_value = "100")]
    queries: NonZeroUsize,
}

impl Narrowed {
    pub fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let (words, chunks, rows) = (Words::load()?, self.chunks.get(), self.rows.get());
        let passages = rig.kept(&format!("passages-{chunks}.jsonl"));
        words.write(&passages, 0..chunks)?;
        let mut servers = Vec::new();
        for visibility in ["public", "private"] {
            let data = rig.kept(&format!("{visibility}-{chunks}"));
            rig.fill_as(&data, &passages, Some(visibility))?;
            servers.push((rig.serve(&data, &[])?, json!({})));
        }
        let [public, private] = self.medians(&mut servers, &|number| words.query(number, chunks))?;

        let data = filled_log(rig, &words, rows)?;
        let mut servers =
            vec![(rig.serve(&data, &[])?, json!({})), (rig.serve(&data, &[])?, json!({"filters": RANGES}))];
        let of_row = |number: usize| words.draw(number * 97 % rows, ROW_WORDS)[..5].join(" ");
        let [plain, ranged] = self.medians(&mut servers, &of_row)?;

        let (chunks, rows) = (grouped(chunks), grouped(rows));
        let mut figures = vec![
            Figure::new(format!("Median search, {chunks} public chunks"), public, "ms"),
            Figure::new(format!("Median search, {chunks} private chunks"), private, "ms"),
            Figure::new(format!("Median search, {rows} rows"), plain, "ms"),
            Figure::new("The same with two range filters", ranged, "ms"),
        ];
        if let Some(url) = rig.qdrant_url() {
            figures.extend(round_trips(rig, url, &data, &of_row)?);
        }
        Ok(figures)
    }

    /// Each query goes to both servers in turn, so that a change of the machine's speed meets both.
    fn medians(&self, servers: &mut [(Client, Value)], query: &dyn Fn(usize) -> String) -> Result<[f64; 2]> {
        let mut timings = [Timings::default(), Timings::default()];
        for number in 0..WARM_UP_QUERIES + self.queries.get() {
            for ((server, more), timings) in servers.iter_mut().zip(&mut timings) {
                timings.time(|| ask(server, &query(number), more))?;
            }
        }
        Ok(timings.map(|mut timings| Timings(timings.0.split_off(WARM_UP_QUERIES)).percentile(50)))
    }
}

fn ask(server: &mut Client, query: &str, more: &Value) -> Result<()> {
    let mut arguments = more.clone();
    (arguments["query"], arguments["match_count"], arguments["match_threshold"]) = (query.into(), 10.into(), 0.into());
    let answer = server.call("search_knowledge", &arguments)?;
    let is_sound = answer["result_count"] != 0 && answer["degraded"] != true;
    is_sound.then_some(()).ok_or_else(|| Error::unavailable(format!("the search went wrong: {}", answer["message"])))
}

/// The data folder of a log whose dates and distances are nearly all different.
fn filled_log(rig: &Rig, words: &Words, rows: usize) -> Result<PathBuf> {
    let mut text = String::from("id,date,km,note\n");
    for row in (0..rows).rev() {
        let date = format!("{}-{:02}-{:02}", 2025 - row % 10, 1 + row / 10 % 12, 1 + row / 120 % 28);
        let (metres, note) = (31_999 - row * 7919 % 30_000, words.draw(row, ROW_WORDS).join(" "));
        let _ = writeln!(text, "{row},{date},{}.{:03}5,{note}", metres / 1000, metres % 1000);
    }
    let (file, data) = (rig.kept(&format!("log-{rows}.csv")), rig.kept(&format!("log-{rows}")));
    write_atomically(&file, text.as_bytes())?;
    rig.fill(&data, &file).map(|_| data)
}

/// How many times the delay of a slow link is added to a search.
fn round_trips(rig: &Rig, url: &str, data: &Path, query: &dyn Fn(usize) -> String) -> Result<Vec<Figure>> {
    let mut near = rig.serve(data, &["--read-only"])?;
    let mut far = rig.serve(data, &["--read-only", "--qdrant-url", &delayed(url)?])?;
    let also: Vec<String> = (1000..1004).map(query).collect();
    let kinds = [
        ("", json!({})),
        (" with four `also`", json!({"also": also})),
        (" with two range filters", json!({"filters": RANGES})),
    ];
    let figure = |(name, more): &(&str, Value)| {
        let [near, far] = [&mut near, &mut far].map(|server| {
            let mut timings = Timings::default();
            (0..DELAYED_QUERIES).try_for_each(|number| timings.time(|| ask(server, &query(number), more)))?;
            Ok::<_, Error>(timings.percentile(50) / 1000.0)
        });
        Ok(Figure::new(format!("Round trips of a search{name}"), ((far? - near?) / DELAY.as_secs_f64()).round(), ""))
    };
    kinds.iter().map(figure).collect()
}
