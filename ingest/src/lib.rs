//! Brings a pincite collection up to date with folders and files: walk, read, chunk, store, embed.
//!
//! ```no_run
//! use pincite_shared::{Collection, Settings};
//!
//! let collection = Collection::open(Settings::default())?;
//! let report = pincite_ingest::ingest(&collection, &["docs".into()], &pincite_ingest::Options::default())?;
//! println!("{} documents indexed, {} files failed", report.indexed, report.failed.len());
//! # Ok::<(), pincite_shared::Error>(())
//! ```
//!
//! A run can be killed at any moment. What was stored still answers, and the next run does only the rest.

mod admit;
#[doc(hidden)]
pub mod agent;
mod chunk;
mod cli;
mod commit;
mod events;
mod file;
mod finish;
mod forget;
mod guard;
mod ignored;
mod import;
mod job;
mod lease;
mod links;
mod losses;
mod options;
mod outage;
mod piped;
mod pipeline;
mod places;
mod progress;
mod protect;
#[doc(hidden)]
pub mod put;
mod rebuild;
mod report;
mod restore;
mod roots;
mod rules;
mod saving;
mod sentences;
mod source;
mod stored;
mod survey;
mod sync;
mod traces;
mod upgrade;
mod visibility;
mod walk;
mod watch;

use std::path::PathBuf;

#[doc(hidden)]
pub use cli::Ingest;
#[doc(hidden)]
pub use finish::keep_embedding;
use job::Job;
pub use options::Options;
#[doc(hidden)]
pub use options::VectorSource;
pub use pincite_read::run_as_reader_if_asked;
#[doc(hidden)]
pub use pincite_read::{
    Format, first_secret, is_secret_field, is_text, likely_secret, parse_json, parses, serena, symbols_of,
    tells_of_secrets, text_of, without_secrets,
};
#[doc(hidden)]
pub use pincite_shared::embed::split_to_fit;
use pincite_shared::{Collection, Error, Result};
pub use rebuild::rebuild;
pub use report::{Ignored, Problem, Report};
#[doc(hidden)]
pub use restore::restore;
#[doc(hidden)]
pub use survey::{Survey, survey};
#[doc(hidden)]
pub use watch::is_watched;
pub use watch::{WatchEvent, watch};

/// Indexes what is new or changed in `paths`, and removes what has vanished from them.
///
/// Text is found by its keywords as soon as it is stored. This returns when all of the collection has its vectors too,
/// unless [`Options::no_wait`] is set. A file that cannot be read is listed in the report and stops nothing. An
/// error means that the run could not go on.
pub fn ingest(collection: &Collection, paths: &[PathBuf], options: &Options) -> Result<Report> {
    if options.name.is_some() && paths.len() > 1 {
        return Err(Error::invalid("--name names one root; give one path with it"));
    }
    let job = Job::new(collection, options)?;
    let mut report = Report::default();
    for target in roots::resolve_all(&job, paths, &mut report)? {
        sync::sync(&job, &target, &mut report)?;
    }
    finish::finish(&job, report)
}

/// Removes a root, or a file or folder of one, from the collection. `name` is its name, its source or its path.
///
/// Files, notes and documents that were put are not touched.
pub fn forget(collection: &Collection, name: &str, options: &Options) -> Result<Report> {
    let job = Job::new(collection, options)?;
    let mut report = Report::default();
    forget::forget(&job, name, &mut report)?;
    Ok(job.close(report))
}
