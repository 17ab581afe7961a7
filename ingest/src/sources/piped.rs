//! Text that comes through a pipe. It becomes a document that was put, since no file holds it.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use pincite_shared::access::Viewer;
use pincite_shared::{Collection, Error, Result};

use crate::run::options::Options;
use crate::run::report::{Problem, Report};
use crate::sources::put::{self, Given, MAX_PUT_BYTES};

/// How long a run with no path looks whether text is piped to it. A scheduler may leave an idle pipe open.
const LOOK_FOR_TEXT: Duration = Duration::from_millis(200);

/// Whether `path` stands for stdin or is a pipe, as a shell's `<(...)` is.
pub(crate) fn is_pipe(path: &Path) -> bool {
    let is_special = || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
    path == Path::new("-") && !path.exists() || path == Path::new("/dev/stdin") || is_special()
}

/// Whether stdin has text that would be lost. It takes a byte of that.
pub(crate) fn is_waiting() -> bool {
    let (sender, receiver) = std::sync::mpsc::channel();
    if !io::stdin().is_terminal() {
        std::thread::spawn(move || sender.send(io::stdin().read(&mut [0]).is_ok_and(|count| count > 0)));
        return receiver.recv_timeout(LOOK_FOR_TEXT).unwrap_or(false);
    }
    false
}

pub(crate) fn unnamed() -> Error {
    Error::invalid("piped text needs a name, and no other path: `pincite ingest - --source NAME`. Nothing was stored")
}

pub(crate) fn put(collection: &Collection, pipe: &Path, source: &str, options: &Options) -> Result<Report> {
    let input: Box<dyn Read> = if pipe == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(pipe).map_err(Error::io("read", pipe))?)
    };
    let mut bytes = Vec::new();
    input.take(4 * MAX_PUT_BYTES as u64).read_to_end(&mut bytes).map_err(Error::io("read", pipe))?;
    let content = pincite_read::text_of(&bytes).map_err(|reason| {
        Error::invalid(format!("what was piped cannot be read as text: {reason}. Nothing was stored"))
    })?;
    let mut report = Report { indexed: 1, ..Report::default() };
    if !options.dry_run {
        let (category, tags) = (options.category.clone(), options.tags.clone().unwrap_or_default());
        let given = Given {
            source: source.into(),
            content,
            category,
            tags,
            visibility: options.visibility.clone(),
            ..Given::default()
        };
        let stored = put::put(collection, &Viewer::of(collection.settings()), &given)?;
        (report.chunks, report.embedded) = (stored.chunks, stored.embedded);
        report.warnings.extend(stored.message.map(|message| Problem::new(source, message)));
    }
    Ok(report)
}
