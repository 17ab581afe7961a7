//! Measures and cuts text by the bytes that it takes in JSON.

use serde::Serialize;

pub(crate) const BYTES_PER_TOKEN: usize = 4;

pub(crate) fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

pub(crate) fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).expect("the parts of a reply are JSON").len()
}

pub(super) fn escaped_len(text: &str) -> usize {
    text.bytes().map(escaped_byte_len).sum()
}

fn escaped_byte_len(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 2,
        0..0x20 => 6,
        _ => 1,
    }
}

/// The longest start of `text` that takes at most `max_bytes` in JSON, ending with a line if one ends nearby.
pub(crate) fn start_of(text: &str, max_bytes: usize) -> &str {
    let mut used = 0;
    let Some(end) = text.bytes().position(|byte| {
        used += escaped_byte_len(byte);
        used > max_bytes
    }) else {
        return text;
    };
    let start = &text[..text.floor_char_boundary(end)];
    start.rfind('\n').filter(|line_end| *line_end > start.len() / 2).map_or(start, |line_end| &start[..=line_end])
}

/// As many of the notes as fit in `max_bytes` between the brackets, then a count of the rest.
pub(crate) fn fit_list(mut notes: Vec<String>, max_bytes: usize) -> Vec<String> {
    let total = notes.len();
    let (mut kept, mut used) = (0, 0);
    while let Some(note) = notes.get(kept).filter(|note| used + escaped_len(note) + 3 <= max_bytes) {
        used += escaped_len(note) + 3;
        kept += 1;
    }
    notes.truncate(kept);
    while notes.len() < total {
        let count = format!("{} more", total - notes.len());
        if used + count.len() + 3 <= max_bytes {
            notes.push(count);
            break;
        }
        let Some(last) = notes.pop() else { break };
        used -= escaped_len(&last) + 3;
    }
    notes
}

/// Has `write` put an answer's own size into it, counting `other_bytes` beside it. The figure's digits count too, so
/// that takes a few rounds. An answer that starts with the widest figures never grows.
pub(crate) fn settle<T: Serialize>(answer: &mut T, other_bytes: usize, write: impl Fn(&mut T, usize)) {
    for _ in 0..3 {
        let used = tokens(other_bytes + json_len(answer));
        write(answer, used);
    }
}
