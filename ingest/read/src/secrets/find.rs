//! Finds the bytes of each secret in a text. A mistake here removes a user's words, so each rule asks for evidence.

use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};

use super::values::{self, KEY_NAMES, MIN_PASSWORD_CHARS, PASSWORD_NAMES};
use crate::body::outline::lines;
use crate::pattern;

/// A password that is a plain word. It is removed, but is too weak a sign to skip its whole file for.
pub(super) const PLAIN_PASSWORD: &str = "a password";
const SETTING: &str = "a password or a key";

/// An RSA key of 16,384 bits takes 13 KB.
const MAX_KEY_BYTES: usize = 16 << 10;
const MAX_VALUE_BYTES: usize = 2 << 10;

const ISSUERS: [(Kind, &str); 9] = [
    (Kind::AwsAccessKey, "an AWS access key"),
    (Kind::GoogleApiKey, "a Google API key"),
    (Kind::GitHubToken, "a GitHub token"),
    (Kind::OpenAiKey, "an API key"),
    (Kind::StripeKey, "a Stripe key"),
    (Kind::SlackToken, "a Slack token"),
    (Kind::DiscordToken, "a Discord token"),
    (Kind::TelegramToken, "a Telegram token"),
    (Kind::Jwt, "a signed token"),
];

/// A secret, or one line of it.
pub(super) struct Secret {
    pub bytes: Range<usize>,
    pub what: &'static str,
}

impl Secret {
    pub fn line(&self, text: &str) -> usize {
        text[..self.bytes.start].matches('\n').count() + 1
    }
}

/// In order, and not overlapping. None has a line break in it.
pub(super) fn secrets(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for rule in [private_keys, tokens, in_addresses_and_headers, settings, table_columns] {
        rule(text, &mut found);
    }
    merged(found)
}

pub(super) fn merged(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.bytes.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            kept.bytes.end = kept.bytes.end.max(next.bytes.end);
        }
        overlaps
    });
    found
}

/// Keys in PEM form, also when they are quoted in code, run into one line, or cut short. Code that only names the
/// first and the last line has no key.
fn private_keys(text: &str, found: &mut Vec<Secret>) {
    let header = pattern!(r"(?:-+ ?)?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-+");
    let mut headers = header.find_iter(text).peekable();
    while let Some(header) = headers.next() {
        let limit = headers.peek().map_or(text.len(), regex::Match::start).min(header.end() + MAX_KEY_BYTES);
        let rest = &text[header.end()..text.floor_char_boundary(limit)];
        let data = pattern!(r"[A-Za-z0-9+/]{20,}=*");
        let is_key = |body: &str| {
            let in_data: usize = data.find_iter(body).map(|run| run.len()).sum();
            let is_bare = pattern!(r"^(?:\s+[A-Za-z0-9+/=]+)+\s+$").is_match(body) && body.contains('\n');
            is_bare || 2 * in_data > body.bytes().filter(u8::is_ascii_alphanumeric).count()
        };
        let footer = pattern!(r"-+ ?END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-*").find(rest);
        let whole = footer.filter(|footer| is_key(&rest[..footer.start()]));
        let cut_short = || pattern!(r"^(?:(?:\\+[nr]|[^A-Za-z0-9]){1,40}[A-Za-z0-9+/]{32,}=*)+").find(rest);
        let Some(end) = whole.or_else(cut_short).map(|last| header.end() + last.end()) else { continue };
        for (line, content) in lines(&text[header.start()..end]) {
            // The quotation marks and operators around a line of code stay.
            if let Some(part) = pattern!(r"[A-Za-z0-9+/=-]{2}(?:.*[A-Za-z0-9+/=-]{2})?").find(content) {
                let start = header.start() + line.start;
                found.push(Secret { bytes: start + part.start()..start + part.end(), what: "a private key" });
            }
        }
    }
}

/// Tokens in the form that their issuers give them. The library makes a pass for each kind, so it gets only long words.
fn tokens(text: &str, found: &mut Vec<Secret>) {
    static LIBRARY: LazyLock<Redactor> = LazyLock::new(|| Redactor::only(&ISSUERS.map(|(kind, _)| kind)));
    let others = pattern!(
        r"(?x-u) \b (?: (?:hf|npm|gsk|whsec|shpat|shpss|dop_v1|lin_api|ntn|pincite)_[A-Za-z0-9]{30,}
                      | (?:glpat|GOCSPX|xapp|tskey|AGE-SECRET-KEY)-[\w-]{20,} | pypi-Ag[\w-]{40,}
                      | (?:ya29|hvs)\.[\w-]{24,} | SG\.[\w-]{20,}\.[\w-]{30,} )"
    );
    for word in pattern!(r"(?-u)[\w.:-]{20,}").find_iter(text) {
        // In a string of code, `\n` may come just before it.
        let start =
            word.start() + usize::from(text[..word.start()].ends_with('\\') && word.as_str().starts_with(['n', 't']));
        let word = &text[start..word.end()];
        let known = LIBRARY.find(word).into_iter().filter_map(|token| {
            let (written, is_apart) = (token.text(word), !word[..token.start].ends_with(char::is_alphanumeric));
            let is_real = match token.kind {
                // The library takes AWS's ids of users and roles too, and Stripe's public keys.
                Kind::AwsAccessKey => is_apart && (written.starts_with("AKIA") || written.starts_with("ASIA")),
                Kind::StripeKey => !written.starts_with("pk_"),
                // Words joined by hyphens start with `sk-` too.
                Kind::OpenAiKey => is_apart && written.split(['-', '_']).any(|part| part.len() >= 16),
                _ => true,
            };
            let (_, what) = ISSUERS.iter().find(|(kind, _)| is_real && *kind == token.kind)?;
            Some((token.start..token.end, *what))
        });
        for (bytes, what) in known.chain(others.find_iter(word).map(|token| (token.range(), "an access token"))) {
            if !pattern!(r"EXAMPLE|[Ee]xample|xxxxx|XXXXX|[_-](?i:your)").is_match(&word[bytes.clone()]) {
                found.push(Secret { bytes: start + bytes.start..start + bytes.end, what });
            }
        }
    }
}

