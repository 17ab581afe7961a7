//! What Word's fields add to their results: a link's address, a symbol, or the value in a form.

use roxmltree::Node;

use crate::office::xml::{attribute, child, find, property};
use crate::office::{symbol_font, wingdings};
use crate::pattern;

/// The instruction of each field that has begun and not ended, from the outermost in. A field may span paragraphs.
#[derive(Default)]
pub(super) struct Fields(Vec<String>);

impl Fields {
    /// Follows one part of a run. Gives the character of a `SYMBOL` field, which has no result.
    pub fn follow(&mut self, part: Node) -> Option<char> {
        match (part.tag_name().name(), attribute(part, "fldCharType")) {
            ("instrText", _) => self.0.last_mut()?.push_str(part.text()?),
            (_, Some("begin")) => self.0.push(String::new()),
            (_, Some("end")) => {
                let instruction = self.0.pop()?;
                let found = pattern!(r#"^\s*(?i:SYMBOL)\s+(\d+).*\\f\s*"([^"]+)""#).captures(&instruction)?;
                return symbol(&found[2], found[1].parse().ok()?);
            }
            _ => {}
        }
        None
    }

    /// Where the text leads that comes next.
    pub fn address(&self) -> Option<String> {
        self.0.iter().rev().take(4).find_map(|instruction| address(instruction))
    }
}

/// Where a `HYPERLINK` instruction leads, unless that is only a place in this document.
pub(super) fn address(instruction: &str) -> Option<String> {
    let arguments = pattern!(r"(?is)^\s*HYPERLINK\s(.*)").captures(instruction)?.get(1)?.as_str();
    let (mut address, mut place) = (None, None);
    for found in pattern!(r#"\\[hmn]\b|(\\[lot]\s*)?(?:"([^"]*)"|(\S+))"#).captures_iter(arguments) {
        let value = found.get(2).or(found.get(3)).map(|value| value.as_str());
        match found.get(1) {
            None => address = address.or(value),
            Some(switch) if switch.as_str().starts_with("\\l") => place = value,
            Some(_) => {}
        }
    }
    Some(with_place(&address?.replace("\\\\", "\\"), place))
}

/// Word keeps what follows the `#` of an address apart from it.
pub(super) fn with_place(address: &str, place: Option<&str>) -> String {
    place.map_or_else(|| address.to_owned(), |place| format!("{address}#{place}"))
}

/// A character of a font of symbols, where it changes the meaning of the words beside it.
pub(super) fn symbol(font: &str, code: u32) -> Option<char> {
    let code = matches!(code, 0..=0xff | 0xf000..=0xf0ff).then_some(code as u8)?;
    if font == "Symbol" { symbol_font::character(code) } else { wingdings::character(font, code) }
}

/// What an older form's check box or drop-down list shows. Its text fields have runs of their own.
pub(super) fn form_value<'a>(field: Node<'a, 'a>) -> Option<&'a str> {
    if let Some(list) = child(field, "ddList") {
        let chosen = property(list, &["result"]).or(property(list, &["default"])).and_then(|at| at.parse().ok());
        return attribute(*find(list, &["listEntry"]).get(chosen.unwrap_or(0_usize))?, "val");
    }
    let check_box = child(field, "checkBox")?;
    let state = child(check_box, "checked").or(child(check_box, "default"));
    Some(if state.is_some_and(|state| !matches!(attribute(state, "val"), Some("0" | "false" | "off"))) {
        "☒"
    } else {
        "☐"
    })
}
