//! Moments, written so that their texts sort as they do.

use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};
use pincite_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// Microseconds since 1970. As text it is RFC 3339 in UTC, always with six decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Self(Utc::now().timestamp_micros())
    }

    /// An RFC 3339 time, or a date or time with no zone, which is taken as UTC.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        let plain = text.trim().replacen(' ', "T", 1);
        let zoneless = |format| NaiveDateTime::parse_from_str(plain.trim_end_matches('Z'), format).ok();
        let time = DateTime::parse_from_rfc3339(&plain).ok().map(|time| time.naive_utc());
        let time = time.or_else(|| zoneless("%Y-%m-%dT%H:%M:%S%.f")).or_else(|| zoneless("%Y-%m-%dT%H:%M"));
        let time = time.or_else(|| Some(plain.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN)));
        // chrono would read the `01` of 01-02-03 as a year.
        let has_year = plain.bytes().take_while(u8::is_ascii_digit).count() == 4;
        time.filter(|_| has_year).map(|time| Self(time.and_utc().timestamp_micros())).ok_or_else(|| {
            let shown: String = text.chars().take(60).collect();
            Error::invalid(format!(
                "`{field}` must be a time such as 2026-03-01 or 2026-03-01T14:30:00Z, not {shown:?}"
            ))
        })
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }

    /// To the minute, for people.
    pub fn readable(self) -> String {
        self.utc().format("%Y-%m-%d %H:%M UTC").to_string()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

impl TryFrom<String> for Time {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse("time", &text)
    }
}
