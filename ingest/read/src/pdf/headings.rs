//! Finds the title and the headings, from the file's bookmarks and from how paragraphs are set.

use std::collections::HashMap;

use super::file::Bookmark;
use super::fragments::usual_size;
use super::page::Page;
use super::paragraphs::Paragraph;
use crate::body::references::is_list_name;
use crate::pattern;

pub(super) const MAX_HEADING_BYTES: usize = 200;
const MAX_TITLE_BYTES: usize = 300;

/// How a heading is set. The greater stands out more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Style {
    half_points: u32,
    is_capitals: bool,
    is_bold: bool,
    is_upright: bool,
}

impl Style {
    fn of(paragraph: &Paragraph) -> Self {
        let text = &paragraph.cells[0];
        Self {
            half_points: (paragraph.size * 2.0).round() as u32,
            is_capitals: text.len() > 5 && !text.contains(|c: char| c.is_alphabetic() && !c.is_uppercase()),
            is_bold: paragraph.is_bold,
            is_upright: !paragraph.is_italic,
        }
    }
}

/// Sets the level of each heading, and gives the title, which has level 1.
pub(super) fn mark(
    paragraphs: &mut [Vec<Paragraph>],
    (pages, is_deck): (&[Page], bool),
    mut stored_title: &str,
    bookmarks: &[Bookmark],
) -> String {
    let first = paragraphs.iter().position(|page| !page.is_empty()).unwrap_or(0);
    let opening = paragraphs.get(first).map_or(0, Vec::len);
    let mut all: Vec<&mut Paragraph> = paragraphs.iter_mut().flatten().collect();
    let body_size = body_size(&all);
    let mut title_at = find_title(&all[..opening], stored_title, body_size);
    if let Some(at) = title_at {
        // Slide programs store the first slide's title as the file's.
        let is_named = key(&all[at].cells[0]) == key(stored_title);
        let is_on_cover = all[at].y > 0.22 * pages[first].upright_size(all[at].turn)[1];
        if !is_on_cover && (is_deck || !is_named) && has_sibling(&all[at..], is_deck) {
            (title_at, stored_title) = (None, if is_named { "" } else { stored_title });
        }
    }
    if let Some([title, next, ..]) = title_at.map(|at| &mut all[at..opening]) {
        complete_title(title, next, body_size);
    }
    // "Methods" may be both a part of the abstract and a chapter.
    let mut bookmarked: HashMap<String, usize> = HashMap::new();
    for Bookmark { level, name } in bookmarks {
        bookmarked.entry(key(name)).and_modify(|known| *known = (*known).min(*level)).or_insert(*level);
    }

    // Each heading, with its level if a bookmark or its number tells.
    let mut headings: Vec<(usize, Option<usize>)> = Vec::new();
    // A journal's name stands above the title, even where it is read after it.
    let is_masthead =
        |at: usize, title: &Paragraph| at < opening && all[at].y < title.y && all[at].size < 0.95 * title.size;
    for at in (0..all.len()).filter(|at| title_at.is_none_or(|title| *at > title && !is_masthead(*at, all[title]))) {
        let (paragraph, text) = (&*all[at], &all[at].cells[0]);
        if paragraph.is_row() || paragraph.is_slanted() || text.len() > MAX_HEADING_BYTES || !could_be_heading(text) {
            continue;
        }
        let depth = pattern!(r"^([0-9]{1,2}(?:\.[0-9]{1,2})*)\.? +(?:\| )?\p{Lu}")
            .captures(text)
            .map(|it| it[1].split('.').count());
        let style = Style::of(paragraph);
        let is_larger = paragraph.size > 1.12 * body_size;
        let is_set_off = is_larger || paragraph.size > 0.88 * body_size && (style.is_bold || style.is_capitals);
        let is_numbered =
            depth.is_some_and(|depth| depth > 1 || !style.is_upright) && paragraph.size > 0.88 * body_size;
        let is_phrase = paragraph.lines <= 3 && !text.ends_with(['.', ',', ';']) && text.matches(',').count() < 3;
        let bookmark = bookmarked
            .get(&key(text))
            .filter(|_| is_set_off || is_numbered || !style.is_upright || paragraph.size > 0.97 * body_size);
        let opens_text = || {
            all[at + 1..].iter().take(3).any(|it| {
                let is_text = it.size > 0.7 * body_size && !it.is_bold;
                is_text
                    && (is_larger
                        || is_numbered
                        || !it.is_row() && (it.cells[0].len() > 60 || it.cells[0].ends_with('.')))
            })
        };
        if is_list_name(text) || bookmark.is_some() || (is_set_off || is_numbered) && is_phrase && opens_text() {
            headings.push((at, depth.or(bookmark.copied())));
        }
    }
    for ((at, _), level) in headings.iter().zip(levels(&all, &headings)) {
        all[*at].heading_level = Some(if is_list_name(&all[*at].cells[0]) { 2 } else { level + 1 });
    }
    let Some(title) = title_at.map(|at| &mut all[at]) else {
        let is_leftover =
            pattern!(r"(?i)^microsoft |^untitled|^\(?anonymous|^(?:slide|document) ?[0-9]|\.[a-z]{2,4}$|presentation$");
        let is_real = stored_title.contains(' ') && !is_leftover.is_match(stored_title);
        return if is_real { stored_title.to_owned() } else { String::new() };
    };
    title.heading_level = Some(1);
    title.text()
}

