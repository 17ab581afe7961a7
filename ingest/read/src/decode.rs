//! Decodes a text file, however it was saved, to UTF-8 with `\n` line ends and no byte-order mark.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{ReadError, pattern};

/// How much of a file's start is enough to tell text from binary data.
const SAMPLE_BYTES: usize = 8192;

/// A file's text as the index has it, or why it is not text.
pub fn text_of(bytes: &[u8]) -> Result<String, String> {
    decode(bytes, None).map(|(text, _)| text).map_err(|(ReadError::Skipped(reason) | ReadError::Failed(reason))| reason)
}

/// The text, and a warning if its encoding had to be guessed. `declared` serves for text that is not Unicode.
pub(super) fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<(String, Option<String>), ReadError> {
    for (magic, extension) in [(&b"%PDF-"[..], "a PDF; name it .pdf"), (b"{\\rtf", "RTF; save it as plain text")] {
        if bytes.starts_with(magic) {
            return Err(ReadError::Skipped(format!("despite its name it is {extension}")));
        }
    }
    let (text, warning) = if let Some(text) = utf_32(bytes) {
        (text, None)
    } else if let Some(encoding) = Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or_else(|| utf_16(bytes)) {
        decode_as(encoding, bytes)
    } else {
        refuse_binary(&String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE_BYTES)]))?;
        without_mark(bytes, declared)
    };
    refuse_binary(&text)?;
    Ok((tidy(text), warning))
}

fn decode_as(encoding: &'static Encoding, bytes: &[u8]) -> (String, Option<String>) {
    let (text, damaged) = encoding.decode_with_bom_removal(bytes);
    let warning =
        damaged.then(|| format!("some bytes are not valid {} and were replaced by \u{fffd}", encoding.name()));
    (text.into_owned(), warning)
}

fn without_mark(bytes: &[u8], declared: Option<&'static Encoding>) -> (String, Option<String>) {
    if is_mostly_utf_8(bytes) {
        return decode_as(UTF_8, bytes);
    }
    if let Some(encoding) = declared.filter(|encoding| encoding.output_encoding() != UTF_8) {
        return decode_as(encoding, bytes);
    }
    let encoding = guess(bytes);
    let warning =
        format!("it is not UTF-8 and was read as {}; if letters look wrong, save it as UTF-8", encoding.name());
    (decode_as(encoding, bytes).0, Some(warning))
}

/// Other encodings seldom form valid sequences by chance, so a few bad bytes among many good ones are damage.
fn is_mostly_utf_8(bytes: &[u8]) -> bool {
    if str::from_utf8(bytes).is_ok() {
        return true;
    }
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= 2 * bad
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    // A few scattered accents and symbols are too little evidence against the commonest legacy encoding.
    let letters = bytes.iter().filter(|&&byte| byte >= 0xc0).count();
    let has_run = bytes.windows(3).any(|run| run.iter().all(|byte| !byte.is_ascii()));
    if letters < 8 && !has_run {
        return WINDOWS_1252;
    }
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(16);
    let sample = &bytes[first..bytes.len().min(first + (1 << 20))];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, first + sample.len() == bytes.len());
    detector.guess(None, Utf8Detection::Deny)
}

fn utf_32(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, 0, 0, ..] => u32::from_le_bytes,
        [0, 0, 0xfe, 0xff, ..] => u32::from_be_bytes,
        _ => return None,
    };
    bytes[4..].as_chunks().0.iter().map(|&four| char::from_u32(unit(four))).collect()
}

/// UTF-16 without a mark shows in the zero half of its ASCII characters.
fn utf_16(bytes: &[u8]) -> Option<&'static Encoding> {
    let pairs = bytes[..bytes.len().min(SAMPLE_BYTES)].as_chunks::<2>().0;
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let mostly_ascii =
        |zero: usize| 2 * pairs.iter().filter(|pair| pair[zero] == 0 && is_text(pair[1 - zero])).count() > pairs.len();
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|&(zero, _)| mostly_ascii(zero)).map(|(_, encoding)| encoding)
}

fn refuse_binary(text: &str) -> Result<(), ReadError> {
    let (mut characters, mut controls) = (0, 0);
    for c in text.chars().take(SAMPLE_BYTES) {
        characters += 1;
        controls += usize::from(c < ' ' && !matches!(c, '\t'..='\r' | '\x1a' | '\x1b'));
    }
    // Random bytes are about one tenth control characters. Text may hold a stray one.
    if controls * 50 > characters {
        return Err(ReadError::Skipped(
            "it holds binary data, not text; give it its true extension or exclude it".into(),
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
