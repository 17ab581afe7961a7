//! Notices when a reader keeps far less text than its file has.

/// Menus and buttons come to less than this in any page.
const MIN_LOST_LETTERS: usize = 200;

pub(crate) fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}

/// A warning if more than a fifth of the file's letters were not `kept`. `cure` says where they may be.
pub(crate) fn warning(in_file: usize, kept: usize, cure: &str) -> Option<String> {
    let lost = in_file.saturating_sub(kept);
    (lost >= MIN_LOST_LETTERS && 5 * lost > in_file)
        .then(|| format!("only {}% of its text was read; {cure}", 100 * kept / in_file))
}
