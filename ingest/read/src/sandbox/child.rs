//! Runs this executable again, for work that may crash, hang or fill the memory. A question goes to the child's
//! stdin, and the last line of its stdout is the answer, in JSON. An earlier line may ask for more time.
//!
//! The child runs the programs that OCR needs in the same way, each within limits of its own.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::MAX_MEMORY_BYTES;

/// The child's exit status when it holds too much memory.
const OUT_OF_MEMORY: i32 = 3;

/// What starts the line on which a child asks for more time. The seconds follow.
const NEEDS_TIME: &str = "needs seconds: ";

/// How often a process's memory is looked at.
const WATCH: Duration = Duration::from_millis(20);

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Why a child gave no answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// This program does not serve as its own child, or the system would not start it.
    NotStarted,
    /// It was stopped at its time limit.
    TooSlow,
    /// It passed its limit on memory.
    OutOfMemory,
    /// It ended in any other way.
    Crashed,
}

/// Declares that this executable answers when it is started as a child.
pub(crate) fn allow() {
    // This link outlives an upgrade that replaces the file under a running server.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|link| cfg!(target_os = "linux") && link.exists());
    if let Some(executable) = own.or_else(|| std::env::current_exe().ok()) {
        EXECUTABLE.get_or_init(|| executable);
    }
}

/// What this executable answers, when started with `arguments` and given `question`.
pub(crate) fn ask<T: DeserializeOwned>(arguments: &[&OsStr], question: &[u8], limit: Duration) -> Result<T, Failure> {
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
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(Failure::NotStarted)?;
    let (sender, receiver) = mpsc::channel();
    let printed = thread::scope(|scope| {
        scope.spawn(move || {
            // A child that dies breaks the pipes, and its missing answer tells of that.
            let _ = input.write_all(question);
            drop(input);
            let _ = BufReader::new(output).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line));
        });
        last_line(&receiver, limit).inspect_err(|_| drop(child.kill()))
    });
    let status = child.wait().ok().and_then(|status| status.code());
    // Whatever a library may have printed comes before the last line.
    serde_json::from_slice(&printed?)
        .map_err(|_| if status == Some(OUT_OF_MEMORY) { Failure::OutOfMemory } else { Failure::Crashed })
}

/// The last of a child's `lines`. One that asks for time starts the `limit` again, with that time added.
fn last_line(lines: &mpsc::Receiver<Vec<u8>>, limit: Duration) -> Result<Vec<u8>, Failure> {
    let (mut last, mut deadline) = (Vec::new(), Instant::now() + limit);
    loop {
        match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => last = line,
            Err(mpsc::RecvTimeoutError::Timeout) => return Err(Failure::TooSlow),
            Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(last),
        }
        let asked =
            last.strip_prefix(NEEDS_TIME.as_bytes()).and_then(|it| str::from_utf8(it).ok()?.parse::<u32>().ok());
        if let Some(seconds) = asked {
            deadline = Instant::now() + limit + Duration::from_secs(seconds.into());
        }
    }
}

/// Tells the parent that the answer will take up to `time` longer.
pub(crate) fn ask_for_time(time: Duration) {
    // With no parent to hear the answer, the rest of a long scan would be read for nothing.
    if writeln!(std::io::stdout(), "\n{NEEDS_TIME}{}", time.as_secs()).is_err() {
        std::process::exit(1);
    }
}

/// What another program prints when it is given `input`.
pub(crate) fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Vec<u8>, Failure> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut program = command.spawn().map_err(|_| Failure::NotStarted)?;
    let (mut stdin, mut stdout) = program.stdin.take().zip(program.stdout.take()).ok_or(Failure::NotStarted)?;
    let (sender, receiver) = mpsc::channel();
    let deadline = Instant::now() + limit;
    let printed = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        scope.spawn(move || {
            let mut printed = Vec::new();
            let _ = stdout.read_to_end(&mut printed);
            sender.send(printed)
        });
        let failure = loop {
            if let Ok(printed) = receiver.recv_timeout(WATCH) {
                return Ok(printed);
            } else if Instant::now() > deadline {
                break Failure::TooSlow;
            } else if held_bytes(&program.id().to_string()).is_some_and(|bytes| bytes > MAX_MEMORY_BYTES) {
                break Failure::OutOfMemory;
            }
        };
        drop(program.kill());
        Err(failure)
    });
    let has_succeeded = program.wait().is_ok_and(|status| status.success());
    printed.and_then(|printed| if has_succeeded { Ok(printed) } else { Err(Failure::Crashed) })
}

/// The child's side of [`ask`].
pub(crate) fn answer(answer: &impl Serialize) -> std::io::Result<()> {
    let mut output = std::io::stdout().lock();
    output.write_all(b"\n")?;
    output.write_all(&serde_json::to_vec(answer)?)?;
    output.flush()
}

/// Ends this process once it holds more than `max_bytes`, on the systems that say how much it holds.
pub(crate) fn limit_memory(max_bytes: u64) {
    thread::spawn(move || {
        while let Some(bytes) = held_bytes("self") {
            if bytes > max_bytes {
                std::process::exit(OUT_OF_MEMORY);
            }
            thread::sleep(WATCH);
        }
    });
}

fn held_bytes(process: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(1024 * status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()?)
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

    #[test]
    fn a_child_that_asks_for_time_outlives_its_limit() {
        let (sender, lines) = mpsc::channel();
        sender.send(b"a library's remark".to_vec()).unwrap();
        assert_eq!(last_line(&lines, Duration::ZERO), Err(Failure::TooSlow));
        sender.send(format!("{NEEDS_TIME}600").into_bytes()).unwrap();
        thread::spawn(move || sender.send(b"7".to_vec()));
        assert_eq!(last_line(&lines, Duration::ZERO), Ok(b"7".to_vec()));
    }

    #[test]
    fn another_program_gives_its_output_or_a_failure() {
        let (input, minute) = (vec![b'a'; 1 << 20], Duration::from_mins(1));
        assert_eq!(run(&mut Command::new("cat"), &input, minute).as_ref(), Ok(&input));
        assert_eq!(run(&mut Command::new("false"), &input, minute), Err(Failure::Crashed));
        assert_eq!(run(&mut Command::new("no-such-program"), &input, minute), Err(Failure::NotStarted));
        assert_eq!(run(Command::new("sleep").arg("600"), &input, Duration::ZERO), Err(Failure::TooSlow));
    }
}
