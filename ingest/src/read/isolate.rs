//! Runs a parser where its crash, overflow or endless loop costs one file: in a child process.
//!
//! The child is this executable again. It gets the file's bytes on stdin and answers in JSON on stdout. A program that
//! never called [`run_as_reader_if_asked`] cannot be its own child, and gets a thread that is abandoned if it hangs.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use pincite_shared::document::{Body, Document, Fields};

use super::{Contents, Format, MIB, READER_VERSION, ReadError, limits, parse};

/// Room for the deepest nesting that the limits allow. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// The child's exit status when it holds too much memory.
const OUT_OF_MEMORY: i32 = 3;

const CHILD_FLAG: &str = "--internal-read";

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Only formats whose file is one document go to a child.
type Answer = Result<(Vec<(Fields, Body)>, Vec<String>), ReadError>;

/// Lets this executable serve as the child process in which risky formats are parsed. Call it first in `main`.
///
/// In that child it never returns. Without it, files are parsed in this process.
pub fn run_as_reader_if_asked() {
    let arguments: Vec<_> = std::env::args_os().skip(1).take(4).collect();
    if let [flag, version, path] = arguments.as_slice()
        && flag == CHILD_FLAG
    {
        let served = *version == *READER_VERSION.to_string() && serve(Path::new(path)).is_ok();
        std::process::exit(i32::from(!served));
    }
    // This link outlives an upgrade that replaces the file under a running server.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|link| cfg!(target_os = "linux") && link.exists());
    if let Some(executable) = own.or_else(|| std::env::current_exe().ok()) {
        EXECUTABLE.get_or_init(|| executable);
    }
}

pub(super) fn read(path: &Path, format: Format, bytes: &[u8]) -> Result<Contents, ReadError> {
    let child = EXECUTABLE.get().filter(|_| Format::of(path) == Some(format));
    child.and_then(|executable| in_child(executable, path, bytes)).unwrap_or_else(|| {
        let (path, bytes) = (path.to_owned(), bytes.to_vec());
        in_thread(limits::time_for(bytes.len()), move || parse(&path, format, &bytes))
    })
}

/// `None` when no child could be started.
fn in_child(executable: &Path, path: &Path, bytes: &[u8]) -> Option<Result<Contents, ReadError>> {
    let mut command = Command::new(executable);
    command.args([CHILD_FLAG, &READER_VERSION.to_string()]).arg(path);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut input, mut output) = (child.stdin.take()?, child.stdout.take()?);
    let limit = limits::time_for(bytes.len());
    let (sender, receiver) = mpsc::channel();
    let printed = thread::scope(|scope| {
        scope.spawn(move || {
            let mut printed = Vec::new();
            // A child that dies breaks the pipes, and its missing answer tells of that.
            let _ = input.write_all(bytes);
            drop(input);
            let _ = output.read_to_end(&mut printed);
            let _ = sender.send(printed);
        });
        receiver.recv_timeout(limit).inspect_err(|_| drop(child.kill()))
    });
    let status = child.wait().ok().and_then(|status| status.code());
    let Ok(printed) = printed else { return Some(Err(limits::too_slow(limit))) };
    // Whatever a library may have printed comes before the last line.
    let answer = serde_json::from_slice::<Answer>(printed.rsplit(|byte| *byte == b'\n').next().unwrap_or_default());
    Some(match answer {
        Ok(answer) => answer.map(|(documents, warnings)| Contents {
            documents: documents.into_iter().map(|(fields, body)| Document { record_id: None, fields, body }).collect(),
            warnings,
            bad_records: Vec::new(),
        }),
        Err(_) if status == Some(OUT_OF_MEMORY) => Err(ReadError::Failed(format!(
            "reading it took more than the limit of {} MiB of memory; split it or export it again",
            limits::MAX_MEMORY_BYTES / MIB
        ))),
        Err(_) => Err(limits::parser_crashed()),
    })
}

/// The child's side. It keeps the time limit too, so that it ends even if its parent was killed.
fn serve(path: &Path) -> std::io::Result<()> {
    let format = Format::of(path).ok_or(std::io::ErrorKind::InvalidInput)?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    thread::spawn(watch_memory);
    let path = path.to_owned();
    let answer: Answer =
        in_thread(limits::time_for(bytes.len()), move || parse(&path, format, &bytes)).map(|contents| {
            (
                contents.documents.into_iter().map(|document| (document.fields, document.body)).collect(),
                contents.warnings,
            )
        });
    let mut output = std::io::stdout().lock();
    output.write_all(b"\n")?;
    output.write_all(&serde_json::to_vec(&answer)?)?;
    output.flush()
}

/// Ends this process when it holds too much memory, on the systems that say how much it holds.
fn watch_memory() {
    let held_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    while let Some(kib) = held_kib() {
        if kib * 1024 > limits::MAX_MEMORY_BYTES {
            std::process::exit(OUT_OF_MEMORY);
        }
        thread::sleep(Duration::from_millis(50));
    }
}

fn in_thread(
    limit: Duration,
    parser: impl FnOnce() -> Result<Contents, ReadError> + Send + 'static,
) -> Result<Contents, ReadError> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .name("reader".into())
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(parser())))
        .map_err(|error| ReadError::Failed(format!("no thread could be started to read it ({error}); try again")))?;
    match receiver.recv_timeout(limit) {
        Ok(result) => result,
        Err(mpsc::RecvTimeoutError::Timeout) => Err(limits::too_slow(limit)),
        Err(mpsc::RecvTimeoutError::Disconnected) => Err(limits::parser_crashed()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parser_that_panics_or_hangs_fails_its_file() {
        let crashed = in_thread(Duration::from_secs(60), || panic!("a parser's bug"));
        assert!(matches!(crashed, Err(ReadError::Failed(reason)) if reason.contains("crashed")));

        let (_release, stuck) = mpsc::channel::<Contents>();
        let hung = in_thread(Duration::from_millis(10), move || Ok(stuck.recv().unwrap_or_default()));
        assert!(matches!(hung, Err(ReadError::Failed(reason)) if reason.contains("limit of 0.01 s")));
    }

    #[cfg(unix)]
    #[test]
    fn a_child_that_dies_without_an_answer_fails_its_file() {
        let result = in_child(Path::new("false"), Path::new("a.pdf"), &vec![0; 1 << 20]).unwrap();
        assert!(matches!(result, Err(ReadError::Failed(reason)) if reason.contains("crashed")));
    }
}
