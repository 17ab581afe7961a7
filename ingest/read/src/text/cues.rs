//! Reads the cues of a WebVTT or SubRip file: when each is shown, and its lines without markup.
//!
//! The libraries keep to WebVTT's grammar, and so drop every cue of a Teams transcript, whose times read `0:0:3.49`.

use unicode_normalization::UnicodeNormalization;

use crate::body::words::one_line;
use crate::pattern;

pub(super) struct Cue {
    /// In seconds.
    pub start: u64,
    pub end: u64,
    pub lines: Vec<Line>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Line {
    /// The name in the `<v>` tag that it is in.
    pub voice: Option<String>,
    pub text: String,
}

/// The cues, and a warning if a line of times cannot be read. Text that is in no cue joins the one before it.
pub(super) fn read(text: &str) -> (Vec<Cue>, Option<String>) {
    let times = pattern!(r"^((?:[0-9]+:){1,2}[0-9]+)(?:[.,:][0-9]+)?\s*-+ ?>\s*((?:[0-9]+:){1,2}[0-9]+)");
    let seconds = |time: &str| {
        time.split(':').fold(0_u64, |sum, part| sum.saturating_mul(60).saturating_add(part.parse().unwrap_or(0)))
    };
    let is_vtt = text.trim_start().starts_with("WEBVTT");
    let (mut cues, mut warning, mut number) = (Vec::new(), None, 0_u64);
    let (mut open, mut pending, mut in_note) = (None, Vec::<&str>::new(), false);
    let mut close = |open: Option<(u64, u64)>, pending: &[&str]| {
        let (start, end) = open.unwrap_or_default();
        // Before the first cue, WebVTT has its header.
        let lines = if open.is_some() || !is_vtt { lines(&pending.join("\n")) } else { Vec::new() };
        cues.extend((!lines.is_empty()).then_some(Cue { start, end, lines }));
    };
    for (at, line) in text.lines().map(str::trim).enumerate() {
        let Some(found) = times.captures(line) else {
            let starts_block = is_vtt && pending.last().is_some_and(|last| last.is_empty());
            in_note = !line.is_empty()
                && (in_note || starts_block && pattern!(r"^NOTE(?:\s|$)|^(?:STYLE|REGION)$").is_match(line));
            pending.extend((!in_note).then_some(line));
            if !in_note && pattern!(r"^[0-9:.,\s]*:.*-->|-->\s*[0-9]+:").is_match(line) {
                warning.get_or_insert_with(|| {
                    format!(
                        "the times on line {} cannot be read; write them as `00:01:02.000 --> 00:01:05.000`",
                        at + 1
                    )
                });
            }
            continue;
        };
        // A cue's name stands right above its times. Its number may be apart from them, or have no empty line above it.
        if let Some(last) = pending.iter().rposition(|line| !line.is_empty()) {
            let (own, is_apart) = (pending[last].parse().ok(), last > 0 && pending[last - 1].is_empty());
            let has_text = pending[..last].iter().any(|line| !line.is_empty());
            let is_next = own == Some(number.saturating_add(1)) && (number > 0 || open.is_none());
            let is_adjacent = last + 1 == pending.len();
            if is_next || is_adjacent && (is_apart && (is_vtt || own.is_some()) || own.is_some() && open.is_none()) {
                number = own.unwrap_or(number);
                pending.truncate(if has_text { last } else { 0 });
            }
        }
        close(open.replace((seconds(&found[1]), seconds(&found[2]))), &pending);
        pending.clear();
        in_note = false;
    }
    if open.is_some() {
        close(open, &pending);
    }
    (cues, warning)
}

/// Only the tags that players know are markup, so `a < b` and `<laughs>` stay.
fn lines(source: &str) -> Vec<Line> {
    let markup = pattern!(
        r"(?xi) <v(?:\.[^\s>]*)? \s+ (?<voice>[^>]*)> | (?<unvoiced></v>) | (?<end>\n|<br\ ?/?>|\\N\b) | (?<struck></?s>)
        | <rt>[^<]*(?:</rt>)? | </?(?:[biucv]|font|lang|ruby|span)(?:[.\s][^<>]*)?> | <[0-9:.]{5,}> | \{\\[^{}]*\}"
    );
    let (mut lines, mut voice, mut text, mut done) = (Vec::new(), None::<String>, String::new(), 0);
    let source = format!("{source}\n");
    for found in markup.captures_iter(&source) {
        text.push_str(&source[done..found.get_match().start()]);
        done = found.get_match().end();
        text.extend(found.name("struck").map(|_| "~~"));
        if ["voice", "unvoiced", "end"].iter().any(|name| found.name(name).is_some()) {
            let text = unescaped(&std::mem::take(&mut text));
            lines.extend((!text.is_empty()).then(|| Line { voice: voice.clone(), text }));
            if found.name("end").is_none() {
                voice = found.name("voice").map(|name| unescaped(name.as_str())).filter(|name| !name.is_empty());
            }
        }
    }
    lines
}

fn unescaped(text: &str) -> String {
    let text = pattern!(r"&#?[A-Za-z0-9]{1,32};").replace_all(text, |entity: &regex::Captures| {
        scraper::Html::parse_fragment(&entity[0]).root_element().text().collect::<String>()
    });
    one_line(&text.replace(['\u{200e}', '\u{200f}'], "")).nfc().collect()
}
