//! Tells a page's content from what surrounds it. In doubt, text is content.

use std::collections::{HashMap, HashSet};

use scraper::{ElementRef, Html, Node, Selector};

use super::css::{Look, Sheet};
use crate::body::loss;
use crate::pattern;

/// What to leave out of a page, and how the rest looks. Elements are known by the address of their data.
pub(super) struct Clutter {
    left_out: HashSet<*const scraper::node::Element>,
    /// The looks that are not plain.
    looks: HashMap<*const scraper::node::Element, Look>,
}

impl Clutter {
    pub fn holds(&self, element: ElementRef) -> bool {
        self.left_out.contains(&std::ptr::from_ref(element.value()))
    }

    pub fn look(&self, element: ElementRef) -> Look {
        self.looks.get(&std::ptr::from_ref(element.value())).copied().unwrap_or_default()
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
pub(super) fn find(main: ElementRef, sheet: &Sheet) -> Clutter {
    let page = Page::new(main, sheet);
    page.collect(|element| page.is_surrounding(element))
}

/// Only what a browser would not show as text.
pub(super) fn find_unseen(main: ElementRef, sheet: &Sheet) -> Clutter {
    Page::new(main, sheet).collect(|_| false)
}

/// How many letters the page has, hidden or not, outside links and what it marks as its surroundings.
pub(super) fn letters(whole: ElementRef) -> usize {
    let (mut letters, mut waiting) = (0, vec![whole]);
    while let Some(element) = waiting.pop() {
        let name = element.value().name();
        let is_aside =
            matches!(name, "a" | "nav" | "header" | "footer" | "aside" | "button" | "select" | "svg" | "math")
                || has_surrounding_role(element)
                || has_surrounding_name(element);
        if !is_code_or_control(name) && !is_aside {
            letters += element
                .children()
                .filter_map(|node| node.value().as_text())
                .map(|text| loss::letters(text))
                .sum::<usize>();
            waiting.extend(element.child_elements());
        }
    }
    letters
}

fn is_code_or_control(name: &str) -> bool {
    matches!(
        name,
        "head"
            | "script"
            | "style"
            | "noscript"
            | "template"
            | "canvas"
            | "iframe"
            | "object"
            | "video"
            | "audio"
            | "datalist"
            | "dialog"
            | "annotation"
            | "annotation-xml"
            | "rp"
            | "rt"
    )
}

/// What an element is judged against.
struct Page<'a> {
    main: ElementRef<'a>,
    sheet: &'a Sheet,
    size: Size,
    /// The first heading or paragraph, above which a list of links is a menu.
    first_text: Option<ElementRef<'a>>,
    /// The ids of the elements that a button or a link opens.
    opened: HashSet<&'a str>,
}

impl<'a> Page<'a> {
    fn new(main: ElementRef<'a>, sheet: &'a Sheet) -> Self {
        let targets = |element: ElementRef<'a>| {
            let controlled = element.attr("aria-controls").unwrap_or_default().split_whitespace();
            let linked = element.attr("href").and_then(|address| address.strip_prefix('#'));
            let for_scripts = element.value().attrs().filter(|(name, _)| {
                pattern!(r"^(?:onclick|onchange|data-.*(?:tab|target|toggle|panel|open|show).*)$").is_match(name)
            });
            let named =
                for_scripts.flat_map(|(_, value)| value.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)));
            controlled.chain(linked).chain(named.filter(move |name| element.value().id() != Some(name)))
        };
        let first_text = main.descendent_elements().find(|it| matches!(it.value().name(), "h1" | "h2" | "h3" | "p"));
        let opened = main.descendent_elements().flat_map(targets).collect();
        Self { main, sheet, size: measure(main), first_text, opened }
    }

    fn collect(&self, is_clutter: impl Fn(ElementRef) -> bool) -> Clutter {
        let mut clutter = Clutter { left_out: HashSet::new(), looks: HashMap::new() };
        let mut waiting: Vec<_> = self.main.child_elements().map(|child| (child, Look::default(), false)).collect();
        while let Some((element, above, in_code)) = waiting.pop() {
            let mut look = self.sheet.look(element, above);
            let hides = look.is_gone || look.hides_text() && !above.hides_text();
            if hides && (self.opens(element, true) || self.is_whole_page(element)) {
                look = look.revealed();
            }
            if look != Look::default() {
                clutter.looks.insert(std::ptr::from_ref(element.value()), look);
            }
            if look.is_gone || !in_code && (self.is_unseen(element) || is_clutter(element)) {
                clutter.left_out.insert(std::ptr::from_ref(element.value()));
            } else {
                let in_code = in_code || element.value().name() == "pre";
                waiting.extend(element.child_elements().map(|child| (child, look, in_code)));
            }
        }
        clutter
    }

    /// Many pages hide everything until their scripts have run.
    fn is_whole_page(&self, element: ElementRef) -> bool {
        let is_heading = |inner: ElementRef| matches!(inner.value().name(), "main" | "h1");
        let own = measure(element).prose;
        element.value().name() == "body"
            || own > 0 && own == self.size.prose
            || 10 * own > 9 * self.size.prose && element.descendent_elements().any(is_heading)
    }

    fn is_unseen(&self, element: ElementRef) -> bool {
        let name = element.value().name();
        // This hides icons and second copies from a screen reader, but a person sees whatever else it is put on.
        let is_decoration = element.attr("aria-hidden") == Some("true")
            && (measure(element).prose < 80 || element.value().classes().any(|class| class == "katex-html"));
        let is_anchor_sign = name == "a"
            && matches!(element.text().take(3).collect::<String>().trim(), "¶" | "#" | "§" | "↩" | "↩\u{fe0e}");
        is_code_or_control(name)
            || is_decoration && name != "body" && !self.opens(element, self.sheet.hides(element))
            || is_anchor_sign
    }

    /// A closed tab or fold is hidden too, but it is content that a click reveals.
    fn opens(&self, element: ElementRef, is_hidden: bool) -> bool {
        let is_fold = pattern!(r"(?i)accordion|collaps|faq|answer|spoiler|tab-?(?:pane|content)");
        let is_opener = |before: ElementRef| {
            matches!(before.value().name(), "button" | "dt" | "summary")
                || before.attr("onclick").is_some()
                || before
                    .child_elements()
                    .chain([before])
                    .any(|it| it.attr("aria-expanded").is_some() || it.value().name() == "button")
        };
        element.attr("role") == Some("tabpanel")
            || element.attr("aria-labelledby").is_some()
            || element.attr("hidden") == Some("until-found")
            || element.value().id().is_some_and(|id| self.opened.contains(id))
            || is_hidden
                && (element.value().classes().any(|class| is_fold.is_match(class))
                    || element.prev_siblings().find_map(ElementRef::wrap).is_some_and(is_opener)
                    // Wikipedia shows a picture of each formula.
                    || element.child_elements().any(|inner| inner.value().name() == "math"))
    }

    fn is_surrounding(&self, element: ElementRef) -> bool {
        let name = element.value().name();
        let has = |wanted: &str| element.descendent_elements().any(|inner| inner.value().name() == wanted);
        let in_content = || {
            self.main.value().name() != "html"
                || element.ancestors().filter_map(ElementRef::wrap).any(|above| {
                    matches!(above.value().name(), "article" | "section" | "main" | "blockquote" | "figure")
                })
        };
        let is_at_top = self.first_text.is_some_and(|first| element.id() < first.id());
        // In an index or a list of bookmarks, the links are the content.
        let is_the_body = |size: &Size| !is_at_top && size.links >= 3 && size.linked > self.size.prose;
        let is_marked = match name {
            "nav" => true,
            "button" => return !holds_content(element, self.sheet),
            "aside" | "footer" if !in_content() => true,
            "header" if !in_content() => !has("h1"),
            _ => has_surrounding_role(element),
        };
        if is_marked {
            let size = measure(element);
            return 2 * size.prose <= self.size.prose
                && !(is_the_body(&size) && 2 * size.linked > self.size.linked && self.size.prose < 200);
        }
        let if_links = pattern!(r"(?i)(?:^|[-_])(?:nav|menu|sidebar|toc|related|share|social|header|footer)(?:$|[-_])");
        // Generators name a section after its heading, which may well be "Navigation".
        let is_section = name == "section" || element.value().classes().any(|class| class == "section");
        if matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "body" | "tr" | "td" | "th") || is_section {
            false
        } else if has_surrounding_name(element) {
            5 * measure(element).prose < self.size.prose
        } else if names(element).any(|each| if_links.is_match(each)) {
            let size = measure(element);
            size.is_links() && !has("h1") && !is_the_body(&size)
        } else if matches!(name, "ul" | "ol") && is_at_top && !in_content() {
            let size = measure(element);
            size.is_links() && size.linked < self.size.prose + (self.size.linked - size.linked)
        } else {
            false
        }
    }
}

