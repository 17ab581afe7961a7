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

/// Adds `more`, between `~~` if it is struck out: such words no longer hold, which a reader of the text must see too.
pub(crate) fn push_struck(text: &mut String, more: &str, is_struck: bool) {
    if !is_struck || more.trim().is_empty() {
        text.push_str(more);
    } else if text.ends_with("~~") {
        text.insert_str(text.len() - 2, more);
    } else {
        text.extend(["~~", more, "~~"]);
    }
}

/// The paragraphs of a cell or a note on one line, kept apart.
pub(crate) fn join_lines(lines: &[String]) -> String {
    let mut words = String::new();
    for line in lines.iter().map(|line| one_line(line)).filter(|line| !line.is_empty()) {
        if !words.is_empty() {
            words.push_str(if words.ends_with(['.', ',', ':', ';', '?', '!', '☒', '☐']) { " " } else { "; " });
        }
        words.push_str(&line);
    }
    words
}

/// A part of a formula, in brackets unless it is one number, name or sign.
pub(crate) fn operand(text: &str) -> String {
    let text = text.trim();
    let is_one = text.chars().nth(1).is_none() || text.chars().all(|c| c.is_alphanumeric() || c == '.');
    if is_one { text.to_owned() } else { format!("({text})") }
}

/// The number of a list's item. `format` is Word's name for the style, or the first number in that style.
pub(crate) fn spell_number(number: usize, format: &str) -> String {
    const ONES: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let spelled = match format {
        "lowerLetter" | "upperLetter" | "a" | "A" if (1..=26).contains(&number) => {
            char::from(b'a' + number as u8 - 1).to_string()
        }
        "lowerRoman" | "upperRoman" | "i" | "I" if (1..40).contains(&number) => {
            "x".repeat(number / 10) + ONES[number % 10]
        }
        "none" => String::new(),
        _ => number.to_string(),
    };
    if format.starts_with("upper") || matches!(format, "A" | "I") { spelled.to_uppercase() } else { spelled }
}
