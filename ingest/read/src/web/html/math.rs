//! Writes MathML as it would be typed.

use scraper::ElementRef;

use crate::body::words::operand;

pub(super) fn text(element: ElementRef) -> String {
    let parts: Vec<String> = element.child_elements().map(text).collect();
    let nth = |at: usize| operand(parts.get(at).map_or("", String::as_str));
    let base = || parts.first().map_or("", |base| base.trim());
    match element.value().name() {
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        "mspace" => " ".into(),
        "mfrac" => format!(" {}/{} ", nth(0), nth(1)),
        "msup" | "mover" => format!("{}^{} ", nth(0), nth(1)),
        "msub" | "munder" => format!("{}_{} ", base(), nth(1)),
        "msubsup" | "munderover" => format!("{}_{}^{} ", base(), nth(1), nth(2)),
        "msqrt" => format!("√{} ", operand(&parts.concat())),
        "mroot" => format!(" {}√{} ", nth(1), nth(0)),
        "mfenced" => {
            [element.attr("open").unwrap_or("("), &parts.join(", "), element.attr("close").unwrap_or(")")].concat()
        }
        "mtable" => format!("[{}]", parts.join("; ")),
        "mtr" => parts.join(", "),
        // The invisible signs for a product or a function's call keep their operands apart.
        _ if parts.is_empty() => {
            element.text().collect::<String>().trim().replace(|c| ('\u{2061}'..='\u{2064}').contains(&c), " ")
        }
        _ => parts.concat(),
    }
}
