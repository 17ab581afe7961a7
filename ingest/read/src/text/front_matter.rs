//! Reads a Markdown file's YAML or TOML header as its author meant it, valid or not.
//!
//! Each key is read alone, so one sloppy line does not cost the others. Values keep their spelling: `1.10` and
//! `007` are not numbers here.

use std::ops::Range;

use pincite_core::document::Fields;
use unicode_normalization::UnicodeNormalization;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::body::outline::lines;
use crate::body::words::one_line;
use crate::pattern;

/// Every chunk carries its document's tags, and a chat's log may have thousands.
pub(super) const MAX_INLINE_TAGS: usize = 100;

/// A file's header.
#[derive(Default)]
pub(crate) struct FrontMatter {
    pub fields: Fields,
    /// The lines between the fences.
    pub content: Range<usize>,
    /// The byte at which the body starts.
    pub end: usize,
    pub warnings: Vec<String>,
}

/// The fields of a Markdown text's header, with keys in lower case, and the text that follows it.
pub fn split_front_matter(text: &str) -> (Fields, &str) {
    let header = read(text);
    (header.fields, &text[header.end..])
}

pub(crate) fn read(text: &str) -> FrontMatter {
    let mut header = FrontMatter::default();
    let Some((opening, fence)) = lines(text).find(|(_, line)| !line.is_empty()) else { return header };
    if !matches!(fence, "---" | "+++") {
        return header;
    }
    let rest = &text[opening.end..];
    let Some((content_end, end)) = extent(rest, fence) else { return header };
    if content_end == end {
        header.warnings.push(format!("its front matter is never closed; add a line `{fence}` after the last field"));
    }
    header.end = opening.end + end;
    header.content = opening.end..opening.end + content_end;
    let content = &rest[..content_end];
    match content.parse::<toml::Table>() {
        Ok(table) if fence == "+++" => add_toml(&mut header.fields, &table),
        _ => add_entries(&mut header, content),
    }
    let fields = &mut header.fields;
    if fields.category.is_none() {
        fields.category = fields.metadata.get("categories").and_then(|values| values.first().cloned());
    }
    header
}

impl FrontMatter {
    /// The runs of lines that are for people to read: the note's other names, and what it is about.
    pub fn prose(&self, text: &str) -> Vec<Range<usize>> {
        let is_for_people = |key: &str| {
            let key = key.to_lowercase();
            matches!(&*key, "alias" | "aliases" | "description" | "summary" | "abstract" | "subtitle")
                && self.fields.metadata.contains_key(&key)
        };
        let (mut runs, mut in_prose) = (Vec::<Range<usize>>::new(), false);
        for (bytes, line) in lines(&text[self.content.clone()]) {
            let bytes = self.content.start + bytes.start..self.content.start + bytes.end;
            if !line.is_empty() && !line.starts_with([' ', '\t', '-', ']']) {
                in_prose =
                    split_entry(line).map_or(in_prose && !line.starts_with(['#', '[']), |(key, _)| is_for_people(key));
            }
            match runs.last_mut() {
                Some(run) if in_prose && run.end == bytes.start => run.end = bytes.end,
                _ => runs.extend(in_prose.then_some(bytes)),
            }
        }
        runs
    }
}

/// Where the header's content ends and where the body starts. `None` when the opening line is only a rule.
fn extent(rest: &str, fence: &str) -> Option<(usize, usize)> {
    // The first unbroken run of fields, which is the whole header if it is never closed.
    let mut run_end = None;
    let (mut in_run, mut after_blank, mut has_comment) = (true, false, false);
    for (bytes, line) in lines(rest) {
        if line == fence
            || (fence == "---" && (line == "..." || line.starts_with("---") && line.trim_matches('-').is_empty()))
        {
            return (run_end.is_some() || !has_comment).then_some((bytes.start, bytes.end));
        }
        let is_comment = line.starts_with('#');
        let continues = run_end.is_some() && line.starts_with([' ', '\t', '-', ']', '}']);
        let is_field = split_entry(line).is_some() || continues || (fence == "+++" && line.starts_with('['));
        if !(is_field || is_comment || line.is_empty()) && (run_end.is_none() || after_blank) {
            break;
        }
        if is_field && in_run {
            run_end = Some(bytes.end);
        }
        in_run &= is_field || run_end.is_none();
        after_blank |= line.is_empty() && run_end.is_some();
        has_comment |= is_comment;
    }
    run_end.filter(|_| !rest.starts_with(['\n', '#'])).map(|end| (end, end))
}

