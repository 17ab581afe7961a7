//! Drops page numbers, line numbers, and all but the first of each running header and footer.
//!
//! Only what repeats to the letter is a header. An invoice's number or total differs from the last by its digits alone.

use std::collections::{HashMap, HashSet};

use super::fragments::{Fragment, rows, usual_size};
use super::page::Page;
use crate::pattern;

/// The share of a page's height, at each end, in which running text lies, and the share that the body seldom enters.
const MARGIN: f32 = 0.2;
const OUTER_MARGIN: f32 = 0.085;
const MAX_MARGIN_ROWS: usize = 4;

/// A line near the top or the bottom of a page.
struct Row<'a> {
    /// Its text without the page's number, and which end of the page it is at.
    key: (String, bool),
    /// The same for a long header that starts or ends in a number, which is given by its excess over the page's.
    stepped_key: Option<(String, bool)>,
    text: Vec<&'a Fragment>,
    /// A number that stands alone where a page's would, and by how much it exceeds the page's own.
    number: Option<(&'a Fragment, i64)>,
    /// Whether `text` holds the page's number, as in "Page 3 of 9".
    is_numbered: bool,
    is_small: bool,
    is_outer: bool,
    /// Whether a gap parts it from the next line inward.
    is_apart: bool,
}

pub(super) fn drop_running_text(pages: &mut [Page]) {
    let all = pages.iter().flat_map(|page| &page.fragments);
    let body_size = usual_size(all.map(|fragment| (fragment.size, fragment.text.len())));
    let margins: Vec<Vec<Vec<Row>>> = (0..pages.len()).map(|at| margins(pages, at, body_size)).collect();
    let mut pages_with: HashMap<&(String, bool), HashSet<usize>> = HashMap::new();
    let mut offsets: HashMap<i64, HashSet<usize>> = HashMap::new();
    for (at, row) in margins.iter().enumerate().flat_map(|(at, ends)| ends.iter().flatten().map(move |it| (at, it))) {
        for key in row.stepped_key.iter().chain([&row.key]) {
            pages_with.entry(key).or_default().insert(at);
        }
        if let Some((_, offset)) = row.number {
            offsets.entry(offset).or_default().insert(at);
        }
    }
    // In a short file, left and right pages may have headers of their own.
    let least = if pages.len() > 6 { 3 } else { 2 };
    let has_page_number = |row: &Row| {
        // In a long file, some values beside text match their pages by chance.
        let least = if row.text.is_empty() { least } else { least.max(pages.len() / 5) };
        row.number.is_some_and(|(_, offset)| offsets[&offset].len() >= least || offset == 0 && row.text.is_empty())
    };
    let is_stepped = |row: &Row| row.stepped_key.as_ref().is_some_and(|key| pages_with[key].len() > 2);
    let is_running = |row: &Row| {
        let (text, count) = (&row.key.0, pages_with[&row.key].len());
        if row.number.is_some() && !has_page_number(row) || pattern!(r"[0-9][.,][0-9]{2}(?: |$)").is_match(text) {
            return false;
        }
        let is_sentence = text.ends_with('.') && text.matches(' ').count() > 3;
        let is_everywhere = row.is_outer && 5 * count >= 4 * pages.len() && (count > 2 || !is_sentence);
        let is_set_as_header = row.is_small && (row.is_outer || count > 2) || row.is_numbered || row.number.is_some();
        text.is_empty() || is_stepped(row) || count >= least && (is_set_as_header || is_everywhere)
    };
    let mut seen = HashSet::new();
    let mut dropped: Vec<HashSet<usize>> = Vec::new();
    for (page, ends) in pages.iter().zip(&margins) {
        let mut orders: HashSet<usize> = line_numbers(page).into_iter().collect();
        for rows in ends {
            let running = rows.iter().take_while(|row| is_running(row)).count();
            let count = rows[..running].iter().rposition(|row| row.is_apart).map_or(0, |last| last + 1);
            for row in &rows[..count] {
                let key = row.stepped_key.as_ref().filter(|_| is_stepped(row)).unwrap_or(&row.key);
                if key.0.is_empty() || !seen.insert(key) {
                    orders.extend(row.text.iter().map(|fragment| fragment.order));
                }
            }
            let numbered =
                rows.iter().take(count + 1).filter(|row| has_page_number(row) && (row.is_apart || row.is_outer));
            orders.extend(numbered.filter_map(|row| Some(row.number?.0.order)));
        }
        dropped.push(orders);
    }
    for (page, dropped) in pages.iter_mut().zip(dropped) {
        // A page of a line or two that looks like the others is the text itself.
        if dropped.len() < page.fragments.len() || page.fragments.iter().all(|it| it.size < 0.97 * body_size) {
            page.fragments.retain(|fragment| !dropped.contains(&fragment.order));
        }
    }
}

