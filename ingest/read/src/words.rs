//! Small repairs to extracted text, which several readers need.

/// `text` with each run of white space as one space.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Adds a `^` if `raised`, which comes next, would run into the number before it: 10³ is not 103.
pub(crate) fn mark_raised(text: &mut String, raised: &str) {
    if text.ends_with(|c: char| c.is_ascii_digit())
        && raised.starts_with(|c: char| c.is_ascii_digit() || "-−–".contains(c))
    {
        text.push('^');
    }
}
