//! Keeps citations standing when a better reader gives other documents for the same bytes.

use std::collections::{HashMap, HashSet};

use pincite_shared::Result;
use pincite_shared::catalog::{FileRecord, FileState, Former, Head};
use pincite_shared::document::Body;

use crate::pipeline::commit::Change;
use crate::run::job::Job;

/// A word that more of a file's documents have than this does not tell which of them an old one became.
const MAX_SHARING: usize = 50;

/// The positions of the texts that have each word.
type Index<'a> = HashMap<&'a str, Vec<usize>>;

/// What to keep of the `stored` documents of a file whose bytes are the same. Of a file that `had_secrets`, no earlier
/// text is kept, since a plain password cannot be told in it. The digests still tell that a citation stands.
pub(crate) fn changes(
    job: &Job,
    file: &FileRecord,
    stored: &[Head],
    new: &[(Head, Body)],
    had_secrets: bool,
) -> Result<Vec<Change>> {
    // After an interrupted run, the stored text may be of other bytes.
    let mut all = if file.state == FileState::Pending { Vec::new() } else { formers(job, stored, new)? };
    let earlier: Vec<Former> = job.read(|catalog| catalog.in_groups([Former::of_file(&file.source)]))?;
    if !had_secrets && all.iter().chain(&earlier).all(|former| pincite_read::first_secret(&former.text).is_none()) {
        return Ok(all.into_iter().map(Change::Keep).collect());
    }
    all.extend(earlier);
    all.retain(|former| pincite_read::first_secret(&former.source).is_none());
    let kept = all.into_iter().map(|former| Change::Keep(Former { text: String::new(), ..former }));
    Ok([Change::Edited(file.source.clone())].into_iter().chain(kept).collect())
}

/// The `stored` documents whose text is not that of their namesake among the `new` ones.
fn formers(job: &Job, stored: &[Head], new: &[(Head, Body)]) -> Result<Vec<Former>> {
    let by_source: HashMap<&str, &(Head, Body)> = new.iter().map(|it| (it.0.source.as_str(), it)).collect();
    let mut formers = Vec::new();
    for old in stored {
        let namesake = by_source.get(old.source.as_str());
        if namesake.is_some_and(|(head, _)| head.digest == old.digest) {
            continue;
        }
        let Some((Head { source, file, digest, .. }, Body { text, .. })) =
            job.read(|catalog| catalog.document(&old.source))?
        else {
            continue;
        };
        if namesake.is_none_or(|(_, body)| body.text != text) {
            formers.push(Former { successor: namesake.map(|_| source.clone()), source, file, digest, text });
        }
    }
    if formers.iter().any(|former| former.successor.is_none()) {
        let texts: Vec<String> = formers.iter().map(|former| former.text.clone()).collect();
        let (before, now) = (index(texts.iter()), index(new.iter().map(|(_, body)| &body.text)));
        for former in formers.iter_mut().filter(|former| former.successor.is_none()) {
            let likest = likest(&before, &now, &former.text).unwrap_or(0);
            former.successor = new.get(likest).map(|(head, _)| head.source.clone());
        }
    }
    Ok(formers)
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn index<'a>(texts: impl Iterator<Item = &'a String>) -> Index<'a> {
    let mut by_word = Index::new();
    for (at, text) in texts.enumerate() {
        for word in words(text) {
            by_word.entry(word).or_default().push(at);
        }
    }
    by_word
}

/// The new document that shares most with an old `text`. A word counts for more the fewer had it, and have it.
fn likest(before: &Index, now: &Index, text: &str) -> Option<usize> {
    let mut shared = HashMap::<usize, usize>::new();
    for word in words(text) {
        let having = now.get(word).filter(|having| having.len() <= MAX_SHARING).map_or(&[][..], Vec::as_slice);
        for at in having {
            *shared.entry(*at).or_default() += 1_000_000 / (having.len() * before[word].len().pow(2));
        }
    }
    shared.into_iter().max_by_key(|(at, weight)| (*weight, std::cmp::Reverse(*at))).map(|(at, _)| at)
}
