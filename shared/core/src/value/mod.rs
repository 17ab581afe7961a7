//! Numbers and dates as people write them. The text always stays as it was typed; these are what it means.

mod column;
mod dated;
mod number;
mod period;
mod prose;
#[cfg(test)]
mod tests;
mod written;

use serde::{Deserialize, Serialize};

pub use column::{Column, Hints, Kind, Settled, Typed, is_blank, settle};
pub use dated::{date_column, date_of, is_date_key};
pub use period::Period;
pub use prose::dates_in;
pub use written::DateOrder;

/// A number, which is finite, or a date. It is stored as a bare number or as ISO text.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A duration is its seconds, and `82.5%` is 82.5.
    Number(f64),
    /// A year, a month, a day or a time.
    Date(Period),
}

impl Eq for Value {}

impl Value {
    /// What a text is without its column. `2026` is both, and `1,200` and `01/02/2026` are neither.
    pub fn all_of(text: &str) -> Vec<Self> {
        number::alone(text).map(Self::Number).into_iter().chain(Period::parse(text).map(Self::Date)).collect()
    }

    /// The number, if it is one.
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The date, if it is one.
    pub fn date(self) -> Option<Period> {
        if let Self::Date(date) = self { Some(date) } else { None }
    }
}
