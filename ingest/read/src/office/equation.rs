//! Writes an Office equation as it would be typed.

use roxmltree::Node;

use super::xml::{child, find, property};
use crate::body::words::operand;

pub(crate) fn text(parent: Node) -> String {
    let kinds = ["t", "f", "d", "rad", "sup", "sub", "nary", "func", "lim", "m", "eqArr", "acc"];
    find(parent, &kinds).into_iter().map(part).collect()
}

fn part(node: Node) -> String {
    let inner = |name| child(node, name).map(text).unwrap_or_default();
    let each = |parent, separator: &str| find(parent, &["e"]).into_iter().map(text).collect::<Vec<_>>().join(separator);
    let script = |mark: char, text: String| if text.is_empty() { text } else { format!("{mark}{}", operand(&text)) };
    match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().to_owned(),
        "f" if property(node, &["fPr", "type"]) == Some("noBar") => format!("{}; {}", inner("num"), inner("den")),
        "f" => format!(" {}/{} ", operand(&inner("num")), operand(&inner("den"))),
        "rad" => format!("{}√{}", operand(&inner("deg")), operand(&inner("e"))),
        "d" => {
            let mark = |name, usual| property(node, &["dPr", name]).unwrap_or(usual);
            [mark("begChr", "("), &each(node, mark("sepChr", "|")), mark("endChr", ")")].concat()
        }
        "nary" => {
            let sign = property(node, &["naryPr", "chr"]).unwrap_or("∫");
            format!("{sign}{}{} {}", script('_', inner("sub")), script('^', inner("sup")), inner("e"))
        }
        "func" => format!(" {} {}", inner("fName"), inner("e")),
        "m" => {
            format!("[{}]", find(node, &["mr"]).into_iter().map(|row| each(row, ", ")).collect::<Vec<_>>().join("; "))
        }
        "eqArr" => each(node, "; "),
        "acc" => inner("e") + property(node, &["accPr", "chr"]).unwrap_or("\u{302}"),
        "sup" => script('^', text(node)),
        "lim" if node.parent().is_some_and(|parent| parent.tag_name().name() == "limUpp") => script('^', text(node)),
        _ => script('_', text(node)),
    }
}
