//! Shows a value of Excel's as its cell's format does. Dates are in ISO form.

use calamine::{Data, ExcelDateTime};
use chrono::{NaiveDate, TimeDelta};
use ssfmt::{FormatOptions, NumberFormat};

use super::sheet::Shown;
use crate::body::words::{mark_raised, one_line, push_struck};
use crate::office::drawing::plain_number;
use crate::pattern;

const SECONDS_A_DAY: f64 = 86_400.0;

/// What a cell's style does to its value.
#[derive(Default)]
pub(super) struct Look {
    format: Option<NumberFormat>,
    /// Whether the format shows a time and no day.
    is_time: bool,
    /// Whether it shows seconds or elapsed time, and so no mere time of day.
    is_duration: bool,
    font: Font,
}

/// What a font does that changes the meaning of text.
#[derive(Clone, Copy, Default)]
pub(super) struct Font {
    pub is_bold: bool,
    pub is_struck: bool,
    pub is_raised: bool,
}

/// The pieces of a cell's text, each with its font if that is not the cell's.
pub(super) type Runs = Vec<(String, Option<Font>)>;

impl Look {
    pub fn new(code: Option<&str>, font: Font) -> Self {
        // The standard misprints this built-in format.
        let code =
            code.filter(|code| !matches!(*code, "General" | "@")).map(|it| if it == "mmss.0" { "mm:ss.0" } else { it });
        let letters =
            pattern!(r#""[^"]*"|\\.|\[[^\]hms][^\]]*\]"#).replace_all(code.unwrap_or_default(), "").to_lowercase();
        let is_time = letters.contains(['h', 's', '[']) && !letters.contains(['d', 'y']);
        let is_duration = is_time && letters.contains(['s', '[']) && !letters.contains("am/pm");
        Self { format: code.and_then(|code| NumberFormat::parse(code).ok()), is_time, is_duration, font }
    }

    pub fn show(&self, value: &Data) -> Shown {
        let number = |number: f64| {
            let scale = if self.format.as_ref().is_some_and(NumberFormat::is_percentage) { 100.0 } else { 1.0 };
            (self.formatted(number).unwrap_or_else(|| plain_number(number)), Some(number * scale))
        };
        let mut typed = None;
        let (plain, number) = match value {
            Data::Float(value) => number(*value),
            Data::Int(value) => number(*value as f64),
            Data::Bool(value) => (value.to_string().to_uppercase(), None),
            Data::DateTime(moment) => {
                let days = moment.as_f64();
                let time = self
                    .formatted(days.abs())
                    .filter(|_| self.is_time && (days < 1.0 || self.is_duration && days < 3650.0));
                let seconds =
                    (time.is_some() && self.is_duration).then(|| (days * SECONDS_A_DAY * 1000.0).round() / 1000.0);
                let time = time.map(|time| if days < 0.0 { format!("-{time}") } else { time });
                typed = self.formatted(days).filter(|_| !self.is_time && !self.font.is_struck).map(Into::into);
                (time.or_else(|| iso(moment)).unwrap_or_else(|| plain_number(days)), seconds)
            }
            Data::DateTimeIso(moment) => (super::ods::tidy_date(moment), None),
            other => (other.to_string(), None),
        };
        let mut text = String::new();
        push_struck(&mut text, plain.trim(), self.font.is_struck);
        Shown { text, number, typed, is_bold: self.font.is_bold, link: None }
    }

    /// Shows text that has several fonts.
    pub fn show_runs(&self, runs: &Runs) -> Shown {
        let mut text = String::new();
        for (words, font) in runs {
            let font = font.unwrap_or(self.font);
            if font.is_raised {
                mark_raised(&mut text, words);
            }
            push_struck(&mut text, words, font.is_struck);
        }
        Shown { text, is_bold: self.font.is_bold, ..Shown::default() }
    }

    fn formatted(&self, number: f64) -> Option<String> {
        let text = self.format.as_ref()?.try_format(number, &FormatOptions::default()).ok()?;
        Some(one_line(&text)).filter(|text| !text.is_empty())
    }
}

/// `None` for a number that is no date, whatever its format says.
fn iso(moment: &ExcelDateTime) -> Option<String> {
    const DAY_AFTER_9999: f64 = 2_958_466.0;
    let days = moment.as_f64();
    let seconds = (days.abs() * SECONDS_A_DAY).round() as i64;
    let clock = |seconds: i64| match seconds % 60 {
        0 => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
        rest => format!("{:02}:{:02}:{rest:02}", seconds / 3600, seconds / 60 % 60),
    };
    if moment.is_duration() || (0.0..1.0).contains(&days) {
        return Some(format!("{}{}", if days < 0.0 { "-" } else { "" }, clock(seconds)));
    }
    let (year, month, day, hour, ..) = (1.0..DAY_AFTER_9999).contains(&days).then(|| moment.to_ymd_hms_milli())?;
    let time = seconds % 86_400;
    // The last half second of a day rounds to the next.
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?
        + TimeDelta::days((time == 0 && hour == 23).into());
    Some(if time == 0 { date.to_string() } else { format!("{date} {}", clock(time)) })
}
