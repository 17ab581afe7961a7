//! Web pages.

use super::{document, refusal, sections};

pub const PAGE: &str = r##"<!doctype html><title>Tapering | The Club</title><style>p { color: red }</style>
<header><a href="/">The Club</a></header><nav><a href="/a">Shop</a></nav><div class="cookie-banner">We use cookies</div>
<form><div><h1>Tapering<a href="#t">¶</a></h1><script>track()</script>
<p>Cut   volume by
<b>half</b> &amp; keep the intensity, for the two weeks that come before the race.<p hidden>Secret
<h2>Steps</h2><ol start=3><li>Rest<ul><li><p>Nap</ul><li>Race</ol><pre>a
  b</pre>
<table><caption>Loads</caption><tr><th>Week<th>Day<th>Km<tr><td rowspan=2>1<td>Mon<td>8<tr><td>Tue<td>5</table>
</div></form><footer>All rights reserved</footer>"##;

#[test]
fn a_page_is_its_content_without_what_surrounds_it() {
    let page = document("a.html", PAGE);
    assert_eq!(page.fields.title, "Tapering");
    assert_eq!(
        page.body.text,
        "# Tapering\n\nCut volume by half & keep the intensity, for the two weeks that come before the race.\n\n\
         ## Steps\n\n3. Rest\n  - Nap\n4. Race\n\n```\na\n  b\n```\n\nLoads\n\n\
         | Week | Day | Km |\n| --- | --- | --- |\n| 1 | Mon | 8 |\n| 1 | Tue | 5 |\n"
    );
    assert!(sections(&page)[1].starts_with("Tapering > Steps: 3. Rest"));
}

#[test]
fn marked_content_wins_but_every_article_of_several_is_kept() {
    assert_eq!(document("a.htm", "<div>Sign in</div><main><p>The whole story.</main>").body.text, "The whole story.\n");
    let posts = document("a.html", "<article>The first and longer post.</article><article>The second.</article>");
    assert!(posts.body.text.contains("first") && posts.body.text.contains("second"));
}

