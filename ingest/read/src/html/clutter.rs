//! Tells a page's content from what surrounds it. In doubt, text is content.

use std::collections::HashSet;

use scraper::{ElementRef, Html, Node, Selector};

use crate::pattern::pattern;

/// Elements to leave out, by the address of their data.
pub(super) struct Clutter(HashSet<*const scraper::node::Element>);

impl Clutter {
    pub fn holds(&self, element: ElementRef) -> bool {
        self.0.contains(&std::ptr::from_ref(element.value()))
    }
}

/// The element that the page marks as its content, if it holds a fair share of the prose. Else the whole page.
pub(super) fn main_content(page: &Html) -> ElementRef<'_> {
    let whole = page.root_element();
    let prose = measure(whole).prose;
    let marked = [("main, [role=main]", 5), ("article", 2), ("#content, #main, #main-content, .main-content", 2)];
    let only = |(marks, share): (&str, usize)| {
        let found: Vec<_> = page.select(&selector(marks)).take(100).map(|each| (measure(each).prose, each)).collect();
        let (own, largest) = *found.iter().max_by_key(|(own, _)| *own)?;
        let is_inside = |other: ElementRef| other == largest || other.ancestors().any(|above| above == *largest);
        let beside: usize = found.iter().filter(|(_, other)| !is_inside(*other)).map(|(own, _)| own).sum();
        (own * share > prose && beside * 10 < own).then_some(largest)
    };
    marked.into_iter().find_map(only).unwrap_or(whole)
}

/// Scripts, controls, hidden elements and navigation under `main`.
pub(super) fn find(main: ElementRef) -> Clutter {
    let prose = measure(main).prose;
    collect(main, |element| is_unseen(element) || is_surrounding(element, main, prose))
}

/// Only what a browser would not show as text.
pub(super) fn find_unseen(main: ElementRef) -> Clutter {
    collect(main, is_unseen)
}

fn collect(main: ElementRef, is_clutter: impl Fn(ElementRef) -> bool) -> Clutter {
    let mut clutter = HashSet::new();
    let mut waiting: Vec<_> = main.child_elements().collect();
    while let Some(element) = waiting.pop() {
        if is_clutter(element) {
            clutter.insert(std::ptr::from_ref(element.value()));
        } else if element.value().name() != "pre" {
            waiting.extend(element.child_elements());
        }
    }
    Clutter(clutter)
}

fn is_code_or_control(name: &str) -> bool {
    matches!(
        name,
        "head"
            | "script"
            | "style"
            | "noscript"
            | "template"
            | "svg"
            | "canvas"
            | "iframe"
            | "object"
            | "video"
            | "audio"
            | "select"
            | "textarea"
            | "datalist"
            | "dialog"
            | "annotation"
            | "annotation-xml"
            | "rp"
            | "rt"
    )
}

fn is_unseen(element: ElementRef) -> bool {
    let name = element.value().name();
    // A closed tab or fold is hidden too, but it is content that a click reveals.
    let opens = element.attr("role") == Some("tabpanel")
        || element.attr("aria-labelledby").is_some()
        || element.attr("hidden") == Some("until-found");
    let is_hidden = element.attr("hidden").is_some()
        || element.attr("aria-hidden") == Some("true")
        || element.attr("style").is_some_and(|style| pattern!(r"(?i)display\s*:\s*none").is_match(style));
    let is_anchor_sign =
        name == "a" && matches!(element.text().take(3).collect::<String>().trim(), "¶" | "#" | "§" | "↩" | "↩\u{fe0e}");
    is_code_or_control(name) || is_hidden && !opens && name != "body" || is_anchor_sign
}

fn is_surrounding(element: ElementRef, main: ElementRef, all_prose: usize) -> bool {
    let name = element.value().name();
    let has = |wanted: &str| element.descendent_elements().any(|inner| inner.value().name() == wanted);
    let in_content = || {
        main.value().name() != "html"
            || element
                .ancestors()
                .filter_map(ElementRef::wrap)
                .any(|above| matches!(above.value().name(), "article" | "section" | "main" | "blockquote" | "figure"))
    };
    let is_marked = match name {
        "nav" => true,
        // The button of a fold holds its heading or its question.
        "button" => element.attr("aria-expanded").is_none() && element.attr("aria-controls").is_none(),
        "aside" | "footer" if !in_content() => true,
        "header" if !in_content() => !has("h1"),
        _ => {
            matches!(
                element.attr("role"),
                Some("navigation" | "search" | "contentinfo" | "menu" | "menubar" | "dialog")
            )
        }
    };
    if is_marked {
        return 2 * measure(element).prose <= all_prose;
    }
    let names = || element.value().classes().chain(element.value().id());
    let always = pattern!(
        r"(?ix) ^(?:(?:site|page|main|top|bottom|global)[-_]?)?
          (?: nav|navbar|navigation|breadcrumbs?|footer|pagination|pager|skip-link|headerlink|sr-only|visually-hidden
            | mw-editsection|navbox|noprint|advert|advertisement|ads?|share-buttons|social-share
            | (?:cookie|consent|gdpr)[-_]?(?:banner|bar|notice|consent|popup) )$"
    );
    let if_links = pattern!(r"(?i)(?:^|[-_])(?:nav|menu|sidebar|toc|related|share|social|header|footer)(?:$|[-_])");
    // Generators name a section after its heading, which may well be "Navigation".
    let is_section = name == "section" || element.value().classes().any(|class| class == "section");
    if matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "body") || is_section {
        false
    } else if names().any(|each| always.is_match(each)) {
        5 * measure(element).prose < all_prose
    } else if names().any(|each| if_links.is_match(each)) || matches!(name, "ul" | "ol") && !in_content() {
        let size = measure(element);
        size.links >= 3 && size.linked > 4 * size.prose && !has("h1")
    } else {
        false
    }
}

#[derive(Default)]
struct Size {
    /// Bytes of text outside links.
    prose: usize,
    /// Bytes of text inside links.
    linked: usize,
    links: usize,
}

fn measure(element: ElementRef) -> Size {
    let mut size = Size::default();
    let mut waiting = vec![(*element, false)];
    while let Some((node, in_link)) = waiting.pop() {
        match node.value() {
            Node::Text(text) if in_link => size.linked += text.trim().len(),
            Node::Text(text) => size.prose += text.trim().len(),
            Node::Element(inner) if !is_code_or_control(inner.name()) => {
                let is_link = inner.name() == "a" && inner.attr("href").is_some();
                size.links += usize::from(is_link);
                waiting.extend(node.children().map(|child| (child, in_link || is_link)));
            }
            _ => {}
        }
    }
    size
}

pub(super) fn selector(source: &str) -> Selector {
    Selector::parse(source).expect("the selector is valid")
}
