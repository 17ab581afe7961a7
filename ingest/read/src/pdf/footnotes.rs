//! Tells a footnote's mark after a number from a power, and writes it as the Word reader does: `40[^2]`.

use std::collections::BTreeMap;

use super::fragments::{Fragment, rows};
use super::page::Page;
use crate::pattern;

/// The fragment that opens a footnote, and the one with its text if the number stands apart.
struct Note {
    opening: Fragment,
    rest: Option<Fragment>,
}

pub(super) fn mark(page: &mut Page) {
    if !page.fragments.iter().any(|fragment| fragment.text.contains('^')) {
        return;
    }
    for (number, note) in notes(page) {
        let (raised, mark) = (format!("^{number}"), format!("[^{number}]"));
        // Each place where the number is raised, with whether it follows a ten.
        let mut places = Vec::new();
        for (index, fragment) in page.fragments.iter().enumerate().filter(|(_, it)| note.may_belong_to(it)) {
            for (at, _) in fragment.text.match_indices(&raised) {
                let (before, after) = (&fragment.text[..at], &fragment.text[at + raised.len()..]);
                if pattern!("[0-9][.,%]?$").is_match(before)
                    && !pattern!(r"[×x·*] ?10$").is_match(before)
                    && !pattern!(r"^(?:[.,]?[0-9]| ?[=+×−])").is_match(after)
                {
                    places.push((pattern!(r"(?:^|[^0-9.,])10$").is_match(before), index, at));
                }
            }
        }
        // A note has one mark, so a power of ten is none while another may be.
        let is_word_marked = page.fragments.iter().any(|it| it.raised_after_words.contains(&number));
        let has_other = is_word_marked || places.iter().any(|(is_ten, ..)| !is_ten);
        places.retain(|(is_ten, ..)| !(*is_ten && has_other));
        for (_, index, at) in places.iter().rev() {
            page.fragments[*index].text.replace_range(*at..at + raised.len(), &mark);
        }
        if !places.is_empty() {
            note.label(page, &number, &mark);
        }
    }
}

impl Note {
    fn may_belong_to(&self, text: &Fragment) -> bool {
        let size = self.rest.as_ref().unwrap_or(&self.opening).size;
        let is_raised = self.opening.opens_raised || self.opening.size < 0.9 * size;
        text.turn == self.opening.turn && text.y < self.opening.y && (is_raised || size < 0.95 * text.size)
    }

    fn label(&self, page: &mut Page, number: &str, mark: &str) {
        page.fragments.retain(|it| self.rest.as_ref().is_none_or(|rest| rest.order != it.order));
        if let Some(opening) = page.fragments.iter_mut().find(|it| it.order == self.opening.order) {
            self.rest.iter().for_each(|rest| opening.append(rest));
            let text = opening.text.trim_start_matches(number).trim_start_matches(['.', ')', ' ']);
            opening.text = format!("{mark}: {text}");
        }
    }
}

/// The lowest line that opens with each number and goes on with words.
fn notes(page: &Page) -> BTreeMap<String, Note> {
    let mut notes = BTreeMap::new();
    for row in rows(&page.fragments) {
        for (at, opening) in row.iter().enumerate() {
            let Some(found) = pattern!(r"^([0-9]{1,3})([.)]?) ?($|[\p{L}“‘(])").captures(&opening.text) else {
                continue;
            };
            let is_near = |next: &&&Fragment| next.left - opening.right < 4.0 * next.size && !next.is_value();
            let rest = row.get(at + 1).filter(|_| found[3].is_empty()).filter(is_near).map(|rest| (*rest).clone());
            // A number on the line is that of a list's item or a table's row, unless it is at the page's foot.
            let is_raised = opening.opens_raised || rest.as_ref().is_some_and(|rest| opening.size < 0.9 * rest.size);
            let is_at_foot = opening.y > 0.7 * page.upright_size(opening.turn)[1];
            if (is_raised || is_at_foot) && (rest.is_some() || !found[3].is_empty()) {
                notes.insert(found[1].to_owned(), Note { opening: (*opening).clone(), rest });
            }
        }
    }
    notes
}
