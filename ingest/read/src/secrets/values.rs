//! Judges a value that has no form by which it could be told, by the name that it stands under.

use super::SECRET_MARK;
use crate::pattern;

/// The names of values that people choose, so that any word can be one. Patterns that use them ignore letter case.
pub(super) const PASSWORD_NAMES: &str =
    "pass[ _-]?(?:word|phrase|code)|passwd|passwort|kennwort|wachtwoord|contraseña|mot de passe|senha|pwd";

/// The names of values that programs make. They have other meanings too, so the value has to look random.
pub(super) const KEY_NAMES: &str =
    "(?:api|access|account|auth|secret|private|signing|encryption)[ _.-]?key(?:_base)?|secret|token";

pub(super) const MIN_PASSWORD_CHARS: usize = 6;
const MIN_KEY_CHARS: usize = 8;

/// Whether a column or a record's field of this name holds a secret if it has this value.
pub(super) fn is_secret_field(name: &str, value: &str) -> bool {
    // A name may go on, as in `password_hash`, `Password (old)` and, for a repeated column, `password 2`.
    let named =
        pattern!(&format!(r"(?i)(?:({PASSWORD_NAMES})|{KEY_NAMES})(?:[ _-]?hash|[ _]?[0-9]| ?\(.*\))?[\s*:]*$"));
    let (Some(name), value) = (named.is_match(name).then(|| named.captures(name)).flatten(), value.trim()) else {
        return false;
    };
    if name.get(1).is_none() {
        return !value.contains(char::is_whitespace) && is_key(value);
    }
    // An answer, a label or a working directory says something about the password, and is none.
    let is_about = pattern!(
        r"(?ix) ^ (?: \W* | [01xyn] | yes | no | true | false | none | null | n/a | required | optional | string
                    | \$\{.*\} | \{\{.*\}\} | <.*> | /\w+/.* | (?-i:Password) ) $
          | ^ \D* (?: \s password | password \s ) \D* $"
    );
    value != SECRET_MARK && !is_about.is_match(value)
}

/// Whether it looks as a program would make it: letters and digits, and no name or address.
pub(super) fn is_key(value: &str) -> bool {
    let is_reference = pattern!(r"^[A-Za-z_]+[0-9]*(?:[._/-][A-Za-z_]+[0-9]*)+$|://|^[./~]");
    value.len() >= MIN_KEY_CHARS
        && is_mixed(value)
        && !is_reference.is_match(value)
        && !is_type(value)
        && !is_placeholder(value)
}

/// Whether an assigned value is a password. Without quotation marks it may as well be code or prose, and needs a digit.
pub(super) fn is_password(value: &str, is_quoted: bool) -> bool {
    let is_other = if is_quoted {
        // The name of a field, a variable or a file.
        pattern!(r"^[^0-9]*(?i:passw|pwd)[^0-9]*[0-9]?$|^[A-Z]+(?:_[A-Z]+)+$|://|^[./~]").is_match(value)
    } else {
        let is_variable =
            pattern!(r"^[A-Za-z_]+[0-9]*(?:[._][A-Za-z_]+[0-9]*)+$|^\w*(?i:passw|pw)\D*[0-9]$|://|^[./~]");
        !value.contains(|c: char| c.is_ascii_digit()) || is_variable.is_match(value) || is_type(value)
    };
    value.chars().count() >= MIN_PASSWORD_CHARS && !is_other && !is_placeholder(value)
}

pub(super) fn is_mixed(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Such as `Uint8Array` in `token: Uint8Array`.
fn is_type(value: &str) -> bool {
    pattern!(r"^[A-Za-z]+[0-9]+(?:[A-Z][a-z]{2,})+$").is_match(value)
}

pub(super) fn is_placeholder(value: &str) -> bool {
    let pattern = pattern!(
        r"(?ix) ^[%<{\[*] | ^\$[a-z_(]+$ | ^\$(?-i:[A-Z_0-9]+)$ | \$\{ | \{\{ | \#\{ | \.\.\. | … | example | change_?me | placeholder
          | dummy | redacted | ^your | [_-]your | xxxx | ^(?:my)?(?:pass(?:word)?|secret)$"
    );
    pattern.is_match(value)
}
