//! A bar chart of pincite beside its peers. Each pair of bars has a linear scale of its own, from zero.

use std::fmt::Write;

use super::Figure;
use super::figure::number;

const WIDTH: usize = 960;
const TOP: usize = 58;
const ROW: usize = 42;
const BARS_LEFT: usize = 300;
const LONGEST_BAR: f64 = 330.0;
const COLOURS: [&str; 2] = ["#0b62c4", "#9aa3ad"];

pub(super) fn svg(figures: &[Figure], machine: &str) -> String {
    let drawn = figures.iter().filter(|figure| figure.unit != "%");
    let pairs: Vec<_> = drawn.filter_map(|figure| Some((figure, figure.peer?, figure.advantage()?))).collect();
    let (height, right) = (TOP + ROW * pairs.len() + 30, WIDTH - 20);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>pincite beside its peers</title>
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
<text x="{right}" y="32" text-anchor="end">Times better</text>
<text x="20" y="{}" font-size="11" fill="#57606a">{}. Shorter is better, except for rates.</text>
"##,
        height - 14,
        escaped(machine)
    );
    for ((name, colour), x) in ["pincite", "peer"].into_iter().zip(COLOURS).zip([BARS_LEFT, BARS_LEFT + 90]) {
        let _ = write!(svg, r#"<rect x="{x}" y="21" width="13" height="13" fill="{colour}"/>"#);
        let _ = writeln!(svg, r#"<text x="{}" y="32">{name}</text>"#, x + 19);
    }
    for (row, (figure, theirs, advantage)) in pairs.into_iter().enumerate() {
        let (top, name, advantage) = (TOP + row * ROW, escaped(&figure.name), number(advantage));
        let middle = top + 19;
        let _ = writeln!(svg, r#"<text x="20" y="{middle}">{name}</text>"#);
        let _ =
            writeln!(svg, r#"<text x="{right}" y="{middle}" text-anchor="end" font-weight="bold">{advantage}</text>"#);
        let bars = [(figure.value, String::new()), (theirs, format!(", {}", escaped(&figure.peer_name)))];
        for (((value, whose), colour), y) in bars.into_iter().zip(COLOURS).zip([top, top + 16]) {
            let length = (LONGEST_BAR * value / figure.value.max(theirs)).max(1.0);
            let _ = write!(svg, r#"<rect x="{BARS_LEFT}" y="{y}" width="{length:.1}" height="13" fill="{colour}"/>"#);
            let (x, label) = (BARS_LEFT as f64 + length + 6.0, format!("{} {}{whose}", number(value), figure.unit));
            let _ = writeln!(svg, r#"<text x="{x:.1}" y="{}" font-size="12">{label}</text>"#, y + 11);
        }
    }
    svg + "</svg>\n"
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_in_proportion_and_names_stay_text() {
        let figures = [Figure::new("a <b>", 5.0, "ms").beside(Some(("peer", 50.0))), Figure::new("alone", 1.0, "ms")];
        let svg = svg(&figures, "A & B");
        assert!(svg.contains(r#"width="33.0""#) && svg.contains(r#"width="330.0""#), "{svg}");
        assert!(svg.contains("a &lt;b>") && svg.contains("A &amp; B") && !svg.contains("alone"), "{svg}");
    }
}
