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
