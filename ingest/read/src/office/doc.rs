//! Reads a document of Word 6 to 2003. `office_oxide` saves it as `.docx`, so both are read by the same rules.

use std::collections::HashSet;
use std::io::Cursor;
use std::mem::take;

use office_oxide::doc::DocError;
use office_oxide::ir::{DocumentIR, Element, Heading, InlineContent, List, Paragraph, TextSpan};
use office_oxide::{Document, DocumentFormat, OfficeError, create};
use regex::bytes::Regex;

use super::archive::encrypted;
use super::docx;
use crate::contents::{Contents, ReadError, damaged};

/// A lone letter of this size, in half points, is a drop cap.
const DROP_CAP_SIZE: u32 = 56;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let document = Document::from_reader(Cursor::new(bytes.to_vec()), DocumentFormat::Doc).map_err(refusal)?;
    let title = document.as_doc().and_then(|file| file.summary_properties()?.title.clone());
    let mut document = document.to_ir();
    document.metadata.title = title;
    let styled = styled_levels(&document);
    let (mut has_numbers, mut notes) = (false, Vec::new());
    for (number, section) in document.sections.iter_mut().enumerate() {
        section.title = None;
        for (at, mut element) in take(&mut section.elements).into_iter().enumerate() {
            section.elements.extend(match &mut element {
                Element::Heading(heading) if is_guess(heading, (number, at), &styled) => {
                    vec![Element::Paragraph(Paragraph { content: take(&mut heading.content), ..Paragraph::default() })]
                }
                Element::List(list) => {
                    has_numbers |= drop_numbers(list);
                    vec![element]
                }
                Element::Image(_) => Vec::new(),
                Element::Endnote(note) if note.marker.as_deref() == Some("comment") => Vec::new(),
                Element::Footnote(note) | Element::Endnote(note) => {
                    notes.append(&mut note.content);
                    Vec::new()
                }
                Element::TextBox(text_box) => take(&mut text_box.content),
                _ => vec![element],
            });
        }
        section.elements.dedup_by(join_drop_cap);
    }
    // The library does not say where a note is cited, and the notes are no part of the last section.
    if let Some(last) = document.sections.last_mut().filter(|_| !notes.is_empty()) {
        let name = vec![InlineContent::Text(TextSpan::plain("Notes"))];
        last.elements.push(Element::Heading(Heading { level: 1, content: name, ..Heading::default() }));
        last.elements.append(&mut notes);
    }
    let mut saved = Cursor::new(Vec::new());
    create::create_from_ir_to_writer(&document, DocumentFormat::Docx, &mut saved).map_err(damaged)?;
    let mut contents = docx::read(saved.get_ref())?;
    let losses = [
        (document.metadata.text_truncated, "some of its text"),
        (has_numbers, "the numbers of its lists"),
        (has_choices(bytes), "its check boxes and drop-down lists"),
    ];
    let lost = losses.iter().filter(|(is_lost, _)| *is_lost);
    contents.warnings.extend(lost.map(|(_, what)| format!("{what} could not be read; save it as .docx")));
    Ok(contents)
}

fn refusal(error: OfficeError) -> ReadError {
    match error {
        OfficeError::Doc(DocError::Encrypted) => encrypted(),
        OfficeError::Doc(DocError::UnsupportedVersion(_) | DocError::MissingStream(_)) => ReadError::Failed(
            "it is cut off, encrypted or not from Word 6 to 2003; save it as .docx without a password".into(),
        ),
        other => damaged(other),
    }
}

/// The levels at which there are headings that only a style can have made.
///
/// The library also takes a section's short first line for level 1, and any short line in capitals for level 2. It does
/// not say which headings it has guessed.
fn styled_levels(document: &DocumentIR) -> HashSet<u8> {
    let level = |(at, element): (usize, &Element)| match element {
        Element::Heading(it) if (at > 0 || it.level > 1) && (it.level != 2 || !is_in_capitals(it)) => Some(it.level),
        _ => None,
    };
    document.sections.iter().flat_map(|section| section.elements.iter().enumerate().filter_map(level)).collect()
}

/// Whether the heading at this place in a section may be a guess, and is unlike a title or the `styled` headings.
fn is_guess(heading: &Heading, (section, at): (usize, usize), styled: &HashSet<u8>) -> bool {
    match heading.level {
        1 => {
            let is_prose = spans(&heading.content).any(|span| span.hyperlink.is_some() || span.text.ends_with(':'));
            at == 0 && styled.is_empty() && (section > 0 || is_prose || letters(heading).nth(1).is_none())
        }
        2 => is_in_capitals(heading) && (styled.contains(&2) || letters(heading).next().is_none()),
        _ => false,
    }
}

fn is_in_capitals(heading: &Heading) -> bool {
    letters(heading).all(char::is_uppercase)
}

fn letters(heading: &Heading) -> impl Iterator<Item = char> {
    spans(&heading.content).flat_map(|span| span.text.chars()).filter(|c| c.is_alphabetic())
}

fn spans(content: &[InlineContent]) -> impl Iterator<Item = &TextSpan> {
    content.iter().filter_map(|part| if let InlineContent::Text(span) = part { Some(span) } else { None })
}

/// Moves the words of `next` behind the drop cap `before` it, and says whether there was one.
fn join_drop_cap(next: &mut Element, before: &mut Element) -> bool {
    let (
        Element::Paragraph(next),
        Element::Paragraph(Paragraph { content, .. }) | Element::Heading(Heading { content, .. }),
    ) = (next, &mut *before)
    else {
        return false;
    };
    let is_large_letter =
        |span: &TextSpan| span.text.chars().count() == 1 && span.font_size_half_pt >= Some(DROP_CAP_SIZE);
    let is_drop_cap = matches!(&content[..], [InlineContent::Text(span)] if is_large_letter(span));
    if is_drop_cap {
        next.content.splice(..0, take(content));
        *before = Element::Paragraph(take(next));
    }
    is_drop_cap
}

/// Says whether the list had numbers. The library counts from the start again after each paragraph between items,
/// which would give a clause a wrong number.
fn drop_numbers(list: &mut List) -> bool {
    (list.style, list.start_number) = (None, None);
    for inner in list.items.iter_mut().filter_map(|item| item.nested.as_mut()) {
        drop_numbers(inner);
    }
    take(&mut list.ordered)
}

/// Whether it has the instruction of such a form field, in one byte a letter or in two.
fn has_choices(bytes: &[u8]) -> bool {
    let instruction = Regex::new(r"F\x00?O\x00?R\x00?M\x00?(?:C\x00?H\x00?E\x00?C\x00?K|D\x00?R\x00?O\x00?P)");
    instruction.is_ok_and(|instruction| instruction.is_match(bytes))
}
