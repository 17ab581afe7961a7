//! The spellings of a date.

use chrono::FixedOffset;
use serde::{Deserialize, Serialize};

use super::Period;
use crate::pattern;

/// Each month in English, German, French, Spanish, Italian, Portuguese, Dutch and the Scandinavian languages.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro desember",
];

/// What the numbers of a date such as `03/04/26` are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
    /// Year, month, day
    Ymd,
}

/// A date as it was written, which may leave the order of its numbers open.
#[derive(Clone, Copy)]
pub(super) struct Written {
    day: Day,
    time: Option<Time>,
}

#[derive(Clone, Copy)]
enum Day {
    Known(Period),
    Open(Numbers),
}

/// Three numbers, of which the first is no year of four digits.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub parts: [u32; 3],
    /// Wherever dates are written with dots, the day is first.
    pub has_dots: bool,
}

#[derive(Clone, Copy)]
struct Time {
    hour: u32,
    minute: u32,
    second: Option<u32>,
    zone: Option<FixedOffset>,
}

impl Period {
    /// Reads any spelling that means the same everywhere. `13/02/2026` does, and `01/02/2026` does not.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_in(text, None)
    }

    /// As [`Period::parse`], with an `order` for what that leaves open.
    pub fn parse_in(text: &str, order: Option<DateOrder>) -> Option<Self> {
        let written = Written::parse(text)?;
        // Alone, `1.2.10` is more likely a version, and `12/10/10` the repetitions of three sets.
        let is_date = !written.has_short_year() || written.time.is_some();
        is_date.then(|| written.read(order))?
    }
}

impl Written {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches("[[").trim_end_matches("]]");
        if !(4..=80).contains(&text.len()) || text.bytes().filter(u8::is_ascii_digit).count() < 3 {
            return None;
        }
        let text = text.to_lowercase();
        let Some(colon) = text.find(':') else { return Some(Self { day: day(&text)?, time: None }) };
        let (date, _) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let time = time(&text[date.len()..])?;
        let date = pattern!(r"(?:\d(t)|([\s,_@-]+(?:(?:at|um|à|kl\.?|om)\s+)?))$")
            .captures(date)
            .and_then(|found| Some(&date[..found.get(1).or(found.get(2))?.start()]))?;
        Some(Self { day: day(date)?, time: Some(time) })
    }

    pub fn numbers(&self) -> Option<Numbers> {
        if let Day::Open(numbers) = self.day { Some(numbers) } else { None }
    }

    pub fn has_short_year(&self) -> bool {
        self.numbers().is_some_and(|numbers| numbers.parts[2] < 100)
    }

    /// The date, if its numbers make one in this order.
    pub fn in_order(&self, order: DateOrder) -> Option<Period> {
        let day = match self.day {
            Day::Known(day) => day,
            Day::Open(Numbers { parts: [a, b, c], .. }) => match order {
                DateOrder::Dmy => Period::of(full_year(c), Some(b), Some(a))?,
                DateOrder::Mdy => Period::of(full_year(c), Some(a), Some(b))?,
                DateOrder::Ymd => Period::of(full_year(a), Some(b), Some(c))?,
            },
        };
        self.time.map_or(Some(day), |time| day.at(time.hour, time.minute, time.second, time.zone))
    }

    /// The date in `order`, or else the only one that it can be.
    pub fn read(&self, order: Option<DateOrder>) -> Option<Period> {
        let alone = || match [DateOrder::Dmy, DateOrder::Mdy].map(|order| self.in_order(order)) {
            [Some(one), Some(other)] if one != other => self.numbers()?.has_dots.then_some(one),
            [one, other] => one.or(other),
        };
        order.and_then(|order| self.in_order(order)).or_else(alone)
    }

    /// Whether it is a date in some order.
    pub fn is_possible(&self) -> bool {
        self.in_order(DateOrder::Dmy).or_else(|| self.in_order(DateOrder::Mdy)).is_some()
    }
}

/// Two digits stand for 1969 to 2068, as in POSIX.
fn full_year(year: u32) -> u32 {
    match year {
        ..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    }
}

