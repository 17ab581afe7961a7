//! Writes a deck slide by slide, whichever format it came in.

pub(crate) mod odp;
mod order;
mod placing;
pub(crate) mod pptx;

use std::collections::HashSet;

use pincite_core::document::Locator;
use roxmltree::Node;

use self::order::{Card, Step};
use crate::body::compose::Composer;
use crate::body::loss;
use crate::contents::{Contents, ReadError};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The title of a title slide.
    CoverTitle,
    Title,
    Content,
    /// A footer or a date, which every slide repeats.
    Footer,
    Number,
}

struct Shape<'a> {
    node: Node<'a, 'a>,
    role: Role,
    card: Card,
}

#[derive(Default)]
struct Deck {
    composer: Composer,
    /// The footers so far.
    footers: HashSet<String>,
    /// How many letters the slides have, without the repeats.
    letters: usize,
}

impl Deck {
    /// Adds a slide that has so many `letters`. `write` adds the content of one shape.
    fn slide<'a>(
        &mut self,
        number: usize,
        letters: usize,
        shapes: Vec<Shape<'a>>,
        mut write: impl FnMut(&mut Composer, Node<'a, 'a>),
    ) {
        self.letters += letters;
        self.composer.leave_headings();
        self.composer.locate(Locator { slide: Some(number), ..Locator::default() });
        let (mut nodes, mut cards, mut footers, mut has_title) = (Vec::new(), Vec::new(), Vec::new(), false);
        for Shape { node, role, card } in shapes {
            let text = card.lines.join(" ");
            match role {
                _ if card.is_text && text.trim().is_empty() => {}
                // Only the title of an opening title slide can be the deck's own. A slide has one title.
                Role::CoverTitle | Role::Title if !has_title => {
                    self.composer.heading(if number == 1 && role == Role::CoverTitle { 1 } else { 2 }, &text);
                    has_title = true;
                }
                Role::Footer if self.footers.insert(text.clone()) => footers.push(text),
                Role::Footer | Role::Number => self.letters = self.letters.saturating_sub(loss::letters(&text)),
                _ => {
                    nodes.push(node);
                    cards.push(card);
                }
            }
        }
        for step in order::arrange(&cards) {
            match step {
                Step::Card(at) => write(&mut self.composer, nodes[at]),
                Step::Table(rows) => self.composer.table(&rows),
            }
        }
        for footer in footers {
            self.composer.paragraph(&footer);
        }
    }

    fn notes(&mut self, lines: &[String]) {
        let lines: Vec<&str> = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect();
        if !lines.is_empty() {
            self.composer.paragraph(&format!("Notes: {}", lines.join("\n")));
        }
    }

    fn finish(self, warning: Option<String>) -> Result<Contents, ReadError> {
        if self.composer.is_empty() {
            return Err(ReadError::Skipped("it has no text; if its slides are pictures, export it as .pdf".into()));
        }
        let cure = "the rest is hidden or in objects that are not read, so export it as .pdf";
        let loss = loss::warning(self.letters, self.composer.letters(), cure);
        Ok(self.composer.finish("", loss.into_iter().chain(warning).collect()))
    }
}
