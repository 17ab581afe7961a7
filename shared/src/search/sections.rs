//! Makes a hit of neighbouring chunks, and widens hits to their whole sections.

use super::pick::Pick;
use super::request::Hit;
use crate::Result;
use crate::catalog::{Chunk, Extent};
use crate::shelf::Shelf;

/// The parts of a pick as one chunk.
pub(super) fn joined(pick: &Pick) -> Chunk {
    let mut parts: Vec<&Chunk> = pick.parts.iter().map(super::passing::Passing::chunk).collect();
    parts.sort_by_key(|part| part.bytes.start);
    let mut whole = parts[0].clone();
    for part in &parts[1..] {
        whole.content.extend([part.gap.as_deref().unwrap_or_default(), &part.content]);
        (whole.bytes.end, whole.end_line) = (part.bytes.end, part.end_line);
        whole.ocr |= part.ocr;
    }
    whole.section.take_if(|Extent([start, end], _)| (*start..*end) == whole.bytes);
    whole
}

/// Widens each hit to its section, the best first, for as long as all their text together fits `max_bytes`. A hit that
/// then lies inside a better one is dropped. `picks` are what the hits were made of.
pub(super) fn widen(shelf: Shelf, hits: Vec<Hit>, picks: &[Pick], max_bytes: usize) -> Result<Vec<Hit>> {
    let mut left: Vec<(Hit, &Pick)> = hits.into_iter().zip(picks).collect();
    let mut at = 0;
    while let Some((hit, pick)) = left.get(at) {
        let (best, is_part) = (pick.best(), hit.section.is_some());
        at += 1;
        let Some(extent @ Extent([start, end], lines)) = best.chunk().section.filter(|_| is_part) else { continue };
        let is_inside =
            |other: &Pick| other.best().head() == best.head() && other.best().chunk().section == Some(extent);
        let others: usize = left.iter().filter(|(_, other)| !is_inside(other)).map(|(hit, _)| hit.content.len()).sum();
        if others + end - start > max_bytes {
            continue;
        }
        // The document may have changed since it was searched.
        let Some((head, body)) = shelf.read(&best.head().source)?.filter(|(head, _)| head == best.head()) else {
            continue;
        };
        let Some(text) = body.text.get(start + head.blank_lines()..end + head.blank_lines()) else { continue };
        let page = |byte: usize| body.page_starts.partition_point(|start| *start <= byte).max(1);
        let inside: Vec<_> = left.extract_if(at.., |(_, other)| is_inside(other)).collect();
        let hit = &mut left[at - 1].0;
        if let Some((better, _)) = inside.iter().find(|(other, _)| other.support < hit.support) {
            (hit.support, hit.similarity) = (better.support, better.similarity);
        }
        hit.page = hit.page.map(|_| page(start));
        hit.end_page = hit.page.map(|_| page(end - 1)).filter(|last| Some(*last) != hit.page);
        // Only the passage is known to be the same in those files.
        hit.near_copies.append(&mut hit.copies);
        (hit.content, [hit.start_line, hit.end_line], hit.section, hit.context) = (text.into(), lines, None, None);
    }
    Ok(left.into_iter().map(|(hit, _)| hit).collect())
}
