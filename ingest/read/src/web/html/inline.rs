//! What a person sees of the elements that have no plain text: pictures, controls and formulas.

use scraper::ElementRef;

use super::math;
use crate::body::words::one_line;
use crate::pattern;

/// The text that stands for `element` and all that is in it. `None` for an element whose children say it.
pub(super) fn replacement(element: ElementRef, in_cell: bool) -> Option<String> {
    let named = |name: &'static str| element.descendent_elements().filter(move |inner| inner.value().name() == name);
    let text = |element: ElementRef| one_line(&element.text().collect::<String>());
    let tick = |is_checked| if is_checked { "☒" } else { "☐" }.to_owned();
    let shown = match element.value().name() {
        "br" => return Some("\n".into()),
        "math" => return Some(math::text(element)),
        "img" => description(element, in_cell),
        "input" => match element.attr("type").unwrap_or("text").to_lowercase().as_str() {
            "checkbox" | "radio" => tick(element.attr("checked").is_some()),
            "hidden" | "password" | "submit" | "reset" | "button" | "image" | "file" | "search" => String::new(),
            _ => element.attr("value").unwrap_or_default().to_owned(),
        },
        "select" => {
            let chosen: Vec<String> =
                named("option").filter(|option| option.attr("selected").is_some()).map(text).collect();
            if chosen.is_empty() { named("option").next().map(text).unwrap_or_default() } else { chosen.join(", ") }
        }
        "textarea" | "button" if element.child_elements().next().is_none() => text(element),
        "svg" => named("text").map(text).collect::<Vec<_>>().join(" "),
        _ => format!("{} {}", tick(element.attr("aria-checked")? == "true"), text(element)),
    };
    Some(if shown.is_empty() { shown } else { format!(" {shown} ") })
}

/// What the icon in a cell without text stands for.
pub(super) fn icon(cell: ElementRef) -> String {
    let label = |element: ElementRef| {
        let is_label = element.value().name() == "title"
            || element.attr("aria-hidden") == Some("true")
            || element.value().classes().any(|class| matches!(class, "sr-only" | "visually-hidden"));
        let own = is_label.then(|| element.text().collect::<String>());
        let labels =
            ["aria-label", "alt", "title"].into_iter().filter_map(|name| element.attr(name).map(str::to_owned));
        labels.chain(own).map(|label| one_line(&label)).find(|label| !label.is_empty())
    };
    let sign = |element: ElementRef| {
        let names = ["class", "src"]
            .map(|name| element.attr(name).filter(|name| name.len() < 300).unwrap_or_default())
            .join(" ");
        let is_tick = pattern!(r"(?i)\b(?:check|checkmark|tick|yes)\b").is_match(&names);
        let is_cross = pattern!(r"(?i)\b(?:times|xmark|cross|close)\b|-x\b|\bno\.").is_match(&names);
        (is_tick != is_cross && element != cell).then(|| if is_tick { "✓" } else { "✗" }.to_owned())
    };
    cell.descendent_elements().find_map(label).or_else(|| cell.descendent_elements().find_map(sign)).unwrap_or_default()
}

/// A picture's alternative text, if it describes, or stands for a word or a value. A logo's does neither.
fn description(picture: ElementRef, in_cell: bool) -> String {
    let words = one_line(picture.attr("alt").unwrap_or_default());
    let above = || picture.ancestors().take(2).filter_map(ElementRef::wrap);
    let has_caption =
        above().any(|it| it.value().name() == "figure" || it.value().classes().any(|class| class == "figure"));
    let is_word = || {
        let beside = [picture.prev_sibling(), picture.next_sibling()].into_iter().flatten();
        let in_heading = above().any(|it| matches!(it.value().name(), "h1" | "h2" | "h3" | "h4" | "h5" | "h6"));
        !in_heading && beside.filter_map(|node| node.value().as_text()).any(|text| !text.trim().is_empty())
            || above().next().is_some_and(|parent| matches!(parent.value().name(), "li" | "dd"))
    };
    let describes =
        words.contains(' ') && (words.split(' ').count() >= 4 || !pattern!(r"(?i)logo|icon|avatar").is_match(&words));
    if in_cell || !has_caption && (describes || is_word()) { words } else { String::new() }
}
