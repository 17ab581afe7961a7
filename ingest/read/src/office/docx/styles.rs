//! What a document's styles and numbering make of a paragraph.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use crate::body::words::spell_number;
use crate::office::xml::{attribute, child, property, switch};

/// What a paragraph is.
#[derive(PartialEq, Eq)]
pub(super) enum Role {
    Title,
    Heading(usize),
    /// A line of the table of contents, which only repeats a heading.
    Contents,
    /// An entry of a bibliography.
    Citation,
    Text,
}

pub(super) struct Styles<'a> {
    by_id: HashMap<&'a str, Node<'a, 'a>>,
    /// Each list, and the definition that it may share with others.
    lists: HashMap<&'a str, (Node<'a, 'a>, Node<'a, 'a>)>,
    /// The last number given at each level of each definition. Lists that share one go on from each other.
    counters: HashMap<&'a str, [Option<usize>; 9]>,
    /// The lists and levels that have had an item, and so have made any new start of their own.
    begun: HashSet<(&'a str, usize)>,
}

impl<'a> Styles<'a> {
    pub fn new(styles: Option<Node<'a, 'a>>, numbering: Option<Node<'a, 'a>>) -> Self {
        let by = |part: Option<Node<'a, 'a>>, id: &'static str| {
            part.into_iter().flat_map(|part| part.children()).filter_map(move |node| Some((attribute(node, id)?, node)))
        };
        let definitions: HashMap<_, _> = by(numbering, "abstractNumId").collect();
        let lists = by(numbering, "numId")
            .filter_map(|(id, list)| Some((id, (list, *definitions.get(property(list, &["abstractNumId"])?)?))));
        let by_id = by(styles, "styleId").collect();
        Self { by_id, lists: lists.collect(), counters: HashMap::new(), begun: HashSet::new() }
    }

    pub fn role(&self, paragraph: Node<'a, 'a>) -> Role {
        let of_name = |name: &str| {
            // Word stores built-in names in English, whatever language it shows.
            let name = name.to_lowercase().replace(' ', "");
            let level = |prefix| name.strip_prefix(prefix).and_then(|level| level.parse().ok());
            let title = (name == "title").then_some(Role::Title);
            title
                .or(name.ends_with("bibliography").then_some(Role::Citation))
                .or(level("heading").map(Role::Heading))
                .or(level("toc").map(|_| Role::Contents))
        };
        let of_node = |node| {
            let level = property(node, &["pPr", "outlineLvl"]).and_then(|level| level.parse::<usize>().ok());
            let outlined = level.map(|level| if level < 9 { Role::Heading(level + 1) } else { Role::Text });
            property(node, &["name"]).and_then(of_name).or(outlined)
        };
        let of_id = || property(paragraph, &["pPr", "pStyle"]).and_then(of_name);
        self.inherited(paragraph).find_map(of_node).or_else(of_id).unwrap_or(Role::Text)
    }

    /// Whether a switch such as `b` for bold is on, in the run itself or by a style.
    pub fn is_on(&self, paragraph: Node<'a, 'a>, run: Node<'a, 'a>, name: &str) -> bool {
        let by_style = |node| self.inherited(node).skip(1).find_map(|style| switch(style, name)).unwrap_or(false);
        // A run's style reverses what its paragraph's style has switched on.
        switch(run, name).unwrap_or_else(|| by_style(run) != by_style(paragraph))
    }

    pub fn is_raised(&self, paragraph: Node<'a, 'a>, run: Node<'a, 'a>) -> bool {
        let mut settings = self.inherited(run).chain(self.inherited(paragraph));
        settings.find_map(|node| property(node, &["rPr", "vertAlign"])) == Some("superscript")
    }

    pub fn font(&self, run: Node<'a, 'a>) -> &'a str {
        let of_node = |node| attribute(child(child(node, "rPr")?, "rFonts")?, "ascii");
        self.inherited(run).find_map(of_node).unwrap_or_default()
    }

    /// Whether the paragraph's own mark is hidden or deleted, and its number with it.
    pub fn is_hidden(&self, paragraph: Node<'a, 'a>) -> bool {
        child(paragraph, "pPr").is_some_and(|mark| {
            let is_deleted = ["del", "moveFrom"].iter().any(|change| switch(mark, change).is_some());
            is_deleted || self.is_on(paragraph, mark, "vanish")
        })
    }

    /// Whether it only holds the large first letter of the next paragraph.
    pub fn is_drop_cap(&self, paragraph: Node<'a, 'a>) -> bool {
        let of_node = |node| attribute(child(child(node, "pPr")?, "framePr")?, "dropCap");
        matches!(self.inherited(paragraph).find_map(of_node), Some("drop" | "margin"))
    }

    /// The depth and marker of a paragraph in a list, which this call counts.
    pub fn next_marker(&mut self, paragraph: Node<'a, 'a>) -> Option<(usize, String)> {
        let numbering = |name| self.inherited(paragraph).find_map(|node| property(node, &["pPr", "numPr", name]));
        let id = numbering("numId").filter(|id| *id != "0")?;
        let depth = numbering("ilvl").and_then(|depth| depth.parse().ok()).unwrap_or(0_usize).min(8);
        let Some((list, definition)) = self.lists.get(id).copied() else { return Some((depth, "-".into())) };
        let level = |parent: Node<'a, 'a>, depth: usize| {
            parent.children().find(|level| attribute(*level, "ilvl").and_then(|at| at.parse().ok()) == Some(depth))
        };
        let of_level = |depth: usize, name: &str| {
            let own = level(list, depth).and_then(|own| property(own, &["lvl", name]));
            own.or_else(|| property(level(definition, depth)?, &[name]))
        };
        let new_start = |depth| property(level(list, depth)?, &["startOverride"]);
        let start = |depth| {
            let written = new_start(depth).or_else(|| of_level(depth, "start"));
            written.and_then(|start| start.parse::<u16>().ok()).map_or(1, usize::from)
        };
        let counters = self.counters.entry(attribute(definition, "abstractNumId")?).or_default();
        let starts_anew = self.begun.insert((id, depth)) && new_start(depth).is_some();
        counters[depth] = Some(counters[depth].filter(|_| !starts_anew).map_or(start(depth), |last| last + 1));
        counters[depth + 1..].fill(None);
        if matches!(of_level(depth, "numFmt"), None | Some("bullet")) {
            return Some((depth, "-".into()));
        }
        let mut marker = of_level(depth, "lvlText").map_or(format!("%{}.", depth + 1), str::to_owned);
        for (level, counter) in counters.iter().enumerate().take(depth + 1) {
            let number = spell_number(counter.unwrap_or(start(level)), of_level(level, "numFmt").unwrap_or_default());
            marker = marker.replace(&format!("%{}", level + 1), &number);
        }
        Some((depth, marker))
    }

    /// The paragraph or run, its style, and the styles that that is based on.
    fn inherited(&self, own: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
        let next = |node: &Node<'a, 'a>| {
            let path: &[&str] = match node.tag_name().name() {
                "p" => &["pPr", "pStyle"],
                "style" => &["basedOn"],
                _ => &["rPr", "rStyle"],
            };
            self.by_id.get(property(*node, path)?).copied()
        };
        // Styles can be based on each other in a ring.
        std::iter::successors(Some(own), next).take(16)
    }
}