fn in_addresses_and_headers(text: &str, found: &mut Vec<Secret>) {
    for address in pattern!(r#"://([^\s/:@"'<>]*):([^\s/"'<>]+)@"#).captures_iter(text) {
        let is_real = |password: &regex::Match| {
            let password = password.as_str();
            password.len() >= MIN_PASSWORD_CHARS && *password != address[1] && !values::is_placeholder(password)
        };
        let password = address.get(2).filter(is_real);
        found.extend(password.map(|password| Secret { bytes: password.range(), what: "a password in an address" }));
    }
    let granted = pattern!(
        r#"(?x-u) (?: [Bb]earer\ + | Authorization["']?[:=,]\ *["']?(?:Basic|[Tt]oken)\ +
                    | hooks\.slack\.com/services/ | discord\.com/api/webhooks/ ) ([\w.~+/-]{16,}=*)"#
    );
    let values = granted.captures_iter(text).filter_map(|found| found.get(1));
    let values = values.filter(|value| values::is_key(value.as_str()));
    found.extend(values.map(|value| Secret { bytes: value.range(), what: "an access token" }));
}

/// Settings such as `db_password = "…"`, `"apiKey": "…"`, `**Password:** …` and a form's `Password | …`.
fn settings(text: &str, found: &mut Vec<Secret>) {
    let name = pattern!(&format!("(?i)({PASSWORD_NAMES})|{KEY_NAMES}"));
    let sign = pattern!(r#"^["'`*\]\\]{0,3}[ \t]*(?::[ \t]*&?(?i:str|string)[ \t]*=|:=|=>|[:=]\*{0,2}|\|[ \t])[ \t]*"#);
    for name_at in name.find_iter(text) {
        let Some(start) = sign.find(&text[name_at.end()..]).map(|sign| name_at.end() + sign.end()) else { continue };
        let Some((bytes, is_quoted)) = value_in(&text[start..text.floor_char_boundary(start + MAX_VALUE_BYTES)]) else {
            continue;
        };
        let (bytes, is_password) = (
            start + bytes.start..start + bytes.end,
            name.captures(name_at.as_str()).is_some_and(|it| it.get(1).is_some()),
        );
        let value = &text[bytes.clone()];
        if if is_password { values::is_password(value, is_quoted) } else { values::is_key(value) } {
            found.push(Secret { bytes, what: if values::is_mixed(value) { SETTING } else { PLAIN_PASSWORD } });
        }
    }
}

/// The one word at the start of `text`, and whether it is in quotation marks.
fn value_in(text: &str) -> Option<(Range<usize>, bool)> {
    if let Some(quoted) = pattern!(r#"^[bru]?\\*["'`“]([^\s"'`”\\]+)(?:\\*["'`”]|$)"#).captures(text) {
        return Some((quoted.get(1)?.range(), true));
    }
    let word = pattern!(r#"^[^\s"'`\\]+"#).find(text)?.as_str();
    // An address or a connection string goes on with its next setting.
    let word = &word[..pattern!(r"[&;,][\w.-]+=[^=]").find(word).map_or(word.len(), |next| next.start())];
    let word = word.trim_end_matches([',', ';', '.', ':', ')', '}', ']', '>', '*']);
    // A call, an index or a comparison is code.
    (!word.contains(['(', '[', '<', '{']) && !word.starts_with(['=', ':', '&', '-'])).then_some((0..word.len(), false))
}

/// The cells under a header such as `password` in a Markdown table, which is how readers give the tables of documents.
fn table_columns(text: &str, found: &mut Vec<Secret>) {
    let mut done = 0;
    for rule in pattern!(r"\n[ :-]*\|[ |:-]*-[ |:-]*\n").find_iter(text) {
        if rule.start() < done {
            continue;
        }
        let header = text[..rule.start()].rsplit('\n').next().unwrap_or_default();
        let names: Vec<&str> = cells(header).map(|(_, name)| name.trim_matches('`')).collect();
        for (line, row) in lines(&text[rule.end()..]).take_while(|(_, row)| row.contains('|')) {
            let start = rule.end() + line.start;
            for (name, (at, value)) in names.iter().zip(cells(row)) {
                if values::is_secret_field(name, value.trim_matches('`')) {
                    found.push(Secret { bytes: start + at..start + at + value.len(), what: PLAIN_PASSWORD });
                }
            }
            done = start;
        }
    }
}

/// Each cell of a row without the space around it, and where that starts.
fn cells(row: &str) -> impl Iterator<Item = (usize, &str)> {
    let first = pattern!(r"^\s*\|").find(row).map_or(0, |bar| bar.end());
    pattern!(r"((?:\\\||[^|])*)(?:\||$)").captures_iter(&row[first..]).filter_map(move |cell| {
        let cell = cell.get(1)?;
        Some((first + cell.end() - cell.as_str().trim_start().len(), cell.as_str().trim()))
    })
}
