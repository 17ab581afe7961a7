//! Finds what is shown over a page: the values of form fields, typed notes and stamps.

use lopdf::{Dictionary, Document, Object};

use super::file::{dictionary, get, inherited, items, name, number, numbers, text_of};
use super::geometry::Bounds;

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
}

pub(super) fn on_page<'a>(document: &'a Document, page: &'a Dictionary) -> Vec<Field<'a>> {
    let annotations = items(document, get(document, page, b"Annots"));
    annotations.into_iter().filter_map(|annotation| field(document, annotation.as_dict().ok()?)).collect()
}

fn field<'a>(document: &'a Document, annotation: &'a Dictionary) -> Option<Field<'a>> {
    if number(document, annotation, b"F").unwrap_or(0.0) as u32 & HIDDEN != 0 {
        return None;
    }
    let [x, y, other_x, other_y] = numbers(document, get(document, annotation, b"Rect")).try_into().ok()?;
    let bounds = [x.min(other_x), y.min(other_y), x.max(other_x), y.max(other_y)];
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
    Some(Field { bounds, drawing, value })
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
