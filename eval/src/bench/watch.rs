//! How soon a watching server's answers follow the disk.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use pincite_shared::{Error, Result};
use serde_json::json;

use super::figure::grouped;
use super::generated::Words;
use super::{Client, Figure, Rig, Timings};
use crate::run::write;

const EDITS: usize = 20;
const PAUSE: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_mins(2);

#[derive(clap::Args)]
pub(super) struct Watch {
    /// How many files the watched folder has
    #[arg(long, value_name = "COUNT", default_value = "5000")]
    files: NonZeroUsize,
}

impl Watch {
    pub fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let (scratch, words) = (rig.fresh()?, Words::load()?);
        let (data, docs) = (scratch.path().join("data"), scratch.path().join("docs"));
        std::fs::create_dir(&docs).map_err(Error::io("create", &docs))?;
        for number in 0..self.files.get() {
            write(&docs.join(format!("{number}.md")), &words.passage(number))?;
        }
        rig.fill(&data, &docs)?;
        let mut client = rig.serve(&data, &["--watch", &docs.to_string_lossy()])?;
        wait(&mut client, "TICKET-0", false)?;
        let (mut edits, mut deletions) = (Timings::default(), Timings::default());
        for number in 0..EDITS.min(self.files.get()) {
            let (file, mark) = (docs.join(format!("{number}.md")), format!("TICKET-{number}"));
            write(&file, &format!("{}\n\nSee {mark} for more.", words.passage(number)))?;
            edits.time(|| wait(&mut client, &mark, true))?;
            std::fs::remove_file(&file).map_err(Error::io("remove", &file))?;
            deletions.time(|| wait(&mut client, &mark, false))?;
        }
        let files = grouped(self.files.get());
        let slowest = |name: &str, timings: &Timings| {
            Figure::new(format!("{name}, {files} files watched, slowest"), timings.percentile(100), "ms")
        };
        Ok(vec![slowest("Edit until it is found", &edits), slowest("Deletion until it is gone", &deletions)])
    }
}

/// Searches until a whole, undegraded index has `mark`, or lacks it.
fn wait(client: &mut Client, mark: &str, is_wanted: bool) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        let answer = client.call("search_knowledge", &json!({"query": mark}))?;
        let is_ready = answer["indexing"].is_null() && answer["degraded"].is_null();
        if is_ready && answer["results"].to_string().contains(mark) == is_wanted {
            return Ok(());
        }
        std::thread::sleep(PAUSE);
    }
    Err(Error::unavailable(format!("the server did not follow the change to the file that has {mark}")))
}
