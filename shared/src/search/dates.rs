//! The days and months that a question names, and how documents' dates stand to them.

use std::cmp::Ordering::Equal;

use crate::catalog::{Condition, Head};
use crate::lexical::{QueryTerms, Sparse};
use crate::value::{Period, Value, dates_in};

/// A question with more words than this is a pasted text, whose dates are not what it asks about.
const MAX_WORDS: usize = 60;

#[derive(Default)]
pub(super) struct Dates {
    periods: Vec<Period>,
    /// The terms of the words that name them.
    terms: Vec<u32>,
}

impl Dates {
    pub fn in_question(question: &str) -> Self {
        let words: Vec<&str> = question.split_whitespace().collect();
        let periods = if words.len() > MAX_WORDS { Vec::new() } else { dates_in(question) };
        if periods.is_empty() {
            return Self::default();
        }
        let is_needed = |at: &usize| dates_in(&[&words[..*at], &["?"], &words[at + 1..]].concat().join(" ")) != periods;
        let terms = (0..words.len()).filter(is_needed).flat_map(|at| QueryTerms::parse(words[at]).all).collect();
        Self { periods, terms }
    }

    pub fn is_empty(&self) -> bool {
        self.periods.is_empty()
    }

    /// The conditions of which a document of one of the dates meets one. There are none if no date is named.
    pub fn conditions(&self) -> Vec<Condition> {
        let within = |period: &Period| Condition::Compares {
            key: "date".into(),
            from: Equal,
            to: Equal,
            bound: Value::Date(*period),
        };
        self.periods.iter().map(within).collect()
    }

    /// Whether the document is of one of the dates. `None` if it has no date, or if the question names none.
    pub fn include(&self, head: &Head) -> Option<bool> {
        let date = (!self.periods.is_empty()).then(|| head.fields.date()).flatten()?;
        Some(self.periods.iter().any(|period| period.start <= date.start && date.end <= period.end))
    }

    /// Lets a chunk of such a document count as if its text spelt the date as the question does.
    pub fn mention(&self, terms: &mut Sparse) {
        *terms = terms.with(self.terms.iter().copied());
    }
}
