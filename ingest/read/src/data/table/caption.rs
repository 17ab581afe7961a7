//! Keeps track of the caption that a table's rows stand under, so that no row gets another block's.

use super::row::{Row, blocks, series};

/// A caption up to this size is the context of each record. Anything longer is records of its own.
pub(super) const MAX_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Caption {
    text: Option<String>,
    /// How many of the rows above the header are in it alone, and are no records.
    pub rows: usize,
    /// The filled cells of its last row.
    shape: Vec<usize>,
    is_bold: bool,
    /// Whether it stands among the rows, and so holds only up to the next empty one.
    is_inside: bool,
    has_rows: bool,
}

impl Caption {
    /// The caption among the `notes` above a table's `header`. In a sheet that is the last run of them.
    pub fn above(notes: &[Row], header: Option<&Row>, is_laid_out: bool, is_sure: bool) -> Self {
        let last_run = blocks(notes).next_back().unwrap_or_default();
        let own = if is_laid_out { last_run } else { notes };
        let text = Some(own.iter().map(Row::as_note).collect::<Vec<_>>().join("\n"));
        let text = text.filter(|text| is_sure && (1..=MAX_BYTES).contains(&text.len()));
        let touches = header.zip(notes.last()).is_some_and(|(header, note)| header.follows(note));
        let rows = if text.is_some() && (touches || !is_laid_out) { own.len() } else { 0 };
        let (shape, is_bold) = notes.last().map(|row| (row.shape(), row.is_bold())).unwrap_or_default();
        Self { text, rows, shape, is_bold, ..Self::default() }
    }

    /// Whether `row` is the next of its kind, as `Day 2` is after `Day 1`. `is_set_off` says that it is no record.
    pub fn is_followed_by(&self, row: &Row, is_set_off: bool) -> bool {
        let own = self.text.as_deref().and_then(|text| series(text.lines().last()?));
        row.shape() == self.shape && (is_set_off || own.is_some() && own == series(row.cell(row.indent())))
    }

    /// Ends it at a `row` that looks as it does, and so may be a record or the next caption.
    pub fn doubt(&mut self, row: &Row) {
        if row.shape() == self.shape && row.is_bold() == self.is_bold {
            self.text = None;
        }
    }

    /// Starts the block under `row`, and says whether that is short enough to be its caption.
    pub fn replace(&mut self, row: &Row) -> bool {
        self.text = Some(row.as_note()).filter(|text| text.len() <= MAX_BYTES);
        (self.shape, self.is_bold, self.is_inside, self.has_rows) = (row.shape(), row.is_bold(), true, false);
        self.text.is_some()
    }

    /// The caption of the next record. `is_apart` says whether anything but a record is above that.
    pub fn of_row(&mut self, is_apart: bool) -> Option<&str> {
        if is_apart && self.is_inside && self.has_rows {
            self.text = None;
        }
        self.has_rows = true;
        self.text.as_deref()
    }
}