/// The lines at each end of page `at`, from the edge inward, whichever way they are turned.
fn margins(pages: &[Page], at: usize, body_size: f32) -> Vec<Vec<Row<'_>>> {
    let page = &pages[at];
    let mut margins = Vec::new();
    for turn in [0, 90, 180, 270] {
        let height = page.upright_size(turn)[1];
        let mut lines = rows(page.fragments.iter().filter(|fragment| fragment.turn == turn));
        for (edge, is_top) in [(0.0, true), (height, false)] {
            let row = |(index, line): (usize, &Vec<_>)| {
                let (line, next): (&[&Fragment], _) = (line, lines.get(index + 1));
                let depth = (line[0].y - edge).abs() / height;
                let gap = next.map_or(f32::MAX, |next| (next[0].y - line[0].y).abs() / line[0].size);
                // The header of a table that goes on over pages is needed on each.
                let is_in_table =
                    line.len() > 4 || line.len() > 1 && gap < 3.0 && next.is_some_and(|it| it.len() == line.len());
                if depth > MARGIN || is_in_table && line.iter().any(|it| it.size > 0.9 * body_size) {
                    return None;
                }
                let is_small = line.iter().all(|it| it.size < 0.97 * body_size || it.text.parse::<u32>().is_ok());
                let is_outer = depth < OUTER_MARGIN;
                let number = page_number(line, at, (is_small || is_outer) && gap > 1.7 && !is_in_table, body_size);
                let is_text = |it: &&Fragment| number.is_none_or(|(number, _)| number.order != it.order);
                let text: Vec<&Fragment> = line.iter().copied().filter(is_text).collect();
                let whole = text.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
                let key = without_page_number(&whole, at, pages.len());
                let is_numbered = key != whole;
                let stepped_key = stepped(&key, at).filter(|_| is_small || is_outer).map(|key| (key, is_top));
                Some(Row {
                    stepped_key,
                    key: (key, is_top),
                    text,
                    number,
                    is_numbered,
                    is_small,
                    is_outer,
                    is_apart: gap > 1.7,
                })
            };
            margins.push(lines.iter().enumerate().take(MAX_MARGIN_ROWS).map_while(row).collect());
            lines.reverse();
        }
    }
    margins
}

/// Whether `text` ends by naming what comes after it.
fn is_label(text: &str) -> bool {
    pattern!(r"(?i)(?:[:#]|\b(?:no|nr|number|id|ref|total|invoice|order|receipt)\.?)$").is_match(text)
}

/// A header of several words, with the number at its start or end as an excess over that of its page.
fn stepped(text: &str, page: usize) -> Option<String> {
    let ends = [text.split_once(' '), text.rsplit_once(' ').map(|(rest, number)| (number, rest))];
    ends.into_iter().flatten().find_map(|(number, rest)| {
        let offset = i64::from(number.parse::<u32>().ok()?) - page as i64;
        (rest.matches(' ').count() > 3 && !is_label(rest)).then(|| format!("{offset:+} {rest}"))
    })
}

/// The number that stands alone in `line`, unless it may be the value of a label beside it.
fn page_number<'a>(line: &[&'a Fragment], page: usize, is_aside: bool, body_size: f32) -> Option<(&'a Fragment, i64)> {
    let is_alone = line.len() == 1;
    let is_small = !is_alone && line.iter().any(|it| it.size < 0.97 * body_size);
    line.iter().copied().find_map(|fragment| {
        let number = pattern!(r"^(?:[-–] ?)?[S0]?([1-9][0-9]{0,4})(?: ?[-–])?$").captures(&fragment.text)?;
        let number: i64 = number[1].parse().ok()?;
        let offset = number - page as i64 - 1;
        // A journal's pages start anywhere, but so do the numbers of receipts.
        let is_likely = offset <= 0 || is_small || is_alone && number < 1000 && fragment.size < 1.15 * body_size;
        (is_likely && (is_alone || is_aside && !line.iter().any(|it| is_label(&it.text)))).then_some((fragment, offset))
    })
}

/// `text` without the words that plainly number its page.
fn without_page_number(text: &str, page: usize, pages: usize) -> String {
    let named =
        pattern!(r"(?i)\b(?:page|seite|p[aá]gina)\.? ?[0-9]+(?: ?(?:of|/|von|de|sur|di) ?[0-9]+)?\b|^[ivx]{2,5}$");
    let counted = pattern!(r"(?:^|[,|·•–-] |[0-9] )([0-9]+) ?(?:of|/) ?([0-9]+)$");
    // "See page 12" refers to another page.
    let is_cited = pattern!(r"(?i)\b(?:see|on|from|to|at) page").is_match(text);
    let rest = if is_cited { text.into() } else { named.replace(text, "") };
    let own = counted.captures(&rest).filter(|it| it[1].parse() == Ok(page + 1) && it[2].parse() == Ok(pages));
    let rest = &rest[..own.and_then(|it| it.get(1)).map_or(rest.len(), |number| number.start())];
    let own = (page + 1).to_string();
    let barred = rest.strip_suffix(&format!(" | {own}")).or_else(|| rest.strip_prefix(&format!("{own} | ")));
    barred.unwrap_or(rest).trim().to_owned()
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
        // The items of a list are short, or end where their sentences do.
        let lines: Vec<&Fragment> = numbered.iter().filter_map(|(.., line)| line.copied()).collect();
        let wrapped = lines.windows(2).filter(|pair| {
            pair[0].width() > 20.0 * pair[0].size
                && !pair[0].text.ends_with(['.', ';'])
                && pair[1].text.starts_with(char::is_lowercase)
        });
        let has_sentences = lines.iter().filter(|line| line.text.contains(". ")).count() > 1;
        let is_manuscript = steps >= 12 && 10 * steps >= 7 * rows.len() && 4 * wrapped.count() > steps && has_sentences;
        numbered.into_iter().map(|(_, order, _)| order).filter(move |_| is_manuscript)
    });
    sides.into_iter().flatten().collect()
}