fn body_size(all: &[&mut Paragraph]) -> f32 {
    // Tables and references may outweigh the text, but they come later or in rows.
    let all = || all.iter().take_while(|it| !is_list_name(&it.cells[0]));
    let text = || all().filter(|it| !it.is_row());
    let size = usual_size(text().map(|it| (it.size, it.cells[0].len())));
    // A file of tables has little else but their headings.
    let is_prose = text().any(|it| (it.size - size).abs() < 0.5 && it.cells[0].len() > 80);
    if is_prose { size } else { usual_size(all().map(|it| (it.size, it.text().len()))) }
}

/// A heading whose level nothing tells takes that of others set like it, or else goes by how much it stands out.
fn levels(all: &[&mut Paragraph], headings: &[(usize, Option<usize>)]) -> Vec<usize> {
    let mut styles: HashMap<Style, (usize, Option<usize>)> = HashMap::new();
    for (at, told) in headings {
        let (count, level) = styles.entry(Style::of(all[*at])).or_default();
        *count += 1;
        *level = [*level, *told].into_iter().flatten().min();
    }
    let mut ranked: Vec<_> = styles.into_iter().collect();
    ranked.sort_by_key(|(style, _)| std::cmp::Reverse(*style));
    let mut above = 0;
    let level_of = |(style, (count, told)): (Style, (usize, Option<usize>))| {
        let level = told.unwrap_or(above + 1);
        // A style that is used once must not hold all the others under it.
        if count > 1 || told.is_some() {
            above = level;
        }
        (style, level)
    };
    let by_style: HashMap<Style, usize> = ranked.into_iter().map(level_of).collect();
    headings.iter().map(|(at, told)| told.unwrap_or(by_style[&Style::of(all[*at])]).max(1)).collect()
}

/// The paragraph of the first page that the file's properties name, or else its largest.
fn find_title(page: &[&mut Paragraph], stored_title: &str, body_size: f32) -> Option<usize> {
    let stored = key(stored_title);
    let candidates = || {
        let fits = |it: &Paragraph| {
            !it.is_row()
                && !it.is_slanted()
                && it.cells[0].len() <= MAX_TITLE_BYTES
                && key(&it.cells[0]).len() > 3
                && !it.cells[0].contains('@')
        };
        page.iter().enumerate().filter(move |(_, it)| fits(it))
    };
    let named = candidates()
        .filter(|(_, it)| key(&it.cells[0]) == stored)
        .max_by(|one, other| one.1.size.total_cmp(&other.1.size));
    // A journal's name may be larger than the title, but it is short.
    let weight = |it: &Paragraph| it.size * [0.55, 0.75].get(it.cells[0].matches(' ').count()).unwrap_or(&1.0);
    // What comes after the text has begun is a heading, however large.
    let is_text = |it: &Paragraph| {
        let is_sentence = it.cells[0].ends_with(['.', '?', '!', '。']) && it.cells[0].len() > 20;
        (0.95 * body_size..1.15 * body_size).contains(&it.size) && !it.is_slanted() && (is_sentence || it.lines > 3)
    };
    let text_start = page.iter().filter(|it| is_text(it)).map(|it| it.y).fold(f32::MAX, f32::min);
    let large = candidates().filter(|(_, it)| it.size > 1.15 * body_size && it.y < text_start).rev();
    named.or(large.max_by(|one, other| weight(one.1).total_cmp(&weight(other.1)))).map(|(at, _)| at)
}

/// Whether the first of `all` is only the first of several headings of its rank, and so not the title of the others.
fn has_sibling(all: &[&mut Paragraph], is_deck: bool) -> bool {
    let first = &all[0];
    // A title's translation follows it at once.
    let mut later = all.iter().skip_while(|it| it.size > 0.9 * first.size);
    later.any(|it| {
        let is_alike = (it.size - first.size).abs() < 0.03 * first.size && it.is_bold == first.is_bold;
        // A slide's title shrinks to fit its box.
        let is_in_its_place = is_deck && (it.y - first.y).abs() < first.size && it.size > 0.7 * first.size;
        let is_centred_apart = is_deck && (it.extents[0][0] - first.extents[0][0]).abs() > first.size;
        (is_alike && !is_centred_apart || is_in_its_place)
            && !it.is_row()
            && it.turn == first.turn
            && it.cells[0].len() <= MAX_HEADING_BYTES
            && could_be_heading(&it.cells[0])
            && key(&it.cells[0]) != key(&first.cells[0])
    })
}

/// A title's short last line may have been taken for the start of a column.
fn complete_title(title: &mut Paragraph, next: &mut Paragraph, body_size: f32) {
    let is_alike = !next.is_row() && Style::of(next) == Style::of(title) && title.size > 1.4 * body_size;
    let line_height = (next.y - title.y) / title.lines as f32;
    if is_alike && title.lines > 1 && (0.0..1.3 * title.size).contains(&line_height) {
        title.cells[0].extend([" ", &std::mem::take(&mut next.cells[0])]);
    }
}

fn could_be_heading(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ' '));
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let is_other = pattern!(r"(?i)^(?:•|(?:fig(?:ure)?|table)\.? ?[0-9IVX]+\b)|@|[0-9*] ?·|://|=|(?:\. ?){4}");
    letters > 1
        && 2 * letters > text.chars().count()
        && !text.starts_with(char::is_lowercase)
        && !is_other.is_match(text)
}

/// A name's letters alone, without the number in front.
fn key(name: &str) -> String {
    name.chars()
        .skip_while(|c| !c.is_alphabetic())
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
