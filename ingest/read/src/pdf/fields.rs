//! Finds what is shown over a page: the values of form fields, typed notes, stamps, boxes and strokes through text.

use lopdf::{Dictionary, Document, Object};

use super::file::{dictionary, get, inherited, items, name, number, numbers, text_of};
use super::geometry::{Bounds, IDENTITY, NOWHERE, Segment, including};

/// Bits of an annotation's flags, and of a field's.
const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
const ONE_BOX_A_LETTER: u32 = 1 << 24;

pub(super) struct Field<'a> {
    pub bounds: Bounds,
    /// The form that draws it, unless `value` says more truly what a viewer shows.
    pub drawing: Option<&'a Object>,
    /// What to read when nothing is drawn.
    pub value: String,
    pub is_opaque: bool,
}

pub(super) fn on_page<'a>(document: &'a Document, page: &'a Dictionary) -> Vec<Field<'a>> {
    shown(document, page).filter_map(|annotation| field(document, annotation)).collect()
}

/// The filled boxes that a viewer's pen has drawn over the page.
pub(super) fn boxes(document: &Document, page: &Dictionary) -> Vec<Bounds> {
    let is_box = |it: &&Dictionary| {
        name(document, it, b"Subtype") == Some(b"Square")
            && !numbers(document, get(document, it, b"IC")).is_empty()
            && is_opaque(document, it)
    };
    shown(document, page).filter(is_box).filter_map(|it| bounds(document, it)).collect()
}

/// The lines with which a viewer's pen has struck out text. Text may be turned, so each part has one either way.
pub(super) fn strokes(document: &Document, page: &Dictionary) -> Vec<Segment> {
    let mut strokes = Vec::new();
    for annotation in shown(document, page).filter(|it| name(document, it, b"Subtype") == Some(b"StrikeOut")) {
        let corners = numbers(document, get(document, annotation, b"QuadPoints"));
        let parts = corners.chunks(8).map(|corners| including(NOWHERE, corners, IDENTITY));
        for [left, bottom, right, top] in parts.chain(bounds(document, annotation).filter(|_| corners.is_empty())) {
            let (x, y) = (f32::midpoint(left, right), f32::midpoint(bottom, top));
            strokes.extend([[[left, y], [right, y]], [[x, bottom], [x, top]]]);
        }
    }
    strokes
}

fn shown<'a>(document: &'a Document, page: &'a Dictionary) -> impl Iterator<Item = &'a Dictionary> {
    let all = items(document, get(document, page, b"Annots")).into_iter().filter_map(|it| it.as_dict().ok());
    all.filter(|annotation| number(document, annotation, b"F").unwrap_or(0.0) as u32 & HIDDEN == 0)
}

fn bounds(document: &Document, annotation: &Dictionary) -> Option<Bounds> {
    let corners: [f32; 4] = numbers(document, get(document, annotation, b"Rect")).try_into().ok()?;
    Some(including(NOWHERE, &corners, IDENTITY))
}

fn is_opaque(document: &Document, annotation: &Dictionary) -> bool {
    [b"CA", b"ca"].iter().all(|key| number(document, annotation, *key).is_none_or(|alpha| alpha > 0.99))
}

fn field<'a>(document: &'a Document, annotation: &'a Dictionary) -> Option<Field<'a>> {
    let bounds = bounds(document, annotation)?;
    let drawing = dictionary(document, annotation, b"AP").and_then(|drawings| get(document, drawings, b"N"));
    let entry = |key: &[u8]| inherited(document, annotation, key);
    let flags = entry(b"Ff").and_then(|flags| flags.as_i64().ok()).unwrap_or(0) as u32;
    let kind = entry(b"FT").and_then(|kind| kind.as_name().ok());
    let (drawing, value) = match (name(document, annotation, b"Subtype")?, kind) {
        (b"FreeText", _) => (drawing, get(document, annotation, b"Contents").and_then(text_of).unwrap_or_default()),
        (b"Widget", Some(b"Btn")) if flags & PUSH_BUTTON == 0 => {
            let state = name(document, annotation, b"AS").or_else(|| entry(b"V")?.as_name().ok());
            // The buttons of a group share a value, which names the drawing of the one that is chosen.
            let is_its_own = |state: &[u8]| drawing.and_then(|it| it.as_dict().ok()).is_none_or(|it| it.has(state));
            (None, if state.is_some_and(|state| state != b"Off" && is_its_own(state)) { "☒" } else { "☐" }.into())
        }
        (b"Widget", Some(b"Tx" | b"Ch")) if flags & PASSWORD == 0 => {
            let value = value(document, entry(b"V"), entry(b"Opt"));
            // A list draws the choices that were not made too.
            let is_misleading = flags & ONE_BOX_A_LETTER != 0 || kind == Some(b"Ch") || are_drawings_stale(document);
            (drawing.filter(|_| value.is_empty() && kind == Some(b"Tx") || !is_misleading), value)
        }
        (b"Widget", Some(b"Sig")) | (b"Stamp" | b"Watermark", _) => (drawing, String::new()),
        _ => return None,
    };
    Some(Field { bounds, drawing, value, is_opaque: is_opaque(document, annotation) })
}

/// A field's value. A choice is stored as a code, and `options` pair each code with what is shown.
fn value(document: &Document, value: Option<&Object>, options: Option<&Object>) -> String {
    let shown = |code: String| {
        let pairs = items(document, options).into_iter().map(|option| items(document, Some(option)));
        let mut chosen = pairs.filter(|pair| pair.len() == 2 && text_of(pair[0]).as_ref() == Some(&code));
        chosen.next().and_then(|pair| text_of(pair[1])).unwrap_or_else(|| code.clone())
    };
    value.into_iter().chain(items(document, value)).filter_map(text_of).map(shown).collect::<Vec<_>>().join(", ")
}

/// A program that fills a form may leave the old drawings, and ask the viewer to draw them again.
fn are_drawings_stale(document: &Document) -> bool {
    let form = document.catalog().ok().and_then(|catalog| dictionary(document, catalog, b"AcroForm"));
    form.and_then(|form| get(document, form, b"NeedAppearances")?.as_bool().ok()).unwrap_or(false)
}
