//! Outlines a deck, in which a slide's title heads that slide and no other.

use super::fragments::{by_turn, usual_size};
use super::headings::MAX_HEADING_BYTES;
use super::page::Page;
use super::paragraphs::Paragraph;

/// The level of a slide's title. Level 1 is the deck's own.
pub(super) const LEVEL: usize = 2;

/// Whether the pages lie on their long side, and have the shape of a screen or large type.
pub(super) fn is_deck(pages: &[Page]) -> bool {
    let size = usual_size(pages.iter().flat_map(|page| &page.fragments).map(|it| (it.size, it.text.len())));
    let is_slide = |page: &Page| {
        let Some((turn, _)) = by_turn(&page.fragments).into_iter().max_by_key(|(_, all)| all.len()) else {
            return true;
        };
        let [width, height] = page.upright_size(turn);
        let is_screen = [4.0 / 3.0, 1.6, 16.0 / 9.0].iter().any(|ratio| (width / height - ratio).abs() < 0.01);
        width > height && (is_screen || 45.0 * size >= height)
    };
    pages.len() > 1 && pages.iter().all(is_slide)
}

/// Puts the title of the slide on `page` first, and its other headings under it, whatever their sizes on other slides.
pub(super) fn outline(slide: &mut [Paragraph], page: &Page) {
    if slide.iter().any(|paragraph| paragraph.heading_level == Some(1)) {
        return;
    }
    for level in slide.iter_mut().filter_map(|paragraph| paragraph.heading_level.as_mut()) {
        *level = (*level).max(LEVEL + 1);
    }
    if let Some(at) = title(slide, page) {
        slide[at].cells = vec![slide[at].text()];
        slide[at].heading_level = Some(LEVEL);
        slide[..=at].rotate_right(1);
    }
}

/// The largest line near the top, if it stands out from the rest of the slide.
fn title(slide: &[Paragraph], page: &Page) -> Option<usize> {
    let may_be = |it: &Paragraph| {
        let text = &it.cells[0];
        (!it.is_row() || it.cells.len() == 2 && it.cells[1].parse::<u16>().is_ok())
            && !it.is_slanted()
            && it.y < 0.3 * page.upright_size(it.turn)[1]
            && text.len() <= MAX_HEADING_BYTES
            && text.contains(char::is_alphabetic)
            && !text.starts_with('•')
    };
    let rank = |at: &usize| ((slide[*at].size * 2.0).round() as i32, -slide[*at].y as i32);
    let at = (0..slide.len()).filter(|at| may_be(&slide[*at])).max_by_key(rank)?;
    let rest = || slide.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, it)| it);
    let size = usual_size(rest().map(|it| (it.size, it.text().len())));
    let is_bolder = slide[at].is_bold && slide[at].size > 0.97 * size && !rest().all(|it| it.is_bold);
    (slide[at].size > 1.07 * size || is_bolder).then_some(at)
}
