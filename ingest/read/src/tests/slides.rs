//! The order of a slide's boxes, in PowerPoint and OpenDocument decks.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::packages::{all, links, odf, pptx, shape, zip};
use super::{document, refusal, sections};

/// A box's left, top, width and height in points, and its lines. A `*` in front makes them bold.
type TextBox = ([i64; 4], String);

fn frame([x, y, width, height]: [i64; 4], corner: &str, size: &str) -> String {
    let [x, y, width, height] = [x, y, width, height].map(|points| points * 12_700);
    format!(r#"<{corner} x="{x}" y="{y}"/><{size} cx="{width}" cy="{height}"/>"#)
}

fn office_box((place, text): &TextBox) -> String {
    let bold = u8::from(text.starts_with('*'));
    let lines =
        all(text.trim_start_matches('*').lines(), |it| format!(r#"<p><r><rPr b="{bold}"/><t>{it}</t></r></p>"#));
    format!("<sp><spPr><xfrm>{}</xfrm></spPr><txBody>{lines}</txBody></sp>", frame(*place, "off", "ext"))
}

fn open_box(([x, y, width, height], text): &TextBox) -> String {
    let style = if text.starts_with('*') { "Bold" } else { "" };
    let lines = all(text.trim_start_matches('*').lines(), |line| format!(r#"<p style-name="{style}">{line}</p>"#));
    let left = *x as f64 / 72.0;
    format!(r#"<draw:frame x="{left}in" y="{y}pt" width="{width}pt" height="{height}pt">{lines}</draw:frame>"#)
}

/// A deck of one slide, with its links and the `others` that they lead to.
pub fn one_slide(shapes: &str, targets: &[(&str, &str)], others: &[(&str, String)]) -> Vec<u8> {
    let own = [
        (
            "ppt/presentation.xml",
            "<presentation xmlns:r='r'><sldIdLst><sldId r:id='r0'/></sldIdLst></presentation>".into(),
        ),
        ("ppt/_rels/presentation.xml.rels", links(&[("slide", "1.xml")])),
        ("ppt/1.xml", format!("<sld xmlns:r='r'>{shapes}</sld>")),
        ("ppt/_rels/1.xml.rels", links(targets)),
    ];
    zip([&own, others].concat())
}

/// The sections of a deck of these slides, which are the same in both formats.
fn read(slides: &[(String, Vec<TextBox>)]) -> Vec<String> {
    let office = slides.iter().map(|(title, boxes)| (all(boxes, office_box) + &shape("title", title), String::new()));
    let open = all(slides, |(title, boxes)| {
        let title = format!(r#"<draw:frame class="title"><p>{title}</p></draw:frame>"#);
        format!("<draw:page>{}{title}</draw:page>", all(boxes, open_box))
    });
    let styles = r#"<style name="Bold"><text-properties font-weight="bold"/></style>"#;
    let found = sections(&document("a.pptx", pptx(&office.collect::<Vec<_>>(), "")));
    assert_eq!(sections(&document("a.odp", odf("presentation", styles, &open))), found);
    found
}

/// The text of a slide whose boxes stand in these rows and have these widths, with `/` between blocks.
fn grid(widths: &[i64], rows: &[&[&str]]) -> String {
    let mut boxes = Vec::new();
    for (row, cells) in (0..).zip(rows) {
        for (column, text) in cells.iter().enumerate() {
            let (left, place) = (widths[..column].iter().sum(), text.strip_prefix("wide "));
            let width = if place.is_some() { widths.iter().sum() } else { widths[column] };
            boxes.push(([left, 50 * row, width - 10, 45], place.unwrap_or(text).to_owned()));
        }
    }
    boxes.reverse();
    read(&[("T".into(), boxes)]).concat().trim_start_matches("T: ").replace("\n\n", "/")
}

#[test]
fn boxes_are_read_column_by_column() {
    assert_eq!(grid(&[300, 300], &[&["Do", "Avoid"], &["Walk\nCycle", "Squat\nRun"]]), "Do/Walk/Cycle/Avoid/Squat/Run");
    assert_eq!(
        grid(&[300, 300], &[&["wide Knees"], &["*Do", "*Avoid"], &["Walk", "Squat"], &["Cycle", ""], &["wide Ask"]]),
        "Knees/Do/Walk/Cycle/Avoid/Squat/Ask"
    );
    assert_eq!(grid(&[200; 3], &[&["42%", "7", "-3"], &["won", "drawn", "goals"]]), "42%/won/7/drawn/-3/goals");
    assert_eq!(
        grid(&[300, 300], &[&["*Week 1"], &["a", "b"], &["c", "d"], &["*Week 2"], &["e", "f"]]),
        "Week 1/a/c/b/d/Week 2/e/f"
    );
}

#[test]
fn a_label_on_the_left_keeps_its_row() {
    assert_eq!(grid(&[100, 500], &[&["Mon", "Squat"], &["Tue", "Row"]]), "Mon/Squat/Tue/Row");
    assert_eq!(grid(&[300, 300], &[&["*Mon", "Squat"], &["*Tue", "Row"]]), "Mon/Squat/Tue/Row");
    assert_eq!(grid(&[300, 300], &[&["Mon:", "Squat"], &["Tue:", "Row"]]), "Mon:/Squat/Tue:/Row");
    assert_eq!(grid(&[300, 300], &[&["Squat", "80 kg"], &["Row", "−5%"]]), "Squat/80 kg/Row/−5%");
    assert_eq!(
        grid(&[200; 3], &[&["", "Sets", "Kg"], &["Squat", "3", "80"], &["Row", "4", "45"]]),
        "|  | Sets | Kg |\n| --- | --- | --- |\n| Squat | 3 | 80 |\n| Row | 4 | 45 |"
    );
    assert_eq!(
        grid(&[50, 250, 50, 250], &[&["1", "Jog", "3", "Lift"], &["2", "Skip", "4", "Rest"]]),
        "1/Jog/2/Skip/3/Lift/4/Rest"
    );
}

#[test]
fn a_number_on_a_box_comes_before_it() {
    let boxes =
        [([0, 0, 200, 100], "Jog"), ([300, 0, 200, 100], "Skip"), ([460, 70, 30, 20], "2."), ([90, 5, 30, 20], "1.")];
    let slide = ("T".into(), boxes.map(|(place, text)| (place, text.into())).into());
    assert_eq!(read(&[slide]), ["T: 1.\n\nJog\n\n2.\n\nSkip"]);
}

#[test]
fn a_charts_series_without_categories_shares_the_others() {
    let series = |name, more| format!(r#"<ser><tx><v>{name}</v></tx>{more}<val><pt idx="0"><v>4</v></pt></val></ser>"#);
    let chart =
        format!("<chart>{}{}</chart>", series("Won", r#"<cat><pt idx="0"><v>May</v></pt></cat>"#), series("Lost", ""));
    let deck = pptx(&[(r#"<graphicFrame><chart r:id="r1"/></graphicFrame>"#.into(), String::new())], &chart);
    assert!(document("a.pptx", deck).body.text.ends_with("| May | 4 | 4 |\n"));
}

#[test]
fn smart_art_keeps_each_item_under_its_own_label() {
    let boxes = all(["Do", "Avoid", "Cycle", "Squat", "Walk"], |it| {
        format!(r#"<pt modelId="{it}"><p><r><t>{it}</t></r></p></pt>"#)
    });
    let ties = [
        ("Do", "Cycle", 1),
        ("0", "Avoid", 1),
        ("Avoid", "Squat", 0),
        ("Do", "Walk", 0),
        ("0", "Do", 0),
        ("Walk", "Do", 0),
    ];
    let ties = all(ties, |(above, own, place)| format!(r#"<cxn srcId="{above}" destId="{own}" srcOrd="{place}"/>"#));
    let deck = one_slide(
        r#"<graphicFrame><relIds r:dm="r0"/></graphicFrame>"#,
        &[("diagramData", "data.xml")],
        &[("ppt/data.xml", format!(r#"<dataModel>{boxes}<pt modelId="0" type="doc"/>{ties}</dataModel>"#))],
    );
    assert_eq!(sections(&document("a.pptx", deck)), [": - Do\n  - Walk\n  - Cycle\n- Avoid\n  - Squat"]);
}

#[test]
fn a_header_with_an_empty_corner_stays_the_header() {
    let rows = all([["", "Kg"], ["Squat", "80"]], |row| {
        format!("<tr>{}</tr>", all(row, |it| format!("<tc><p><r><t>{it}</t></r></p></tc>")))
    });
    let deck = one_slide(&format!("<graphicFrame><tbl>{rows}</tbl></graphicFrame>"), &[], &[]);
    assert_eq!(document("a.pptx", deck).body.text, "|  | Kg |\n| --- | --- |\n| Squat | 80 |\n");
}

#[test]
fn a_box_stands_where_its_layout_or_its_group_puts_it() {
    let placed = |index, inner: &str| format!(r#"<sp><nvSpPr><nvPr><ph idx="{index}"/></nvPr></nvSpPr>{inner}</sp>"#);
    let at = |place| format!("<spPr><xfrm>{}</xfrm></spPr>", frame(place, "off", "ext"));
    let says = |words| format!("<spPr/><txBody><p><r><t>{words}</t></r></p></txBody>");
    let group = format!(
        "<grpSp><grpSpPr><xfrm>{}{}</xfrm></grpSpPr>{}</grpSp>",
        frame([400, 100, 300, 50], "off", "ext"),
        frame([0, 0, 30, 5], "chOff", "chExt"),
        office_box(&([0, 0, 30, 5], "Squat".into()))
    );
    let hidden = format!(r#"<sp><nvSpPr><cNvPr hidden="1"/></nvSpPr>{}</sp>"#, says("Unseen"));
    let slide =
        [group, placed(2, &says("Avoid")), placed(1, &says("Do")), office_box(&([0, 100, 300, 50], "Walk".into()))];
    let file = one_slide(
        &(slide.concat() + &hidden),
        &[("slideLayout", "layout.xml")],
        &[
            ("ppt/layout.xml", format!("<sldLayout>{}</sldLayout>", placed(2, &at([400, 0, 300, 50])))),
            ("ppt/_rels/layout.xml.rels", links(&[("slideMaster", "master.xml")])),
            ("ppt/master.xml", shape("body", "").replace("<txBody>", &(at([0, 0, 300, 50]) + "<txBody>"))),
        ],
    );
    assert_eq!(sections(&document("a.pptx", file)), [": - Do\n\nWalk\n\n- Avoid\n\nSquat"]);
}

#[test]
fn an_opendocument_deck_is_cited_by_slide_with_its_lists_tables_and_notes() {
    let placed = |class, inner: &str| format!(r#"<draw:frame class="{class}">{inner}</draw:frame>"#);
    let row =
        |a, b| format!("<table-row><table-cell><p>{a}</p></table-cell><table-cell><p>{b}</p></table-cell></table-row>");
    let pages = [
        placed("title", "<p>Winter plan</p>") + &placed("subtitle", "<p>Club 7</p>"),
        [
            placed("title", "<p>Aims</p>"),
            placed("outline", r#"<list><list-item><p><a href="https://example.org/a">Rest</a></p></list-item></list>"#),
            placed("table", &format!("<table>{}{}</table>", row("Day", "Kg"), row("Mon", "80"))),
            placed("page-number", "<p>2</p>"),
            format!("<notes>{}</notes>", placed("notes", "<p>Speak slowly.</p>")),
        ]
        .concat(),
    ];
    let file = odf("presentation", "", &all(pages, |page| format!("<draw:page>{page}</draw:page>")));
    let deck = document("a.odp", &file);
    assert_eq!(
        sections(&deck),
        [
            "Winter plan: Club 7",
            "Aims: - [Rest](https://example.org/a)\n\n| Day | Kg |\n| --- | --- |\n| Mon | 80 |\n\nNotes: Speak slowly."
        ]
    );
    assert_eq!((&*deck.fields.title, deck.body.sections[1].locator.as_ref().unwrap().slide), ("Winter plan", Some(2)));
    assert!(refusal("a.odp", &file[..200]).contains("cut off"));
    assert!(refusal("a.odp", odf("text", "", "")).contains("true extension"));
}

/// The "every word" property on slides in columns, whose boxes are placed by hand and made in any order.
#[test]
fn every_word_of_a_slide_in_columns_keeps_its_sign_its_label_and_its_heading() {
    for seed in 0..100 {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut slides, mut expected) = (Vec::new(), Vec::new());
        for slide in 0..random.random_range(1..4) {
            let (columns, mut boxes) = (random.random_range(2..5), Vec::<TextBox>::new());
            let (width, bold) = (900 / columns, if random.random() { "*" } else { "" });
            let (has_lead, is_aligned): (bool, bool) = (random.random(), random.random());
            boxes.extend((has_lead).then(|| ([0, 60, 900, 30], format!("lead{slide}"))));
            for column in 0..columns {
                let mut top = 100;
                for item in 0..random.random_range(2..6) {
                    let (sign, value) =
                        (["−", "-", "+", "±", ""][random.random_range(0..5)], random.random_range(1..999));
                    let (height, text) = match item {
                        0 => (30, format!("{bold}label{slide}x{column}")),
                        _ if seed % 3 == 0 => (50, format!("{sign}{value}.{slide}{column}{item}")),
                        _ => (50, format!("w{slide}x{column}x{item} {sign}{value}\nw{value}")),
                    };
                    let height = if is_aligned { height } else { height + random.random_range(0..30) };
                    let [right, down, wider] = [(); 3].map(|()| random.random_range(-6..6));
                    boxes.push(([column * width + right, top + down, width + wider, height], text));
                    top += height;
                }
            }
            boxes.extend(random.random_bool(0.5).then(|| ([0, 500, 900, 30], format!("source{slide}"))));
            let lines: Vec<&str> = boxes.iter().flat_map(|(_, text)| text.trim_start_matches('*').lines()).collect();
            expected.push(format!("title{slide}: {}", lines.join("\n\n")));
            boxes.shuffle(&mut random);
            slides.push((format!("title{slide}"), boxes));
        }
        assert_eq!(read(&slides), expected, "seed {seed}");
    }
}
