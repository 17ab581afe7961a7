//! Decodes a text file to UTF-8 with `\n` line ends and no byte-order mark.
//!
//! `chardetng` names the encoding and `encoding_rs` decodes it, as in Firefox. Ports of `charset_normalizer` have more
//! encodings, but misread short files far more often, and some valid UTF-8 too.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::contents::ReadError;
use crate::pattern;

/// How much of a file's start is enough to tell text from binary data.
const SAMPLE_CHARS: usize = 8192;

/// A file's text, and a warning if it may not be what its author wrote.
type Decoded = (String, Option<String>);

/// A file's text as the index has it, or why it is not text.
pub fn text_of(bytes: &[u8]) -> Result<String, String> {
    decode(bytes, None).map(|(text, _)| text).map_err(|(ReadError::Skipped(reason) | ReadError::Failed(reason))| reason)
}

/// The encoding that a page has `declared` takes the place of a guess. UTF-8 is never a guess.
pub(crate) fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<Decoded, ReadError> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let detected = detector.guess(None, Utf8Detection::Allow);
    let declared = declared.filter(|_| detected != UTF_8);
    let (text, encoding, is_damaged) = declared.unwrap_or(detected).decode(bytes);
    let name = encoding.name();
    let warning = if is_damaged {
        Some(format!("some bytes are not valid {name} and were replaced by \u{fffd}"))
    } else {
        let is_guess = declared.is_none() && encoding.output_encoding() != UTF_8;
        is_guess.then(|| format!("it is not UTF-8 and was read as {name}; if letters look wrong, save it as UTF-8"))
    };
    refuse_other_formats(&text)?;
    refuse_binary(&text)?;
    Ok((tidy(text.into_owned()), warning))
}

fn refuse_other_formats(text: &str) -> Result<(), ReadError> {
    for (start, format) in [("%PDF-", "a PDF; name it .pdf"), ("{\\rtf", "RTF; name it .rtf")] {
        if text.starts_with(start) {
            return Err(ReadError::Skipped(format!("despite its name it is {format}")));
        }
    }
    Ok(())
}

/// UTF-32, and UTF-16 without a mark, end here too: the decoder lacks them, and their zero bytes are not text.
fn refuse_binary(text: &str) -> Result<(), ReadError> {
    let (mut characters, mut controls) = (0, 0);
    for c in text.chars().take(SAMPLE_CHARS) {
        characters += 1;
        controls += usize::from(c < ' ' && !matches!(c, '\t'..='\r' | '\x1a' | '\x1b'));
    }
    // Random bytes are about one tenth control characters. Text may hold a stray one.
    if controls * 50 > characters {
        return Err(ReadError::Skipped(
            "it holds binary data, or text in UTF-32 or in UTF-16 with no byte-order mark; save text as UTF-8, and \
             give other data its true extension or exclude it"
                .into(),
        ));
    }
    Ok(())
}

fn tidy(mut text: String) -> String {
    if text.contains('\r') {
        text = pattern!(r"\r+\n|\r").replace_all(&text, "\n").into_owned();
    }
    // A colour code from a terminal would run into the word after it.
    if text.contains('\x1b') {
        text = pattern!(r"\x1b\[[0-9;]*[mK]").replace_all(&text, "").into_owned();
    }
    // Joining files leaves marks in the middle, and DOS tools end a file with Ctrl-Z.
    if text.contains('\u{feff}') || text.contains('\0') {
        text.retain(|c| !matches!(c, '\u{feff}' | '\0'));
    }
    text.truncate(text.trim_end_matches('\x1a').len());
    text
}
