//! Drops running headers and footers, page numbers and line numbers.

use std::collections::{HashMap, HashSet};

use super::content::Page;
use super::fragments::{Fragment, rows, usual_size};
use crate::pattern::pattern;

/// The share of a page's height, at each end, in which running text lies.
const MARGIN: f32 = 0.2;
const MAX_MARGIN_ROWS: usize = 4;

pub(super) fn drop_running_text(pages: &mut [Page]) {
    let all = || pages.iter().flat_map(|page| &page.fragments);
    let body_size = usual_size(all().map(|fragment| (fragment.size, fragment.text.len())));
    let margins: Vec<Vec<&Fragment>> = pages.iter().map(in_margins).collect();
    let mut pages_with: HashMap<String, HashSet<usize>> = HashMap::new();
    for (number, margin) in margins.iter().enumerate() {
        for fragment in margin {
            pages_with.entry(key(fragment, number, body_size)).or_default().insert(number);
        }
    }
    let is_running = |fragment: &Fragment, number: usize| {
        let count = pages_with[&key(fragment, number, body_size)].len();
        let is_page_number = fragment.text == (number + 1).to_string()
            && margins[number].iter().filter(|it| it.is_level_with(fragment)).count() == 1
            || pattern!(r"^(?:[Pp]age [0-9]+(?: (?:of|/) [0-9]+)?|[-–] ?[0-9]+ ?[-–]|[ivx]{1,5})$")
                .is_match(&fragment.text);
        // In a short file, left and right pages may have headers of their own.
        is_page_number || count >= if pages.len() > 6 { 3 } else { 2 }
    };
    let mut dropped: Vec<HashSet<usize>> = Vec::new();
    let mut dropped_bytes = 0;
    for (number, margin) in margins.iter().enumerate() {
        // A title that later pages repeat in their header stays where it is the title.
        let is_title = |fragment: &Fragment| number == 0 && fragment.size > 1.15 * body_size;
        let running: Vec<_> =
            margin.iter().filter(|fragment| is_running(fragment, number) && !is_title(fragment)).collect();
        dropped_bytes += running.iter().map(|fragment| fragment.text.len()).sum::<usize>();
        dropped.push(running.iter().map(|fragment| fragment.order).chain(line_numbers(&pages[number])).collect());
    }
    let all_bytes: usize = all().map(|fragment| fragment.text.len()).sum();
    // Pages of a line or two that look alike are the text itself.
    if 10 * dropped_bytes < 9 * all_bytes {
        for (page, dropped) in pages.iter_mut().zip(dropped) {
            page.fragments.retain(|fragment| !dropped.contains(&fragment.order));
        }
    }
}

/// What repeats from page to page. Numbers are ignored, but not in a heading such as "Week 3" or in a sentence.
fn key(fragment: &Fragment, page: usize, body_size: f32) -> String {
    // A number alone is a page's number if it goes up with the pages.
    if let Ok(number) = fragment.text.parse::<u32>() {
        return format!("page {}", i64::from(number) - page as i64);
    }
    let is_heading = fragment.size > 1.15 * body_size || fragment.is_bold() && fragment.size > 0.97 * body_size;
    let is_sentence = fragment.size > 0.97 * body_size && fragment.text.ends_with('.');
    let text = if is_heading || is_sentence {
        fragment.text.as_str().into()
    } else {
        pattern!("[0-9]+").replace_all(&fragment.text, "#")
    };
    text.split_whitespace().collect()
}

/// The fragments near the top or the bottom that a gap sets apart from the rest, whichever way they are turned.
fn in_margins(page: &Page) -> Vec<&Fragment> {
    let mut found = Vec::new();
    for turn in 0..4 {
        let height = page.size[usize::from(turn % 2 == 0)];
        let mut rows = rows(page.fragments.iter().filter(|fragment| fragment.turn == turn));
        for edge in [0.0, height] {
            let near = rows.iter().take(MAX_MARGIN_ROWS).take_while(|row| (row[0].y - edge).abs() < MARGIN * height);
            let is_apart = |&at: &usize| {
                rows.get(at + 1).is_none_or(|next| (next[0].y - rows[at][0].y).abs() > 1.7 * rows[at][0].size)
            };
            let count = (0..near.count()).rfind(is_apart).map_or(0, |last| last + 1);
            // A row of many cells is the header of a table that goes on over pages.
            found.extend(rows.drain(..count).filter(|row| row.len() <= 4).flatten());
            rows.reverse();
        }
    }
    found
}

/// The numbers beside the lines of a manuscript.
fn line_numbers(page: &Page) -> Vec<usize> {
    let rows = rows(&page.fragments);
    let sides = [0, 1].map(|side| {
        let numbered = rows.iter().filter(|row| row.len() <= 2).filter_map(|row| {
            let number = row.get(side)?;
            Some((number.text.parse::<u32>().ok()?, number.order, row.get(1 - side)))
        });
        let numbered: Vec<_> = numbered.collect();
        let steps = numbered.windows(2).filter(|pair| pair[0].0.checked_add(1) == Some(pair[1].0)).count();
        let wrapped =
            numbered.iter().filter_map(|(.., line)| *line).filter(|line| line.text.starts_with(char::is_lowercase));
        let is_manuscript = steps >= 12 && 10 * steps >= 7 * rows.len() && 4 * wrapped.count() > steps;
        numbered.into_iter().map(|(_, order, _)| order).filter(move |_| is_manuscript)
    });
    sides.into_iter().flatten().collect()
}