/// The month that a word in lower case names, whole or cut short.
pub(super) fn month(word: &str) -> Option<u32> {
    let is_named = |names: &str| word.chars().count() > 2 && names.split(' ').any(|name| name.starts_with(word));
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| is_named(names));
    months.next().filter(|_| months.next().is_none()).map(|(month, _)| month)
}

fn day(text: &str) -> Option<Day> {
    let weekday = pattern!(
        r"(?x)^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?
        |mo|di|mi|do|fr|sa|so|montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag
        |lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche)[.,\s]+(?:(?:the|den)\s)?
        |[,\s]+\(?(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\)?$"
    );
    let text = weekday.replace_all(text, "");
    let text = text.trim_end_matches(['.', '日', '일']);
    let number = |digits: &str| digits.parse::<u32>().ok();
    let known = |year: &str, month, day| Period::of(full_year(number(year)?), month, day).map(Day::Known);
    if text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Period::of(number(text)?, None, None).map(Day::Known);
    }
    if let Some(found) = pattern!(r"^([0-9]{4})[-/.年년] ?([0-9]{1,2})[-/.月월] ?([0-9]{1,2})$").captures(text) {
        return known(&found[1], number(&found[2]), number(&found[3]));
    }
    if let Some(found) = pattern!(r"^([0-9]{1,2})([-/.]) ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})$").captures(text) {
        let parts = [number(&found[1])?, number(&found[3])?, number(&found[4])?];
        return Some(Day::Open(Numbers { parts, has_dots: &found[2] == "." }));
    }
    if let Some(found) = pattern!(r"^([0-9]{4})[-/年]([0-9]{1,2})月?$").captures(text) {
        return known(&found[1], number(&found[2]), None);
    }
    if let Some(found) = pattern!(r"^([0-9]{2})/((?:19|20)[0-9]{2})$").captures(text) {
        return known(&found[2], number(&found[1]), None);
    }
    let named = [
        pattern!(
            r"^(?<d>[0-9]{1,2})(?:st|nd|rd|th|er|º)?[-./\s]*(?:of |de )?(?<m>\p{L}+)[-.,/\s']*(?:de )?(?<y>[0-9]{4}|[0-9]{2})$"
        ),
        pattern!(r"^(?<m>\p{L}+)[-./\s]*(?<d>[0-9]{1,2})(?:st|nd|rd|th)?[-,/\s']+(?<y>[0-9]{4}|[0-9]{2})$"),
        pattern!(r"^(?<y>[0-9]{4})[-/\s](?<m>\p{L}+)[-./\s]+(?<d>[0-9]{1,2})$"),
        pattern!(r"^(?<m>\p{L}+)[-.,/\s]+(?:of |de )?(?<y>[0-9]{4})$"),
    ];
    let found = named.into_iter().find_map(|spelling| spelling.captures(text))?;
    known(&found["y"], Some(month(&found["m"])?), found.name("d").and_then(|day| number(day.as_str())))
}

fn time(text: &str) -> Option<Time> {
    let found = pattern!(
        r"(?x)^([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?\s*(?:([ap])\.?\s?m\.?|uhr|h)?\s*
        (?:(z|utc|gmt)?\s?(?:([-+])([0-9]{1,2}):?([0-9]{2})?)?)\s*(?:\(.*\)|\[.*\]|[a-z]{1,3}t)?$"
    )
    .captures(text)?;
    let number = |at: usize| found.get(at).and_then(|digits| digits.as_str().parse::<u32>().ok());
    let hour = match (number(1)?, found.get(4).map(|half| half.as_str())) {
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
        (hour, _) => hour,
    };
    let zone = match found.get(6) {
        Some(sign) => {
            let seconds = (number(7)? * 3600 + number(8).unwrap_or(0) * 60) as i32;
            Some(FixedOffset::east_opt(if sign.as_str() == "-" { -seconds } else { seconds })?)
        }
        None => found.get(5).and(FixedOffset::east_opt(0)),
    };
    Some(Time { hour, minute: number(2)?, second: number(3), zone })
}
