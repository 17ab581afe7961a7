//! A file's text as digests of its sentences, by which a copy is recognized without keeping the text.
//!
//! Whole sentences tell a copy from another file of the same template better than runs of words do, since one word
//! of a sentence is often all that differs.

use pincite_shared::catalog::Head;
use pincite_shared::document::Body;

use crate::privacy::places::short_digest;

/// A shorter sentence, such as a heading or a closing brace, counts only in a file that has no other.
const MIN_WORDS: usize = 3;

/// Two files that share fewer letters and digits than this, such as `TODO`, do so by chance.
const MIN_BYTES: usize = 8;

/// The digests, in ascending order. Letter case, spacing and punctuation make no difference. A record counts as one
/// sentence, since other tables have its single values too.
pub(crate) fn sentences(documents: &[(Head, Body)]) -> Vec<u64> {
    let (mut long, mut short) = (Vec::new(), Vec::new());
    let mut add = |sentence: &str| {
        let sentence = sentence.to_lowercase();
        let words: Vec<&str> = sentence.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        // A script without spaces has few words, and long ones.
        let is_long = words.len() >= MIN_WORDS || words.iter().any(|word| word.len() > 20);
        if words.iter().map(|word| word.len()).sum::<usize>() >= MIN_BYTES {
            if is_long { &mut long } else { &mut short }.push(short_digest(&words));
        }
    };
    for (head, body) in documents {
        if head.source == head.file || head.fields.is_enclosed {
            let parts = body.text.split(['\n', '!', '?', '。']);
            parts.flat_map(|part| part.split(". ")).for_each(&mut add);
        } else {
            add(&body.text);
        }
    }
    let mut all = if long.is_empty() { short } else { long };
    all.sort_unstable();
    all.dedup();
    all
}
