//! Settles what a table's texts mean, column by column: one `14/03/2026` tells the order of all the dates around it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, TimeDelta, Timelike};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::number::{Amount, Duration, Mark};
use super::written::Written;
use super::{DateOrder, Period, Value, is_date_key};
use crate::pattern;

const SECONDS: &str = "seconds";

/// A column's type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    #[default]
    Text,
    Number,
    Date,
}

/// A column of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Column {
    /// As its header has it.
    pub name: String,
    /// Dates are ISO text.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// What its numbers count, if its cells say. Durations are in `seconds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

/// A cell's text, and its number if the file stores one, as a workbook and JSON do.
#[derive(Clone, Copy)]
pub struct Typed<'a>(pub &'a str, pub Option<f64>);

/// What is known of a table besides its cells.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// The order of dates whose column does not show it.
    pub order: Option<DateOrder>,
    /// Whether semicolons part its cells, as they do where the comma is the decimal mark.
    pub has_semicolons: bool,
}

/// A column with its type.
pub struct Settled {
    /// Its name, type and unit.
    pub column: Column,
    /// Each cell's value, if it can be read as the column's type.
    pub values: Vec<Option<Value>>,
    /// What was left open or guessed, with the cure.
    pub doubt: Option<String>,
}

/// Whether a cell holds only what people put for nothing, such as `--`.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '-' | '–' | '—' | ':') || c.is_whitespace())
}

/// Whether a cell says that its value is unknown, and so tells nothing of its column's type.
fn is_missing(text: &str) -> bool {
    is_blank(text)
        || pattern!(r"(?i)^(?:[?.x]+|n/?a|n\.a\.|k\.a\.|nan|none|null|nil|tb[acd]|unknown|#.+[!?a0])$").is_match(text)
}

/// The type and the values of each column, which is given by its name and its cells.
pub fn settle(table: &[(&str, Vec<Typed>)], hints: Hints) -> Vec<Settled> {
    let texts: Vec<Vec<Cow<str>>> =
        table.iter().map(|(_, cells)| cells.iter().map(|Typed(text, _)| plain(text)).collect()).collect();
    let columns: Vec<Cells> =
        table.iter().zip(&texts).map(|((name, cells), texts)| Cells::new(name, cells, texts)).collect();
    let order = only(columns.iter().filter(|it| it.has_dates()).flat_map(Cells::orders));
    let mark = only(columns.iter().filter(|it| it.has_amounts()).flat_map(Cells::marks));
    let settle = |cells: &Cells| {
        let typed =
            cells.as_dates(hints.order, order).or_else(|| cells.as_serial_dates()).or_else(|| cells.as_durations());
        typed.or_else(|| cells.as_numbers(mark, hints.has_semicolons)).unwrap_or_else(|| cells.as_text())
    };
    columns.iter().map(settle).collect()
}

/// A cell's text without what is struck out, and with ASCII in place of the wide digits of East Asian keyboards.
fn plain(text: &str) -> Cow<'_, str> {
    if text.contains("~~") {
        pattern!(r"\s*~~.*?~~\s*").replace_all(text, "")
    } else if text.contains(|c| ('０'..='９').contains(&c)) {
        text.nfkc().collect()
    } else {
        text.into()
    }
}

/// The item, if all are the same one.
fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

/// A column's cells, each with what it could be.
struct Cells<'a> {
    name: &'a str,
    texts: &'a [Cow<'a, str>],
    exact: Vec<Option<f64>>,
    amounts: Vec<Option<Amount<'a>>>,
    dates: Vec<Option<Written>>,
    /// How many are not missing.
    filled: usize,
}