/// The button of a fold holds its heading or its question.
fn holds_content(button: ElementRef, sheet: &Sheet) -> bool {
    let words = button.text().collect::<String>();
    ["aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"].iter().any(|name| button.attr(name).is_some())
        || words.contains('?')
        || words.split_whitespace().count() > 3
        || button.next_siblings().find_map(ElementRef::wrap).is_some_and(|next| sheet.hides(next))
        || button.parent().and_then(ElementRef::wrap).is_some_and(|parent| {
            matches!(parent.value().name(), "h2" | "h3" | "h4" | "h5" | "h6" | "dt" | "th" | "td")
                && parent.text().collect::<String>().trim() == words.trim()
        })
}

fn has_surrounding_role(element: ElementRef) -> bool {
    matches!(element.attr("role"), Some("navigation" | "search" | "contentinfo" | "menu" | "menubar" | "dialog"))
}

fn has_surrounding_name(element: ElementRef) -> bool {
    let always = pattern!(
        r"(?ix) ^(?:(?:site|page|main|top|bottom|global)[-_]?)?
          (?: nav|navbar|navigation|breadcrumbs?|footer|pagination|pager|skip-link|headerlink|sr-only|visually-hidden
            | mw-editsection|navbox|noprint|advert|advertisement|ads?|share-buttons|social-share
            | (?:cookie|consent|gdpr)[-_]?(?:banner|bar|notice|consent|popup) )$"
    );
    names(element).any(|each| always.is_match(each))
}

fn names(element: ElementRef<'_>) -> impl Iterator<Item = &str> {
    element.value().classes().chain(element.value().id())
}

#[derive(Default)]
struct Size {
    /// Bytes of text outside links.
    prose: usize,
    /// Bytes of text inside links.
    linked: usize,
    links: usize,
}

impl Size {
    fn is_links(&self) -> bool {
        self.links >= 3 && self.linked > 4 * self.prose
    }
}

fn measure(element: ElementRef) -> Size {
    let mut size = Size::default();
    let mut waiting = vec![(*element, false)];
    while let Some((node, in_link)) = waiting.pop() {
        match node.value() {
            Node::Text(text) if in_link => size.linked += text.trim().len(),
            Node::Text(text) => size.prose += text.trim().len(),
            Node::Element(inner) if !is_code_or_control(inner.name()) && !matches!(inner.name(), "select" | "svg") => {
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