/// The key and the rest of a line such as `key: value` or `key = value`.
fn split_entry(line: &str) -> Option<(&str, &str)> {
    let found =
        pattern!(r#"^\s*["']?([\w$@][\w.$@/-]*(?::[\w-]+)?(?: [\w.()-]+){0,2})["']?\s*(?::\s|:$|=)|^\s*([\w-]+):"#)
            .captures(line)?;
    Some((found.get(1).or(found.get(2))?.as_str(), line[found.get_match().end()..].trim()))
}

fn add_entries(header: &mut FrontMatter, content: &str) {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = content.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((key, value)) = split_entry(line) else {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                let start: String = line.chars().take(60).collect();
                header.warnings.push(format!("the front matter line `{start}` was ignored; write it as `key: value`"));
            }
            continue;
        };
        let mut value = value.to_owned();
        let continues = |next: &&str| {
            next.trim().is_empty() || indent(next) > indent(line) || next.trim_start().starts_with(['-', ']', '}', '#'])
        };
        while let Some(next) = lines.next_if(continues) {
            if !next.starts_with('#') {
                value = value + "\n  " + &next.replace('\t', "  ");
            }
        }
        add_field(&mut header.fields, key, values_of(value.trim_end()));
    }
}

fn values_of(value: &str) -> Vec<String> {
    // YAML would cut `Week #3` short, and refuse `Plan: part 2`.
    if !value.contains('\n') && !value.starts_with(['"', '\'', '[', '{', '|', '>']) {
        let plain = pattern!(r"(?:^|\s)#(?:\s.*)?$").replace(value, "");
        return if matches!(plain.trim(), "null" | "~") { vec![] } else { vec![plain.into_owned()] };
    }
    // Hashtags and globs such as `*.ts` are listed without the quotes that YAML needs.
    let listed = || {
        let lines = value.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(|line| Some(pattern!(r"\s#\s.*").replace(line.strip_prefix("- ")?, "").into_owned())).collect()
    };
    let is_unquoted = value.starts_with('\n') && pattern!(r"- (?:#|![^!])").is_match(value);
    yaml_values(value)
        .filter(|_| !is_unquoted)
        .or_else(|| value.starts_with('\n').then(listed).flatten())
        .unwrap_or_else(|| vec![value.to_owned()])
}

/// A scalar or a list's scalars, and nothing for a mapping. `None` when `value` is not YAML.
fn yaml_values(value: &str) -> Option<Vec<String>> {
    let source = format!("key: {value}\n");
    let mut parser = Parser::new_from_str(&source);
    let (mut values, mut mappings) = (Vec::new(), 0);
    loop {
        match parser.next_token().ok()?.0 {
            Event::MappingStart(..) => mappings += 1,
            Event::MappingEnd => mappings -= 1,
            Event::Scalar(text, TScalarStyle::Plain, ..) if matches!(text.as_str(), "null" | "~") => {}
            Event::Scalar(text, ..) if mappings == 1 => values.push(text),
            Event::StreamEnd => return Some(values.into_iter().skip(1).collect()),
            _ => {}
        }
    }
}

fn add_toml(fields: &mut Fields, table: &toml::Table) {
    let scalar = |value: &toml::Value| match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Datetime(date) => Some(date.to_string()),
        toml::Value::Array(_) | toml::Value::Table(_) => None,
        other => Some(other.to_string()),
    };
    for (key, value) in table {
        match value {
            // Where Zola and Hugo keep tags and the author's own keys.
            toml::Value::Table(inner) if matches!(key.as_str(), "taxonomies" | "extra" | "params") => {
                add_toml(fields, inner);
            }
            toml::Value::Array(items) => add_field(fields, key, items.iter().filter_map(scalar).collect()),
            other => add_field(fields, key, scalar(other).into_iter().collect()),
        }
    }
}

/// Files `values` under the field that `key` names, in any letter case. The first title and category stand.
pub(crate) fn add_field(fields: &mut Fields, key: &str, values: Vec<String>) {
    let values: Vec<String> = values
        .into_iter()
        .map(|value| one_line(&value).nfc().collect::<String>())
        .filter(|value| !value.is_empty())
        .collect();
    if values.is_empty() {
        return;
    }
    match key.trim().to_lowercase().as_str() {
        "title" if fields.title.is_empty() => fields.title = values.join(", "),
        "title" => {}
        "category" => fields.category = fields.category.take().or(values.into_iter().next()),
        "tags" | "tag" => {
            for tag in values.iter().flat_map(|value| pattern!(r"[,;|]|\s#").split(value)) {
                let tag = tag.trim_matches([' ', '[', ']', '"', '\'']).trim_start_matches('#');
                if !tag.is_empty() && !fields.tags.iter().any(|known| known == tag) {
                    fields.tags.push(tag.to_owned());
                }
            }
        }
        key => fields.metadata.entry(key.to_owned()).or_default().extend(values),
    }
}
