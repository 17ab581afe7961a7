//! Cuts an mbox file into its messages.
//!
//! `mail_parser` cuts at every line that starts with "From ". Some programs leave such a line of a body as it is, and
//! the rest of that body would be lost.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let separator = r"(?m-u)^(?:\xef\xbb\xbf)?From (?:.*[0-9]:[0-9]{2}.*|[- ]*\r?)\n([!-9;-~]+:)";
    [separator, r"(?m-u)^>(>*From )"].map(|source| Regex::new(source).expect("the pattern is valid"))
});

pub(super) fn messages(bytes: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let [separator, escaped] = &*PATTERNS;
    let cuts =
        separator.captures_iter(bytes).filter_map(|found| Some(found.get_match().start()..found.get(1)?.start()));
    let mut start = 0;
    let pieces = cuts.chain(std::iter::once(bytes.len()..bytes.len()));
    pieces
        .map(move |cut| &bytes[std::mem::replace(&mut start, cut.end)..cut.start])
        .filter(|message| !message.trim_ascii().is_empty())
        .map(|message| escaped.replace_all(message, &b"$1"[..]))
}