#[test]
fn a_misleading_class_or_a_layout_table_loses_no_text() {
    let page =
        r#"<div class="has-sidebar nav"><table><tr><td><h1>Plan</h1><p>Run far.<td>Walk.<tr><td>End.</table></div>"#;
    assert_eq!(document("a.html", page).body.text, "# Plan\n\nRun far.\n\nWalk.\n\nEnd.\n");
    assert_eq!(document("a.xhtml", r#"<head><script src="a.js"/></head><p>Run far.</p>"#).body.text, "Run far.\n");
}

#[test]
fn the_declared_encoding_serves_unless_the_bytes_are_utf_8() {
    let page = r#"<meta charset="windows-1251"><p>Сон"#;
    assert_eq!(document("a.html", encoding_rs::WINDOWS_1251.encode(page).0).body.text, "Сон\n");
    assert_eq!(document("a.html", page).body.text, "Сон\n");
}

#[test]
fn a_page_with_no_text_or_too_deep_says_so() {
    assert!(refusal("a.html", "<div id=app></div><script>draw()</script>").contains("scripts draw it"));
    assert!(refusal("a.html", "<div>".repeat(200_000)).contains("limit of 2000 levels"));
    assert!(refusal("a.html", "<span>".repeat(3000)).contains("limit of 2000 levels"));
    assert_eq!(document("a.html", "<span>".repeat(1900) + "Deep.").body.text, "Deep.\n");
}

fn text(page: &str) -> String {
    document("a.html", page).body.text.trim().to_owned()
}

#[test]
fn struck_out_words_and_formulas_keep_their_meaning() {
    for (page, shown) in [
        ("<s>10</s>12", "~~10~~12"),
        ("<span style='text-decoration: line-through'>1<b>0</b></span>12", "~~10~~12"),
        ("<del><p>Old.<p>Older.</del>", "~~Old.~~\n\n~~Older.~~"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2"),
        (
            "<math><msup><mn>10</mn><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup><msqrt><mn>2</mn></msqrt></math>",
            "10^(n+1) √2",
        ),
        ("101<sub>2</sub> and H<sub>2</sub>O", "101_2 and H2O"),
        ("<ol type=a reversed><li>Jog<li>Run</ol>", "b. Jog\na. Run"),
    ] {
        assert_eq!(text(page), shown);
    }
}

#[test]
fn a_cell_has_the_value_that_it_shows() {
    for (cells, shown) in [
        ("<td><img alt=Yes><td><img alt=No>", "Yes | No"),
        ("<td><input type=checkbox checked><td><input type=checkbox>", "☒ | ☐"),
        ("<td><i class='fa fa-check' aria-hidden=true></i><td><svg><title>Never</title></svg>", "✓ | Never"),
        ("<td><select><option>S<option selected>M</select><td><input value=7>", "M | 7"),
        ("<td><ul><li>red wine<li>tea</ul><td><s>10</s>12", "red wine; tea | ~~10~~12"),
        ("<td colspan=2>Free", "Free | Free"),
        ("<td><table><tr><td>S<td>1<tr><td>M<td>2</table><td>x", "[S, 1]; [M, 2] | x"),
    ] {
        let table = text(&format!("<table><tr><th>Plan<th>A<th>B<tr><td>One{cells}</table>"));
        assert_eq!(table.lines().last().unwrap(), format!("| One | {shown} |"));
    }
}

#[test]
fn a_cell_that_spans_rows_never_reaches_another() {
    let table = text("<table><tr><td>a<td>b<td rowspan=2>c<tr><td>d<tr><td>e<td>f<td>g</table>");
    assert!(table.ends_with("| d |  | c |\n| e | f | g |"), "{table}");
    let long = text(&format!("<table><tr><th>a<th>b<tr><td rowspan=150>c<td>d{}</table>", "<tr><td>e".repeat(149)));
    assert!(long.ends_with("| c | e |"));
}

#[test]
fn what_a_click_reveals_is_content() {
    for fold in [
        "<button aria-controls=a>Can I pay by cheque?</button><div id=a hidden>Cheques are taken.</div>",
        "<div><a href=#a>Can I pay by cheque?</a></div><div id=a style='display: none'>Cheques are taken.</div>",
        "<div><button>Can I pay by cheque?</button></div><p hidden>Cheques are taken.",
    ] {
        assert_eq!(text(&format!("<p>Help.</p>{fold}")), "Help.\n\nCan I pay by cheque?\n\nCheques are taken.");
    }
}

#[test]
fn a_body_of_links_is_content_but_a_menu_is_not() {
    let links = |name| format!("<li><a href=/a>{name} in winter</a>").repeat(3);
    for list in ["<ul>", "<ul class=toc>", "<nav><ul>"] {
        let page =
            text(&format!("<ul>{}</ul><h1>Reading</h1>{list}{}</ul>", links("Shop"), links("The otters' holts")));
        assert!(page.contains("otters") && !page.contains("Shop"), "{page}");
    }
}

#[test]
fn text_that_the_pages_own_styles_hide_is_left_out() {
    for (rules, marks) in [
        ("", "style='visibility:hidden'"),
        ("", "style='color:red; FONT-SIZE: 0px'"),
        ("", "style='max-height:0;overflow:hidden'"),
        ("", "style='position:absolute;left:-9999px'"),
        (".old{display:none}", "class='a old'"),
        ("<!-- /* a { */ h2, p > #old { content: '}'; visibility: hidden } -->", "id=old"),
        ("@import url(a.css); @media screen and (min-width: 600px) { [data-old] { font: 0/0 a } }", "data-old"),
        ("p .old { display: none } span { display: inline }", "class=old"),
        (".old { display: none !important }", "class=old style='display: inline'"),
        (".old { display: none } @media print { .old { display: inline } }", "class=old"),
    ] {
        let page = format!("<style>{rules}</style><p>It costs <span {marks}>$<b>10</b> </span>$20");
        assert_eq!(text(&page), "It costs $20", "{page}");
    }
    let table =
        "<style>.x{display:none}</style><table><tr><th>a<th>b<tr><td class=x>0<td>1<td>2<i class=x>0</i></table>";
    assert!(text(table).ends_with("| 1 | 2 |"));
}

#[test]
fn text_that_styles_show_after_all_is_kept() {
    for page in [
        "<div style='font-size:0'><p style='font-size:13px'>Open</p></div>",
        "<link rel=stylesheet href=a.css><div style='font-size:0'><p class=a>Open</p></div>",
        "<div style='visibility:hidden'>Shut <p style='visibility:visible'>Open</p></div>",
        "<p style='font-size:0.9em'>Open",
        "<style>.a{display:none} @media (min-width:768px){.b{display:block}}</style><p class='a b'>Open",
        "<style>@media (max-width:600px){.a{display:none}} .a::after{display:none}</style><p class=a>Open",
        "<style media=print>.a{display:none}</style><p class=a>Open",
        "<style>.a{display:none} .a.active{display:block}</style><p class=a>Open",
        "<style>.a{display:none} #b:checked ~ .a{display:block}</style><span id=b></span><p class=a>Open",
        "<style>.a{display:none}</style><div><span onclick=\"go('b')\"></span></div><p class=a id=b>Open",
    ] {
        assert_eq!(text(&format!("<p>Help.</p>{page}")), "Help.\n\nOpen", "{page}");
    }
    assert_eq!(text("<style>#app{visibility:hidden}</style><div id=app><p>Loaded.</div>"), "Loaded.");
    assert_eq!(text("<style>input{display:none}</style><input type=checkbox checked>Paid"), "☒ Paid");
}

#[test]
fn a_class_strikes_and_raises_as_a_tag_does() {
    let rules = "<style>.c1{text-decoration:line-through}.c2{vertical-align:super}</style>";
    assert_eq!(text(&format!("{rules}<span class=c1>40</span>10<span class=c2>3</span>")), "~~40~~10^3");
}
