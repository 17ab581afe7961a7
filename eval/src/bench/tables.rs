//! `query_records` over a long training log.

use std::fmt::Write;

use pincite_shared::{Error, Result};
use serde_json::json;

use super::figure::grouped;
use super::{Figure, Rig, Timings};

const SPORTS: [&str; 5] = ["run", "ride", "swim", "row", "walk"];
const SQL: &str = "SELECT sport, sum(km), count(*) FROM log GROUP BY sport";

#[derive(clap::Args)]
pub struct Tables {
    /// How many rows each log has
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', default_value = "25000,50000,100000")]
    rows: Vec<usize>,
    /// How many warm queries to time
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    queries: usize,
}

impl Tables {
    pub(super) fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let mut figures = Vec::new();
        for &rows in &self.rows {
            let (folder, size) = (rig.fresh()?, format!("{} rows", grouped(rows)));
            let (file, data) = (folder.path().join("log.csv"), folder.path().join("data"));
            let (text, tenths) = log(rows);
            std::fs::write(&file, text).map_err(Error::io("write", &file))?;
            let filled = rig.fill(&data, &file)?;
            let mut server = rig.serve(&data, &[])?;
            // The model and the index load first, so that they are in neither the time nor the memory.
            server.call("search_knowledge", &json!({"query": "a long run"}))?;
            let before = server.peak_megabytes();
            let (mut cold, mut warm) = (Timings::default(), Timings::default());
            for number in 0..=self.queries {
                let timings = if number == 0 { &mut cold } else { &mut warm };
                let reply = timings.time(|| server.call("query_records", &json!({"sql": SQL})))?;
                let sum: f64 = reply["rows"].as_array().into_iter().flatten().filter_map(|row| row[1].as_f64()).sum();
                if (sum * 10.0).round() as usize != tenths {
                    return Err(Error::store(format!("the sum over {size} is wrong: {reply}")));
                }
            }
            figures.push(Figure::new(format!("Ingest without the model, {size}"), filled.indexed.as_secs_f64(), "s"));
            figures.push(Figure::new(format!("First grouped sum, {size}"), cold.percentile(50), "ms"));
            figures.extend(warm.figures(&format!("Grouped sum, {size}")));
            let growth = server.peak_megabytes().zip(before).map(|(after, before)| after - before);
            figures.extend(growth.map(|growth| Figure::new(format!("Added peak memory, {size}"), growth, "MB")));
        }
        Ok(figures)
    }
}

/// A log as CSV, and the sum of its distances in tenths of a kilometre.
fn log(rows: usize) -> (String, usize) {
    let (mut text, mut sum) = (String::from("id,date,sport,km,rpe\n"), 0);
    for row in 0..rows {
        let (tenths, sport) = (20 + row * 37 % 300, SPORTS[row * 7 % SPORTS.len()]);
        let date = format!("{}-{:02}-{:02}", 2000 + row / 336 % 26, 1 + row / 28 % 12, 1 + row % 28);
        let _ = writeln!(text, "{row},{date},{sport},{}.{},{}", tenths / 10, tenths % 10, 1 + row % 10);
        sum += tenths;
    }
    (text, sum)
}
