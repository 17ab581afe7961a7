//! Gives a paper's statements, which open with a label such as "Funding:", a section each under that label.
//!
//! A label heads its own paragraph alone, since such a paragraph may stand in the middle of an abstract.

use pincite_core::document::{Body, Section};

use crate::body::outline::push_part;
use crate::pattern;

/// The label that opens `text`. Without its colon, only a paper's is one.
pub(super) fn label(text: &str, is_paper: bool) -> Option<&str> {
    let label = pattern!(
        r"(?x) ^ ( (?i: funding (?:\ (?:sources?|information|statement))? | financial\ (?:support|disclosures?)
          | (?:author(?:s|s['’]|['’]s)?\ )?contribut(?:ions|ors) | (?:conflicts?|declarations?)\ of\ (?:competing\ )?interests?
          | competing\ interests? | disclosures?(?:\ statement)? | acknowledge?ments? | data\ availability(?:\ statement)?
          | availability\ of\ data\ and\ materials? | (?:institutional\ review\ board|informed\ consent|ethics)\ statement
          | ethic(?:s|al)\ approval | supplementary\ materials? | (?:disclaimer/)?publisher['’]s\ note ) )
          (?: (:) | \.?\ \p{Lu} )"
    );
    label
        .captures(text)
        .filter(|found| is_paper || found.get(2).is_some())
        .and_then(|found| Some(found.get(1)?.as_str()))
}

pub(super) fn mark(body: &mut Body, is_paper: bool) {
    let text = &body.text;
    for section in std::mem::take(&mut body.sections) {
        let (mut rest, mut at) = (section.bytes.start, section.bytes.start);
        let mut paragraphs = text[section.bytes.clone()].split_inclusive("\n\n").peekable();
        while let Some(mut paragraph) = paragraphs.next() {
            let start = at;
            at += paragraph.len();
            let Some(label) = label(paragraph, is_paper) else { continue };
            // A page or a column may end in the middle of it.
            while let Some(next) =
                paragraphs.next_if(|next| !paragraph.trim_end().ends_with('.') && next.starts_with(char::is_lowercase))
            {
                (paragraph, at) = (next, at + next.len());
            }
            // It is no part of the conclusions that it follows.
            let above = section.headings.iter().filter(|_| !is_paper).cloned();
            let statement =
                Section { headings: above.chain([label.to_owned()]).collect(), context: None, ..section.clone() };
            push_part(&mut body.sections, text, &section, rest..start);
            push_part(&mut body.sections, text, &statement, start..at);
            rest = at;
        }
        if rest == section.bytes.start {
            body.sections.push(section);
        } else {
            push_part(&mut body.sections, text, &section, rest..section.bytes.end);
        }
    }
}
