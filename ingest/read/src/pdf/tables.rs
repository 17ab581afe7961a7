//! Gathers rows into tables, and puts each cell under its column when a row has fewer than the rest.

use super::paragraphs::Paragraph;

const MAX_LABEL_BYTES: usize = 80;

/// The page in runs, each being one paragraph or the rows of one table.
pub(super) fn runs(page: &[Paragraph]) -> Vec<&[Paragraph]> {
    // A short line between two rows names the rows under it.
    let in_table = |at: usize| {
        let text = &page[at].cells[0];
        let is_label = page[at].heading_level.is_none() && text.len() < MAX_LABEL_BYTES && !text.starts_with("Table");
        page[at].is_row()
            || is_label && at > 0 && page[at - 1].is_row() && page.get(at + 1).is_some_and(Paragraph::is_row)
    };
    let places: Vec<usize> = (0..page.len()).collect();
    places
        .chunk_by(|above, below| in_table(*above) && in_table(*below))
        .map(|run| &page[run[0]..][..run.len()])
        .collect()
}

/// The fullest row shows where the columns are. A row whose cells do not fall into them in order is left as it is.
pub(super) fn aligned(rows: &[Paragraph]) -> Vec<Vec<String>> {
    let columns = rows.iter().map(|row| &row.extents).max_by_key(|extents| extents.len()).cloned().unwrap_or_default();
    let column_of = |[left, right]: &[f32; 2]| {
        let distance = |[start, end]: [f32; 2]| {
            (start - left).abs().min((start + end - left - right).abs() / 2.0).min((end - right).abs())
        };
        (0..columns.len())
            .min_by(|one, other| distance(columns[*one]).total_cmp(&distance(columns[*other])))
            .unwrap_or(0)
    };
    let align = |row: &Paragraph| {
        let places: Vec<usize> = row.extents.iter().map(column_of).collect();
        if !row.is_row() || !places.is_sorted_by(|one, next| one < next) {
            return row.cells.clone();
        }
        let mut cells = vec![String::new(); columns.len()];
        for (place, cell) in places.into_iter().zip(&row.cells) {
            cells[place].clone_from(cell);
        }
        cells
    };
    rows.iter().map(align).collect()
}
