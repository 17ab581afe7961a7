//! `pincite notes`: the event log, dumps and restores.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use pincite_notes::{self as notes, EventQuery, Time};
use pincite_shared::process::eprint;
use pincite_shared::{Collection, Error, Result, Settings};
use serde::Serialize;

use super::output::print_json;

#[derive(clap::Subcommand)]
pub(super) enum Notes {
    /// Print the log of writes as JSON Lines, oldest first
    Events {
        /// Only the events of this task
        #[arg(long, value_name = "CODE")]
        task: Option<String>,
        /// Only the events of this note
        #[arg(long)]
        id: Option<i64>,
        /// Only the events at or after this time, such as 2026-03-01 or 2026-03-01T14:30:00Z
        #[arg(long, value_name = "TIME")]
        since: Option<String>,
        /// Only the last so many
        #[arg(long, short = 'n', value_name = "COUNT")]
        limit: Option<usize>,
    },
    /// Write every note with its events as JSON Lines, private and archived ones too
    Dump {
        /// A file that does not exist yet (default: stdout)
        file: Option<PathBuf>,
    },
    /// Add a dump's notes to the collection, with their ids and events
    Restore {
        /// The dump (default: stdin)
        file: Option<PathBuf>,
    },
}

impl Notes {
    pub fn run(self, settings: Settings) -> Result<u8> {
        let collection = Collection::open(settings)?;
        let named = |file: Option<PathBuf>| file.filter(|file| file != Path::new("-"));
        match self {
            Self::Events { task, id, since, limit } => {
                let since = since.map(|text| Time::parse("--since", &text)).transpose()?;
                let events = notes::events(&collection, &EventQuery { task_code: task, knowledge_id: id, since })?;
                print_lines(events.iter().skip(limit.map_or(0, |limit| events.len().saturating_sub(limit))))?;
            }
            Self::Dump { file } => match named(file) {
                Some(file) => dump_to(&collection, &file)?,
                None => print_lines(notes::dump(&collection)?)?,
            },
            Self::Restore { file } => return restore(&collection, named(file).as_deref()),
        }
        Ok(0)
    }
}

fn write_lines(out: impl Write, lines: impl Iterator<Item = impl Serialize>) -> io::Result<usize> {
    let (mut out, mut count) = (BufWriter::new(out), 0);
    for line in lines {
        serde_json::to_writer(&mut out, &line)?;
        out.write_all(b"\n")?;
        count += 1;
    }
    out.flush().map(|()| count)
}

/// A reader that has gone away is no error, but a full disk is: stdout may be somebody's backup.
fn print_lines(lines: impl Iterator<Item = impl Serialize>) -> Result<()> {
    match write_lines(io::stdout().lock(), lines) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("write", "stdout".as_ref())(error)),
        _ => Ok(()),
    }
}

/// The file appears whole or not at all, and never in place of an earlier backup.
fn dump_to(collection: &Collection, file: &Path) -> Result<()> {
    if file.exists() {
        return Err(Error::conflict(format!("{} exists already; choose a new file", file.display())));
    }
    let failed = Error::io("write", file);
    let path = std::path::absolute(file).map_err(&failed)?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(&failed)?;
    let count = write_lines(&mut draft, notes::dump(collection)?).map_err(&failed)?;
    draft.as_file().sync_all().map_err(&failed)?;
    draft.persist_noclobber(&path).map_err(|error| failed(error.error))?;
    eprint(format!("Wrote {}. Notes: {count}.", file.display()));
    Ok(())
}

fn restore(collection: &Collection, file: Option<&Path>) -> Result<u8> {
    let shows_progress = io::stderr().is_terminal();
    let progress = |left: usize| {
        if shows_progress {
            let _ = write!(io::stderr(), "Passages left to embed: {left:<10}\r");
        }
    };
    let report = match file {
        Some(file) => {
            let dump = BufReader::new(File::open(file).map_err(Error::io("read", file))?);
            notes::restore(collection, dump, &progress)?
        }
        None if io::stdin().is_terminal() => return Err(Error::invalid("name the dump's file, or pipe it in")),
        None => notes::restore(collection, io::stdin().lock(), &progress)?,
    };
    if shows_progress {
        eprint("");
    }
    print_json(&report)?;
    if !report.conflicts.is_empty() {
        eprint(
            "The notes in `conflicts` were changed both here and where the dump was made. They are left as they were.",
        );
    }
    Ok((!report.conflicts.is_empty()).into())
}
