//! What a document's styles and numbering make of a paragraph.

use std::collections::HashMap;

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
    /// The definition of each list.
    lists: HashMap<&'a str, Node<'a, 'a>>,
    /// The last number given at each level of each list.
    counters: HashMap<&'a str, [Option<usize>; 9]>,
}

impl<'a> Styles<'a> {
    pub fn new(styles: Option<Node<'a, 'a>>, numbering: Option<Node<'a, 'a>>) -> Self {
        let by = |part: Option<Node<'a, 'a>>, id: &'static str| {
            part.into_iter().flat_map(|part| part.children()).filter_map(move |node| Some((attribute(node, id)?, node)))
        };
        let definitions: HashMap<_, _> = by(numbering, "abstractNumId").collect();
        let lists = by(numbering, "numId")
            .filter_map(|(id, list)| Some((id, *definitions.get(property(list, &["abstractNumId"])?)?)));
        Self { by_id: by(styles, "styleId").collect(), lists: lists.collect(), counters: HashMap::new() }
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

    pub fn is_bold(&self, paragraph: Node<'a, 'a>, run: Node<'a, 'a>) -> bool {
        let own_style = property(run, &["rPr", "rStyle"]).and_then(|id| self.by_id.get(id).copied());
        let mut settings = [run].into_iter().chain(own_style).chain(self.inherited(paragraph));
        settings.find_map(|node| switch(node, "b")).unwrap_or(false)
    }

    /// The depth and marker of a paragraph in a list, which this call counts.
    pub fn next_marker(&mut self, paragraph: Node<'a, 'a>) -> Option<(usize, String)> {
        let numbering = |name| self.inherited(paragraph).find_map(|node| property(node, &["pPr", "numPr", name]));
        let id = numbering("numId").filter(|id| *id != "0")?;
        let depth = numbering("ilvl").and_then(|depth| depth.parse().ok()).unwrap_or(0_usize).min(8);
        let list = self.lists.get(id).copied();
        let of_level = |depth: usize, name: &str| {
            let level = list?.children().find(|level| attribute(*level, "ilvl") == Some(&depth.to_string()))?;
            attribute(child(level, name)?, "val")
        };
        let start = |depth| of_level(depth, "start").and_then(|start| start.parse::<u16>().ok()).map_or(1, usize::from);
        let counters = self.counters.entry(id).or_default();
        counters[depth] = Some(counters[depth].map_or(start(depth), |last| last + 1));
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

    /// The paragraph, its style, and the styles that that is based on.
    fn inherited(&self, paragraph: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
        let next = |node: &Node<'a, 'a>| {
            self.by_id.get(property(*node, &["pPr", "pStyle"]).or(property(*node, &["basedOn"]))?).copied()
        };
        // Styles can be based on each other in a ring.
        std::iter::successors(Some(paragraph), next).take(16)
    }
}
