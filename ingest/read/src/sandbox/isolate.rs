//! Runs a parser where its crash, overflow or endless loop costs one file: in a child process.
//!
//! A program that never called [`serve_if_asked`] cannot be its own child, and gets a thread that is abandoned
//! if it hangs.

use std::cell::OnceCell;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::child::{self, Failure};
use crate::contents::{Contents, READER_VERSION, ReadError};
use crate::format::Format;
use crate::limits;

/// Room for the deepest nesting that the limits allow. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

const CHILD_FLAG: &str = "--internal-read";

type Answer = Result<Contents, ReadError>;
pub(crate) type Parse = fn(&Path, Format, &[u8]) -> Answer;

/// What a parser's thread tells the one that waits for it.
enum News {
    NeedsTime(Duration),
    Done(Answer),
}

thread_local! {
    static WAITING: OnceCell<mpsc::Sender<News>> = const { OnceCell::new() };
}

/// Starts the time limit of the parser on this thread again, with `time` added. A scan takes time by its pages.
pub(crate) fn allow_time(time: Duration) {
    WAITING.with(|waiting| drop(waiting.get().map(|waiting| waiting.send(News::NeedsTime(time)))));
}

/// In the child process, it answers with `parse` and never returns.
pub(crate) fn serve_if_asked(parse: Parse) {
    let arguments: Vec<_> = std::env::args_os().skip(1).take(4).collect();
    if let [flag, version, path] = arguments.as_slice()
        && flag == CHILD_FLAG
    {
        let served = *version == *READER_VERSION.to_string() && serve(Path::new(path), parse).is_ok();
        std::process::exit(i32::from(!served));
    }
    child::allow();
}

pub(crate) fn read(path: &Path, format: Format, bytes: &[u8], parse: Parse) -> Answer {
    let (limit, version) = (limits::time_for(bytes.len()), READER_VERSION.to_string());
    match child::ask::<Answer>(&[CHILD_FLAG.as_ref(), version.as_ref(), path.as_ref()], bytes, limit) {
        Ok(answer) => answer,
        Err(Failure::NotStarted) => {
            let (path, bytes) = (path.to_owned(), bytes.to_vec());
            in_thread(limit, drop, move || parse(&path, format, &bytes))
        }
        Err(Failure::TooSlow) => Err(limits::too_slow(limit)),
        Err(Failure::OutOfMemory) => Err(limits::too_much_memory()),
        Err(Failure::Crashed) => Err(limits::parser_crashed()),
    }
}

/// The child's side. It keeps the time limit too, so that it ends even if its parent was killed.
fn serve(path: &Path, parse: Parse) -> std::io::Result<()> {
    let format = Format::of(path).ok_or(std::io::ErrorKind::InvalidInput)?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    child::limit_memory(limits::MAX_MEMORY_BYTES);
    let path = path.to_owned();
    child::answer(&in_thread(limits::time_for(bytes.len()), child::ask_for_time, move || parse(&path, format, &bytes)))
}

/// Runs `parser`, and tells `pass_on` of the time that it asks for.
fn in_thread(limit: Duration, pass_on: fn(Duration), parser: impl FnOnce() -> Answer + Send + 'static) -> Answer {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .name("reader".into())
        .stack_size(STACK_BYTES)
        .spawn(move || {
            WAITING.with(|waiting| drop(waiting.set(sender.clone())));
            let answer = catch_unwind(AssertUnwindSafe(parser)).unwrap_or_else(|_| Err(limits::parser_crashed()));
            drop(sender.send(News::Done(answer)));
        })
        .map_err(|error| ReadError::Failed(format!("no thread could be started to read it ({error}); try again")))?;
    let mut added = Duration::ZERO;
    loop {
        match receiver.recv_timeout(limit + added) {
            Ok(News::Done(answer)) => return answer,
            Ok(News::NeedsTime(time)) => {
                pass_on(time);
                added = time;
            }
            Err(mpsc::RecvTimeoutError::Timeout) => return Err(limits::too_slow(limit)),
            Err(mpsc::RecvTimeoutError::Disconnected) => return Err(limits::parser_crashed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use pincite_core::document::{Body, Document, Locator, Section};

    use super::*;

    #[test]
    fn an_answer_carries_locators_and_bad_records() {
        let locator = Locator { sheet: Some("Loads".into()), row: Some(7), ..Locator::default() };
        let body = Body { sections: vec![Section { locator: Some(locator), ..Section::default() }], ..Body::default() };
        let documents = vec![Document { body, ..Document::default() }];
        let sent = Contents { documents: documents.clone(), bad_records: vec!["line 8".into()], ..Contents::default() };
        let received: Answer = serde_json::from_slice(&serde_json::to_vec(&Answer::Ok(sent)).unwrap()).unwrap();
        let received = received.unwrap();
        assert_eq!((received.documents, received.bad_records), (documents, vec!["line 8".to_owned()]));
        // A document's digest is of this form, so a key for every section would change every stored digest.
        let plain = serde_json::to_string(&Section::default()).unwrap();
        assert!(!plain.contains("locator") && !plain.contains("ocr"));
    }

    #[test]
    fn the_time_that_a_parser_asks_for_is_passed_on() {
        static ASKED: std::sync::OnceLock<Duration> = std::sync::OnceLock::new();
        let parser = || {
            allow_time(Duration::from_secs(7));
            Ok(Contents::default())
        };
        in_thread(Duration::from_mins(1), |time| ASKED.set(time).unwrap(), parser).unwrap();
        assert_eq!(ASKED.get(), Some(&Duration::from_secs(7)));
    }

    #[test]
    fn a_parser_that_panics_or_hangs_fails_its_file() {
        let crashed = in_thread(Duration::from_mins(1), drop, || panic!("a parser's bug"));
        assert!(matches!(crashed, Err(ReadError::Failed(reason)) if reason.contains("crashed")));

        let (_release, stuck) = mpsc::channel::<Contents>();
        let hung = in_thread(Duration::from_millis(10), drop, move || Ok(stuck.recv().unwrap_or_default()));
        assert!(matches!(hung, Err(ReadError::Failed(reason)) if reason.contains("limit of 0.01 s")));
    }
}
