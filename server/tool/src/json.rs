//! JSON as clients write it.
//!
//! JavaScript and Python write half of an emoji, left by cutting a string, as an escape such as `\ud83d`. That is valid
//! JSON, but no Rust string can hold it, so it is read as U+FFFD.

use std::borrow::Cow;

use serde_json::Value;

const ESCAPE_BYTES: usize = r"\u0000".len();

pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(&well_formed(bytes))
}

/// The text without a byte-order mark, and with each lone surrogate replaced.
pub fn well_formed(bytes: &[u8]) -> Cow<'_, [u8]> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (mut mended, mut at) = (Cow::Borrowed(bytes), 0);
    while at < bytes.len() {
        at += match code_unit(bytes, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(bytes, at + ESCAPE_BYTES), Some(0xDC00..=0xDFFF)) => {
                2 * ESCAPE_BYTES
            }
            Some(0xD800..=0xDFFF) => {
                mended.to_mut()[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
                ESCAPE_BYTES
            }
            _ if bytes[at] == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

/// The value of the `\u` escape at this place, if there is one.
fn code_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let digits = bytes.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_code_units_is_read_as_utf_16_would_be() {
        let units = [0xD83D_u16, 0xDE00, 0x005C, 0x0061];
        for number in 0..units.len().pow(4) {
            let run = [1, 4, 16, 64].map(|place| units[number / place % 4]);
            let escapes = run.map(|unit| format!(r"\u{unit:04X}")).concat();
            assert_eq!(parse(format!("\"{escapes}\"").as_bytes()).unwrap(), String::from_utf16_lossy(&run));
        }
    }

    #[test]
    fn an_escaped_backslash_starts_no_escape() {
        assert_eq!(parse(br#""\\ud83d \\\ud83d""#).unwrap(), "\\ud83d \\\u{fffd}");
        for broken in [r#""\"#, r#""\ud8"#, r#""\ud83d"#, r#""\udé""#] {
            assert!(parse(broken.as_bytes()).is_err(), "{broken}");
        }
    }
}