impl<'a> Cells<'a> {
    fn new(name: &'a str, cells: &[Typed], texts: &'a [Cow<'a, str>]) -> Self {
        let exact: Vec<_> = cells.iter().zip(texts).map(|(cell, text)| cell.1.filter(|_| !text.is_empty())).collect();
        let amount = |(text, exact): (&'a Cow<str>, &Option<f64>)| match (Amount::parse(text), *exact) {
            (written, Some(_)) => {
                Some(Amount { with_point: *exact, with_comma: *exact, unit: written.map_or("", |it| it.unit) })
            }
            (written, None) => written,
        };
        let amounts: Vec<_> = texts.iter().zip(&exact).map(amount).collect();
        let date = |(text, amount): (&Cow<str>, &Option<Amount>)| {
            amount.is_none().then(|| Written::parse(text))?.filter(Written::is_possible)
        };
        let dates = texts.iter().zip(&amounts).map(date).collect();
        Self { name, texts, exact, amounts, dates, filled: texts.iter().filter(|text| !is_missing(text)).count() }
    }

    fn is_most(&self, count: usize) -> bool {
        2 * count > self.filled
    }

    fn settled(&self, kind: Kind, unit: Option<&str>, values: Vec<Option<Value>>, doubt: Option<String>) -> Settled {
        Settled { column: Column { name: self.name.into(), kind, unit: unit.map(Into::into) }, values, doubt }
    }

    fn has_amounts(&self) -> bool {
        self.is_most(self.amounts.iter().flatten().count())
    }

    fn has_dates(&self) -> bool {
        let dates = || self.dates.iter().flatten();
        if is_date_key(self.name) {
            return 4 * dates().count() > self.filled;
        }
        // Under another name, `12/10/10` may be three sets' repetitions, and `1.2.20` a version.
        let is_plausible = |(date, text): (&Option<Written>, &Cow<str>)| {
            date.is_some_and(|date| {
                date.numbers()
                    .is_none_or(|it| it.parts[2] > 20 && (!it.has_dots || text.len() >= 8) || text.contains(':'))
            })
        };
        self.is_most(self.dates.iter().zip(self.texts).filter(|cell| is_plausible(*cell)).count())
    }

    /// The order of each date that can have only one.
    fn orders(&self) -> impl Iterator<Item = DateOrder> {
        self.dates.iter().flatten().filter_map(|date| {
            only([DateOrder::Dmy, DateOrder::Mdy].into_iter().filter(|order| date.in_order(*order).is_some()))
        })
    }

    fn marks(&self) -> impl Iterator<Item = Mark> {
        self.amounts.iter().flatten().filter_map(Amount::mark)
    }

    /// Whether dates such as `26-03-14` look as if the year came first: the first number hardly varies, and the last does.
    fn may_start_with_year(&self) -> bool {
        let short = || self.dates.iter().flatten().filter(|date| date.has_short_year());
        let distinct =
            |at: usize| short().filter_map(Written::numbers).map(|it| it.parts[at]).collect::<HashSet<_>>().len();
        short().all(|date| date.in_order(DateOrder::Ymd).is_some()) && distinct(2) > distinct(0)
    }

    fn as_dates(&self, given: Option<DateOrder>, of_table: Option<DateOrder>) -> Option<Settled> {
        self.has_dates().then_some(())?;
        let name = self.name;
        let is_open = self.may_start_with_year() && given.is_none();
        let has_short = self.dates.iter().flatten().any(Written::has_short_year);
        let order = given
            .filter(|order| *order == DateOrder::Ymd && has_short)
            .or_else(|| only(self.orders()))
            .or(given)
            .or(of_table);
        let read = |date: &Option<Written>| date.filter(|date| !(is_open && date.has_short_year()))?.read(order);
        let values: Vec<_> = self.dates.iter().map(|date| read(date).map(Value::Date)).collect();
        let open = (0..values.len()).find(|&at| values[at].is_none() && self.dates[at].is_some());
        let is_mixed = self.orders().next().is_some() && only(self.orders()).is_none();
        let doubt = match open.map(|at| &self.texts[at]) {
            _ if is_mixed => Some(format!(
                "the column `{name}` has dates with the day first and dates with the month first; write them all as \
                 2026-03-14"
            )),
            Some(text) if is_open => Some(format!(
                "the column `{name}` does not show which number of `{text}` is the year, so such dates were not read; \
                 ingest with `--date-order ymd`, `dmy` or `mdy`"
            )),
            Some(text) => Some(format!(
                "the column `{name}` does not show whether `{text}` has the day or the month first, so such dates were \
                 not read; ingest with `--date-order dmy` or `--date-order mdy`"
            )),
            None => self.was_half_converted().then(|| {
                format!(
                    "only the dates up to the 12th in the column `{name}` were converted by a spreadsheet program, \
                     which may have swapped their day and month; check them"
                )
            }),
        };
        Some(self.settled(Kind::Date, None, values, doubt))
    }

    /// A spreadsheet program that expects the other order converts `03/04/2026` wrongly, and leaves `13/04/2026` as text.
    fn was_half_converted(&self) -> bool {
        let (left, converted): (Vec<&Written>, Vec<_>) =
            self.dates.iter().flatten().partition(|it| it.numbers().is_some());
        left.len().min(converted.len()) > 1
            && self.orders().count() == left.len()
            && converted.iter().all(|date| date.read(None).is_some_and(|date| date.start.day() <= 12))
    }

    /// `20260314`, Unix times and a spreadsheet's day numbers, under a name that says that they are dates.
    fn as_serial_dates(&self) -> Option<Settled> {
        let is_named = is_date_key(self.name);
        if !is_named && !pattern!(r"(?i)time$|^ts$").is_match(self.name) {
            return None;
        }
        let unix = |seconds: f64| {
            let start = DateTime::from_timestamp(seconds as i64, 0)?.naive_utc();
            Some(Period { start, end: start + TimeDelta::seconds(1), zone: FixedOffset::east_opt(0) })
        };
        let date = |amount: &Option<Amount>| match amount.filter(|it| it.unit.is_empty())?.read(Mark::Point)? {
            seconds @ 9e8..4e9 => unix(seconds),
            milliseconds @ 9e11..4e12 => unix(milliseconds / 1000.0),
            digits @ 19e6..21e6 if is_named => {
                Period::of(digits as u32 / 10_000, Some(digits as u32 / 100 % 100), Some(digits as u32 % 100))
            }
            days @ 3e4..6e4 if is_named => {
                let epoch = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_hms_opt(0, 0, 0)?;
                let at = epoch + TimeDelta::minutes((days * 1440.0).round() as i64);
                let day = Period::of(at.year() as u32, Some(at.month()), Some(at.day()))?;
                if days.fract() > 0.0 { day.at(at.hour(), at.minute(), None, None) } else { Some(day) }
            }
            _ => None,
        };
        let values: Vec<_> = self.amounts.iter().map(|amount| date(amount).map(Value::Date)).collect();
        let count = values.iter().flatten().count();
        (self.is_most(count) && count == self.amounts.iter().flatten().count())
            .then(|| self.settled(Kind::Date, None, values, None))
    }

    fn as_durations(&self) -> Option<Settled> {
        let duration = |(text, exact): (&Cow<str>, &Option<f64>)| match exact {
            Some(seconds) => text.contains(':').then_some(Duration { seconds: *seconds, is_sure: true }),
            None => text.starts_with(|c: char| c.is_ascii_digit() || c == 'P').then(|| Duration::parse(text))?,
        };
        let all: Vec<_> = self.texts.iter().zip(&self.exact).map(duration).collect();
        let has_units = || {
            let units = self.amounts.iter().zip(&all).filter_map(|(amount, it)| it.and(*amount)).map(|it| it.unit);
            units.filter_map(|unit| unit.chars().next()).map(|c| c.to_ascii_lowercase()).collect::<HashSet<_>>().len()
                > 1
        };
        let is_pace = || {
            pattern!(r"(?i)pace|tempo|split|mm?:ss").is_match(self.name) && self.texts.iter().any(|it| it.contains(':'))
        };
        let is_sure = all.iter().flatten().any(|duration| duration.is_sure) || has_units() || is_pace();
        (is_sure && self.is_most(all.iter().flatten().count())).then(|| {
            let values = all.iter().map(|it| it.map(|duration| Value::Number(duration.seconds))).collect();
            self.settled(Kind::Number, Some(SECONDS), values, None)
        })
    }

    fn as_numbers(&self, of_table: Option<Mark>, has_semicolons: bool) -> Option<Settled> {
        // A code such as `00071` would lose its zeros, and a long id its last digits.
        let is_code = |text: &Cow<str>| {
            (text.len() > 15 || text.len() > 2 && text.starts_with('0'))
                && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        if !self.has_amounts() || self.texts.iter().any(is_code) {
            return None;
        }
        let mut units = BTreeMap::<String, usize>::new();
        for amount in self.amounts.iter().flatten() {
            *units.entry(unit_name(amount.unit)).or_default() += 1;
        }
        let (usual, _) = units.into_iter().max_by_key(|(_, count)| *count)?;
        let named: Vec<String> = self.name.split([' ', '_', '(', ')', '[', ']']).map(unit_name).collect();
        // `800 m` among kilometres is not 800 of them.
        let fits = |amount: &Amount| {
            let unit = unit_name(amount.unit);
            unit.is_empty() || unit == usual || usual.is_empty() && (named.contains(&unit) || "$€£¥₹".contains(&unit))
        };
        let (mark, doubt) = self.mark(of_table, has_semicolons);
        let values = self.amounts.iter().map(|amount| amount.filter(fits)?.read(mark).map(Value::Number)).collect();
        Some(self.settled(Kind::Number, Some(&*usual).filter(|unit| !unit.is_empty()), values, doubt))
    }

    /// The decimal mark of cells such as `1,200`, and a warning if it is a guess.
    fn mark(&self, of_table: Option<Mark>, has_semicolons: bool) -> (Mark, Option<String>) {
        let open = self
            .amounts
            .iter()
            .zip(self.texts)
            .find_map(|(amount, text)| Some((amount.filter(Amount::is_open)?, text)));
        let Some((amount, text)) = open else { return (Mark::Point, None) };
        if let Some(own) = only(self.marks()) {
            return (own, None);
        }
        let as_thousands = if text.contains(',') { Mark::Point } else { Mark::Comma };
        // Among whole numbers in the hundreds, with none above that lacks the mark, it parts the thousands.
        let whole = || self.amounts.iter().flatten().filter(|it| !it.is_open()).filter_map(|it| it.with_point);
        let is_count = self.marks().next().is_none()
            && whole().all(|number| number.abs() < 1000.0)
            && 2 * whole().filter(|number| number.abs() >= 100.0).count() > whole().count();
        let usual = if has_semicolons { Mark::Comma } else { Mark::Point };
        let mark = if is_count { as_thousands } else { of_table.unwrap_or(usual) };
        let is_plain = !has_semicolons && mark == Mark::Point && mark != as_thousands;
        let is_sure =
            self.marks().next().is_none() && of_table.map_or(is_plain || is_count && mark == usual, |it| it == mark);
        let doubt = (!is_sure).then(|| {
            format!(
                "`{text}` in the column `{}` was read as {}; if that is wrong, save its numbers without thousands \
                 separators and with a decimal point",
                self.name,
                amount.read(mark).unwrap_or_default()
            )
        });
        (mark, doubt)
    }

    fn as_text(&self) -> Settled {
        let lacks_year = |text: &&Cow<str>| {
            text.len() < 20
                && ["/2024", " 2024", "2024"].iter().any(|year| {
                    text.contains(|c: char| c.is_ascii_digit())
                        && Written::parse(&format!("{text}{year}"))
                            .is_some_and(|it| it.is_possible() && it.read(None).is_none_or(|it| it.is_within_a_day()))
                })
        };
        let is_named = is_date_key(self.name);
        let example = self.texts.iter().find(|text| is_named && text.contains(|c: char| c.is_ascii_digit()));
        let doubt = example
            .filter(|text| lacks_year(text) || !pattern!(r"(?i)^(?:day|tag|data|when)$").is_match(self.name))
            .map(|text| {
                let cause = if lacks_year(&text) { "has no year" } else { "is in no known form" };
                format!(
                    "the column `{}` was not read as dates, since `{text:.40}` {cause}; write dates as 2026-03-14",
                    self.name
                )
            });
        self.settled(Kind::Text, None, vec![None; self.texts.len()], doubt)
    }
}

/// One name for the spellings of a unit.
fn unit_name(unit: &str) -> String {
    let unit = unit.to_lowercase();
    match unit.as_str() {
        "lbs" => "lb",
        "kgs" => "kg",
        "mile" | "miles" => "mi",
        "mins" | "minutes" => "min",
        "sec" | "secs" => "s",
        "hr" | "hrs" | "hours" | "std" => "h",
        "usd" => "$",
        "eur" => "€",
        "gbp" => "£",
        _ => return unit,
    }
    .into()
}
