//! Joins a transcript's cues into whole sentences, with a line for each speaker's turn and a time for each passage.

use std::collections::HashMap;

use pincite_core::document::{Body, Fields, Locator};

use super::cues::{self, Cue, Line};
use crate::body::outline::Outline;
use crate::contents::{Contents, ReadError};
use crate::pattern;

/// A passage of this size ends with its sentence. That is some 30 s of speech, and so the precision of a hit's time.
const PASSAGE_BYTES: usize = 450;

/// Automatic captions have no full stops. A passage of this size ends with its cue, and still fits one chunk.
const MAX_PASSAGE_BYTES: usize = 900;

/// After such a silence, the time of what came before would mislead.
const PAUSE_SECONDS: u64 = 20;

pub(crate) fn read(source: &str) -> Result<Contents, ReadError> {
    let (mut cues, warning) = cues::read(source);
    if cues.is_empty() && !source.trim_start().starts_with("WEBVTT") && !source.contains("-->") {
        return Err(ReadError::Skipped(
            "despite its name it has no timed captions; if it is text, name it .txt".into(),
        ));
    }
    if let Some(warning) = warning.clone().filter(|_| cues.is_empty()) {
        return Err(ReadError::Failed(warning));
    }
    drop_repeats(&mut cues, pattern!(r"<[0-9:.]{5,}>").is_match(source));
    let names_each = take_names(&mut cues);
    let (mut script, mut last_end) = (Script::default(), 0_u64);
    for cue in cues {
        script.has_paused |= cue.start > last_end.saturating_add(PAUSE_SECONDS);
        last_end = cue.end;
        for (at, Line { voice, text }) in cue.lines.into_iter().enumerate() {
            // A dash or `>>` says that another speaks. A dash before a digit may be a minus.
            let mark = pattern!(r"^(?:>>+\s*|[-–—]\s+|-(\p{L}))").captures(&text);
            let words = mark.as_ref().map_or(0, |mark| mark.get(1).map_or(mark.get_match().end(), |it| it.start()));
            let is_other = if voice.is_some() {
                voice != script.speaker
            } else {
                mark.is_some() || names_each && at == 0 && script.speaker.is_some()
            };
            if is_other {
                (script.speaker, script.is_new_turn) = (voice, true);
            }
            sentences(&text[words..]).for_each(|sentence| script.add(sentence, cue.start));
        }
    }
    let Script { mut text, outline, .. } = script;
    text.push('\n');
    let (_, sections) = outline.finish(&text);
    let body = Body { text, sections, page_starts: Vec::new() };
    Ok(Contents::whole_file(Fields::default(), body, warning.into_iter().collect()))
}

/// In captions that roll, as YouTube's do, each cue shows the last lines of the one before it again.
fn drop_repeats(cues: &mut [Cue], has_timed_words: bool) {
    let repeated = |pair: &[Cue]| {
        let (before, now) = (&pair[0].lines, &pair[1].lines);
        let is_next = pair[1].start <= pair[0].end && (has_timed_words || before.len().max(now.len()) > 1);
        (1..=now.len().min(3)).rfind(|count| is_next && before.ends_with(&now[..*count])).unwrap_or(0)
    };
    let counts: Vec<usize> = cues.windows(2).map(repeated).collect();
    if 3 * counts.iter().filter(|count| **count > 0).count() > counts.len() {
        cues.iter_mut().skip(1).zip(counts).for_each(|(cue, count)| drop(cue.lines.drain(..count)));
    }
}

/// Makes voices of the names in front of lines, as in `Ann: Hello`. Says whether most cues have a speaker, in which case
/// nobody knows who speaks in the others. Otherwise a speaker goes on until the next is named.
fn take_names(cues: &mut [Cue]) -> bool {
    let prefix = pattern!(r"^(?:>>+\s*|- ?)?(?:\[([^\[\]]{1,60})\]|(\p{L}[^:?!]{0,59})):\s+");
    let name = |line: &Line| {
        let found = prefix.captures(&line.text).filter(|_| line.voice.is_none())?;
        Some((found.get(1).or(found.get(2))?.as_str().to_owned(), found.get_match().end()))
    };
    let is_named = |cue: &&Cue| cue.lines.first().is_some_and(|line| line.voice.is_some() || name(line).is_some());
    let names_each = 2 * cues.iter().filter(is_named).count() > cues.len();
    let mut counts = HashMap::<String, usize>::new();
    for (name, _) in cues.iter().flat_map(|cue| &cue.lines).filter_map(name) {
        *counts.entry(name).or_default() += 1;
    }
    for (at, line) in cues.iter_mut().flat_map(|cue| cue.lines.iter_mut().enumerate()) {
        // "Remember this: …" names nobody.
        let is_speaker = |(name, _): &(String, usize)| {
            let is_proper = name.split(' ').all(|word| !word.starts_with(char::is_lowercase));
            names_each && at == 0 || is_proper && (counts[name] > 1 || !name.contains(char::is_lowercase))
        };
        if let Some((name, end)) = name(line).filter(is_speaker) {
            *line = Line { voice: Some(name), text: line.text[end..].into() };
        }
    }
    names_each
}

/// `text`, cut after each sentence's end.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = pattern!(r#"[.?!]["'”’)]?\s|[。？！]"#).find_iter(text).map(|found| found.end()).chain([text.len()]);
    ends.scan(0, |start, end| Some(text[std::mem::replace(start, end)..end].trim())).filter(|it| !it.is_empty())
}

/// The text so far.
#[derive(Default)]
struct Script {
    text: String,
    outline: Outline,
    passage_start: usize,
    speaker: Option<String>,
    is_new_turn: bool,
    has_paused: bool,
}

impl Script {
    /// Adds a sentence or a piece of one, from a cue that starts at this second.
    fn add(&mut self, words: &str, second: u64) {
        let size = self.text.len() - self.passage_start;
        let end = &self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(12))..];
        let has_ended = pattern!(r#"[.?!。？！]["'”’)」]?$"#).is_match(end)
            && !pattern!(r"(?:\.\.|\b(?:Mr|Mrs|Ms|Dr|St|Prof|vs|\p{L}))\.$").is_match(end)
            && !words.starts_with(char::is_lowercase);
        let is_unspaced = || {
            let script = pattern!(r"^[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}、。，？！]{2}$");
            script.is_match(&end.chars().next_back().into_iter().chain(words.chars().next()).collect::<String>())
        };
        let gap = if self.is_new_turn {
            "\n"
        } else if is_unspaced() {
            ""
        } else {
            " "
        };
        let is_full = size > if has_ended || self.is_new_turn { PASSAGE_BYTES } else { MAX_PASSAGE_BYTES };
        let starts_passage = self.text.is_empty() || self.has_paused || is_full;
        if starts_passage {
            let time = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
            self.outline.locate(&self.text, Locator { time: Some(time.clone()), ..Locator::default() });
            // The time is in no passage, so a search for a number does not find it.
            let start = self.text.len();
            self.text.extend([if start == 0 { "[" } else { "\n\n[" }, &time, "]\n"]);
            self.outline.skip(&self.text, start..self.text.len());
            self.passage_start = self.text.len();
        } else {
            self.text.push_str(gap);
        }
        if let Some(speaker) = self.speaker.as_ref().filter(|_| starts_passage || self.is_new_turn) {
            self.text.extend([speaker, ": "]);
        }
        self.text.push_str(words);
        (self.is_new_turn, self.has_paused) = (false, false);
    }
}
