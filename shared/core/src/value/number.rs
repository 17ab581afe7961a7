//! The spellings of a number and of a duration.

use crate::pattern;

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

/// A number as it was written, which may leave its decimal mark open.
#[derive(Clone, Copy)]
pub(super) struct Amount<'a> {
    pub with_point: Option<f64>,
    pub with_comma: Option<f64>,
    /// A currency, `%` or a unit of measure, or else empty.
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim().trim_start_matches('\'');
        if !text.is_empty() && text.len() < 16 && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = text.parse().ok();
            return Some(Self { with_point: number, with_comma: number, unit: "" });
        }
        let found = pattern!(
            r"(?xi)^(?<open>\()?(?<sign>[-+−–])?\s?(?<money>[$€£¥₹]|usd|eur|gbp|chf)?\s?(?<late>[-−(])?
            (?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?(?:e[-+]?[0-9]{1,3})?)(?:[.,]-)?\)?\s?
            (?<unit>[%$€£¥₹]|usd|eur|gbp|chf|kr|zł|°[cf]?|k?m|[cm]m|mi|miles?|ft|yd|[km]?g|kgs|lbs?|oz|m?l|k?cal|kj|k?w|kwh
            |[brs]pm|km/h|mph|m/s|ms|s|secs?|mins?|minutes|h|hrs?|hours|std|reps|steps)?(?<close>\)|-)?$"
        )
        .captures(text)?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        if text.contains('(') != text.contains(')') {
            return None;
        }
        let is_negative =
            !["", "+"].contains(&part("sign")) || ["open", "late", "close"].iter().any(|it| !part(it).is_empty());
        let read = |mark| digits(part("digits"), mark).map(|number| if is_negative { -number } else { number });
        let unit = if part("unit").is_empty() { part("money") } else { part("unit") };
        Some(Self { with_point: read(Mark::Point), with_comma: read(Mark::Comma), unit })
            .filter(|amount| amount.with_point.or(amount.with_comma).is_some())
    }

    /// Whether it is one number with a decimal point and another with a decimal comma, as `1,200` is.
    pub fn is_open(&self) -> bool {
        self.with_point.zip(self.with_comma).is_some_and(|(point, comma)| point.total_cmp(&comma).is_ne())
    }

    /// The mark that it shows its writer to use.
    pub fn mark(&self) -> Option<Mark> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// The number with this mark, or else the only one that it can be.
    pub fn read(&self, mark: Mark) -> Option<f64> {
        if mark == Mark::Point { self.with_point.or(self.with_comma) } else { self.with_comma.or(self.with_point) }
    }
}

/// Digits in groups of three, or of two as in India, and a fraction after `mark`.
fn digits(text: &str, mark: Mark) -> Option<f64> {
    let (whole, fraction) = text.split_once(if mark == Mark::Point { '.' } else { ',' }).unwrap_or((text, ""));
    let is_separator = |c: char| matches!(c, '.' | ',' | '\'' | '’') || c.is_whitespace();
    if fraction.contains(is_separator) {
        return None;
    }
    if whole.contains(is_separator) {
        let grouped =
            pattern!(r"^[1-9][0-9]{0,2}(?:(?:,[0-9]{2})*(?:,[0-9]{3})+|(?:\.[0-9]{3})+|(?:['’\s][0-9]{3})+)$");
        grouped.is_match(whole).then_some(())?;
    }
    let whole = whole.replace(is_separator, "");
    let plain = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// What a text is as a number without its column. `1.200` has a decimal point, as in any program, and `1,200` is open.
pub(super) fn alone(text: &str) -> Option<f64> {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let Some(amount) = Amount::parse(text) else { return Duration::parse(text)?.sure() };
    let is_open = amount.is_open() && text.contains(',');
    amount.read(Mark::Point).filter(|_| !is_open && !amount.unit.contains(char::is_alphabetic))
}

/// A length of time, in seconds.
#[derive(Clone, Copy)]
pub(super) struct Duration {
    pub seconds: f64,
    /// Whether it can be nothing else. `5:47` may be hours and minutes, and `7m` a distance.
    pub is_sure: bool,
}

impl Duration {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let clock =
            pattern!(r"^(?:([0-9]+):)?([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)(?:\s?(?:min)?/(?:km|mi))?$").captures(text);
        let is_clock = clock.is_some();
        let found = clock.or_else(|| {
            pattern!(
                r"(?xi)^(?:pt)?(?:([0-9]+(?:[.,][0-9]+)?)\s?(?:h|hrs?|hours?|std\.?)\s?)?
                (?:([0-9]+(?:[.,][0-9]+)?)\s?(?:m|mins?|minutes?)\.?\s?)?(?:([0-9]+(?:[.,][0-9]+)?)\s?(?:s|secs?|seconds?))?$"
            )
            .captures(text)
        })?;
        let parts =
            [1, 2, 3].map(|at| found.get(at).and_then(|part| part.as_str().replace(',', ".").parse::<f64>().ok()));
        let seconds = parts.iter().fold(0.0, |sum, part| sum * 60.0 + part.unwrap_or(0.0));
        let count = parts.iter().flatten().count();
        let is_sure = if is_clock { count == 3 || text.contains(['.', ',', '/']) } else { count > 1 };
        (count > 0 && seconds.is_finite()).then_some(Self { seconds, is_sure })
    }

    fn sure(self) -> Option<f64> {
        self.is_sure.then_some(self.seconds)
    }
}
