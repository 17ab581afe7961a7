//! Reads an Org file as its own lines, cut at its headlines.

use pincite_core::document::{Body, Fields};

use super::front_matter::{MAX_INLINE_TAGS, add_field};
use crate::body::outline::{Outline, lines};
use crate::contents::Contents;
use crate::pattern;

pub(crate) fn read(text: String) -> Contents {
    let (mut outline, mut fields) = (Outline::new(false), Fields::default());
    let (mut in_settings, mut in_block) = (true, false);
    let mut all = lines(&text).peekable();
    while let Some((bytes, line)) = all.next() {
        let headline = pattern!(r"^(\*+)[ \t]+(.*?)(?:\s+:([\w@#%:-]+):)?$").captures(line);
        let keyword = pattern!(r"^\s*#\+(\w+):\s*(.*)").captures(line).filter(|_| !in_block);
        let key = keyword.as_ref().map(|found| found[1].to_lowercase());
        // The file's settings and id are at its top. Its description is for people.
        in_settings &= keyword.is_some() || line.is_empty() || pattern!(r"^\s*(?::\w+:|# -\*-)").is_match(line);
        if in_settings && !matches!(key.as_deref(), Some("subtitle" | "description")) {
            outline.skip(&text, bytes.clone());
        }
        if let Some(found) = headline {
            let name = pattern!(r"\[\[(?:[^\[\]]*\]\[)?([^\[\]]*)\]\]|\[#\w\] ").replace_all(&found[2], "$1");
            outline.heading(&text, bytes, found[1].len(), name.trim());
            if let Some(tags) = found.get(3).filter(|_| fields.tags.len() < MAX_INLINE_TAGS) {
                add_field(&mut fields, "tags", tags.as_str().split(':').map(Into::into).collect());
            }
            in_block = false;
        } else if let (Some(key), Some(found)) = (key, keyword) {
            match key.as_str() {
                "filetags" => add_field(&mut fields, "tags", found[2].split([':', ' ']).map(Into::into).collect()),
                "date" => {
                    let day = pattern!(r"^[<\[]([0-9-]{10})\b.*").replace(&found[2], "$1");
                    add_field(&mut fields, &key, vec![day.into()]);
                }
                "title" | "author" | "category" => add_field(&mut fields, &key, vec![found[2].into()]),
                _ => {}
            }
        } else if let Some(found) = pattern!(r"(?i)^\s*#\+(?:(begin)|end)_").captures(line) {
            in_block = found.get(1).is_some();
        } else if line.trim_start().starts_with('|') {
            let mut rows = vec![(bytes, line.trim())];
            while let Some((bytes, row)) = all.next_if(|(_, row)| row.trim_start().starts_with('|')) {
                rows.push((bytes, row.trim()));
            }
            // Only a row above a rule is a header.
            let is_header = |pair: &&[(_, &str)]| !pair[0].1.starts_with("|-") && pair[1].1.starts_with("|-");
            if let Some(header) = rows.windows(2).take(2).find(is_header) {
                outline.table(&text, rows[0].0.start..rows[rows.len() - 1].0.end, header[0].1);
            }
        }
    }
    drop(all);
    // A headline of the first level is one of many, and not the title.
    let (_, sections) = outline.finish(&text);
    Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, Vec::new())
}
