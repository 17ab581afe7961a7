//! Reads the main content of a web page.

mod clutter;
mod css;
mod inline;
mod math;
mod render;

use encoding_rs::{Encoding, UTF_8};
use scraper::Html;

use self::render::Links;
use crate::body::compose::Composer;
use crate::body::words::one_line;
use crate::body::{loss, paper};
use crate::contents::{Contents, ReadError};
use crate::limits;
use crate::pattern;
use crate::text::decode;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let (source, warning) = decode(bytes)?;
    if source.trim().is_empty() {
        return Ok(Contents::default());
    }
    let page = parse(&source)?;
    let (main, whole) = (clutter::main_content(&page), page.root_element());
    let (mut composer, sheet) = (Composer::default(), css::Sheet::of(&page));
    render::render(main, &clutter::find(main, &sheet), Links::Dropped, &mut composer)?;
    if composer.is_empty() {
        render::render(whole, &clutter::find_unseen(whole, &sheet), Links::Dropped, &mut composer)?;
    }
    if composer.is_empty() {
        return Err(ReadError::Skipped(
            "the page has no text, perhaps because scripts draw it; print it to PDF from a browser".into(),
        ));
    }
    let title = title(&page, composer.first_heading());
    let cure =
        "the rest is hidden or outside the page's main content, so print it to PDF from a browser to have it all";
    let loss = loss::warning(clutter::letters(whole), composer.letters(), cure);
    let mut contents = composer.finish(&title, warning.into_iter().chain(loss).collect());
    for document in &mut contents.documents {
        paper::describe_by_tags(&mut document.fields, |name| {
            let tags = clutter::selector(&format!(r#"meta[name="citation_{name}" i]"#));
            page.select(&tags).filter_map(|tag| tag.attr("content")).map(str::to_owned).collect()
        });
    }
    Ok(contents)
}

/// Adds all that a browser would show of a chapter or an output. Says how many letters it has, shown or not.
pub(crate) fn append(source: &str, composer: &mut Composer) -> Result<usize, ReadError> {
    append_with(source, Links::Dropped, composer)
}

/// As [`append`], for the body of a mail, whose links are often what it was sent for.
pub(crate) fn append_mail(source: &str, composer: &mut Composer) -> Result<usize, ReadError> {
    append_with(source, Links::Kept, composer)
}

fn append_with(source: &str, links: Links, composer: &mut Composer) -> Result<usize, ReadError> {
    let page = parse(source)?;
    let whole = page.root_element();
    render::render(whole, &clutter::find_unseen(whole, &css::Sheet::of(&page)), links, composer)?;
    Ok(clutter::letters(whole))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(String, Option<String>), ReadError> {
    decode::decode(bytes, declared_encoding(bytes))
}

fn parse(source: &str) -> Result<Html, ReadError> {
    // XHTML may close any element in its opening tag. To an HTML parser, such a script would hold the rest of the page.
    let self_closed = pattern!(
        r#"(?i)<(script|title|style|textarea|iframe)(\s[^<>]*)?/>|<(a|span|div|s|del|td|th)(\s[^<>]*["'\s])?/>"#
    );
    let source = self_closed.replace_all(source, "<$1$3$4></$1$3>");
    check_nesting(&source)?;
    Ok(Html::parse_document(&source))
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let found = pattern!(r#"(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w:-]+)"#).captures(&start)?;
    // A page whose declaration can be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(found[1].as_bytes()).filter(|encoding| encoding.output_encoding() != UTF_8)
}

/// The parser's time grows with the square of the depth, so a page that is too deep is refused before it starts.
fn check_nesting(source: &str) -> Result<(), ReadError> {
    let mut depth = 0_usize;
    for tag in pattern!(r"(?i)</?(?:div|section|article|blockquote|table|ul|ol|dl)[\s>]").find_iter(source) {
        depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        if depth > limits::MAX_NESTING {
            return Err(limits::too_deep());
        }
    }
    Ok(())
}

/// The first heading, if `<title>` only adds the site's name to it. Else `<title>`.
fn title(page: &Html, heading: &str) -> String {
    let title = page.select(&clutter::selector("head > title")).next().map(|title| title.text().collect::<String>());
    let title = one_line(&title.unwrap_or_default());
    let adds_site = title.strip_prefix(heading).is_some_and(|rest| pattern!(r"^ ?[|·•:»–—-]+ ").is_match(rest));
    if adds_site && !heading.is_empty() { heading.to_owned() } else { title }
}
