//! Keeps track of the caption that a table's rows stand under, so that no row gets another block's.

use super::Row;

/// A caption up to this size is the context of each record. Anything longer is records of its own.
const MAX_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Caption {
    text: Option<String>,
    /// How many of the rows above the header are in it alone, and are no records.
    pub rows: usize,
    /// The filled cells of the row above the header.
    shape: Vec<usize>,
    /// Whether it stands among the rows, and so holds only up to the next empty one.
    is_inside: bool,
    has_rows: bool,
}

impl Caption {
    /// The caption among the `notes` above a table's `header`. In a sheet that is the last run of them.
    pub fn above(notes: &[Row], header: Option<&Row>, is_laid_out: bool, is_sure: bool) -> Self {
        let last_run = notes.chunk_by(|above, row| row.follows(above)).next_back().unwrap_or_default();
        let own = if is_laid_out { last_run } else { notes };
        let text = Some(own.iter().map(Row::as_note).collect::<Vec<_>>().join("\n"));
        let text = text.filter(|text| is_sure && (1..=MAX_BYTES).contains(&text.len()));
        let touches = header.zip(notes.last()).is_some_and(|(header, note)| header.follows(note));
        let rows = if text.is_some() && (touches || !is_laid_out) { own.len() } else { 0 };
        Self { text, rows, shape: notes.last().map(shape).unwrap_or_default(), ..Self::default() }
    }

    /// Whether `row`, which the header follows again, is a caption and not the last record of a page.
    pub fn is_like(&self, row: &Row, is_apart: bool) -> bool {
        shape(row) == self.shape || is_apart && (row.is_bold || shape(row).len() == 1 || !self.shape.is_empty())
    }

    /// Starts the block under `row`, and says whether that is short enough to be its caption.
    pub fn replace(&mut self, row: &Row) -> bool {
        self.text = Some(row.as_note()).filter(|text| text.len() <= MAX_BYTES);
        (self.is_inside, self.has_rows) = (true, false);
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

fn shape(row: &Row) -> Vec<usize> {
    (0..row.width()).filter(|at| !row.cell(*at).is_empty() && !row.copies.contains(at)).collect()
}
