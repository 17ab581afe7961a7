//! Runs this executable again, for work that may crash, hang or fill the memory. A question goes to the child's
//! stdin, and the last line of its stdout is the answer, in JSON.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The child's exit status when it holds too much memory.
const OUT_OF_MEMORY: i32 = 3;

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Why a child gave no answer.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// This program does not serve as its own child, or the system would not start it.
    NotStarted,
    /// It was stopped at its time limit.
    TooSlow,
    /// It passed the limit given to [`limit_memory`].
    OutOfMemory,
    /// It ended in any other way.
    Crashed,
}

/// Declares that this executable answers when it is started as a child.
pub(super) fn allow() {
    // This link outlives an upgrade that replaces the file under a running server.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|link| cfg!(target_os = "linux") && link.exists());
    if let Some(executable) = own.or_else(|| std::env::current_exe().ok()) {
        EXECUTABLE.get_or_init(|| executable);
    }
}

/// What this executable answers, when started with `arguments` and given `question`.
pub(super) fn ask<T: DeserializeOwned>(arguments: &[&OsStr], question: &[u8], limit: Duration) -> Result<T, Failure> {
    ask_program(EXECUTABLE.get().ok_or(Failure::NotStarted)?, arguments, question, limit)
}

fn ask_program<T: DeserializeOwned>(
    program: &Path,
    arguments: &[&OsStr],
    question: &[u8],
    limit: Duration,
) -> Result<T, Failure> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|_| Failure::NotStarted)?;
    let (mut input, mut output) = child.stdin.take().zip(child.stdout.take()).ok_or(Failure::NotStarted)?;
    let (sender, receiver) = mpsc::channel();
    let printed = thread::scope(|scope| {
        scope.spawn(move || {
            let mut printed = Vec::new();
            // A child that dies breaks the pipes, and its missing answer tells of that.
            let _ = input.write_all(question);
            drop(input);
            let _ = output.read_to_end(&mut printed);
            let _ = sender.send(printed);
        });
        receiver.recv_timeout(limit).inspect_err(|_| drop(child.kill()))
    });
    let status = child.wait().ok().and_then(|status| status.code());
    let printed = printed.map_err(|_| Failure::TooSlow)?;
    // Whatever a library may have printed comes before the last line.
    serde_json::from_slice(printed.rsplit(|byte| *byte == b'\n').next().unwrap_or_default())
        .map_err(|_| if status == Some(OUT_OF_MEMORY) { Failure::OutOfMemory } else { Failure::Crashed })
}

/// The child's side of [`ask`].
pub(super) fn answer(answer: &impl Serialize) -> std::io::Result<()> {
    let mut output = std::io::stdout().lock();
    output.write_all(b"\n")?;
    output.write_all(&serde_json::to_vec(answer)?)?;
    output.flush()
}

/// Ends this process once it holds more than `max_bytes`, on the systems that say how much it holds.
pub(super) fn limit_memory(max_bytes: u64) {
    let held_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    thread::spawn(move || {
        while let Some(kib) = held_kib() {
            if kib * 1024 > max_bytes {
                std::process::exit(OUT_OF_MEMORY);
            }
            thread::sleep(Duration::from_millis(20));
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_dies_or_hangs_is_a_failure() {
        let ask = |program: &str, arguments: &[&OsStr], limit| {
            ask_program::<u8>(Path::new(program), arguments, &vec![0; 1 << 20], limit)
        };
        assert_eq!(ask("false", &[], Duration::from_mins(1)), Err(Failure::Crashed));
        assert_eq!(ask("sleep", &["600".as_ref()], Duration::from_millis(10)), Err(Failure::TooSlow));
    }
}
