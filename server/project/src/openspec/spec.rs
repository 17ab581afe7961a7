//! A capability's `spec.md`: read leniently, and judged as the official validator judges it.

use std::collections::HashSet;
use std::ops::Range;

use super::operation::Operation;
use super::requirement::{self, Requirement};
use crate::markdown::{self, Line};
use crate::words::Words;

pub(super) const NO_REQUIREMENTS: &str = "the Requirements section has no requirement";

#[derive(Debug)]
pub(crate) struct Spec {
    pub text: String,
    pub title: Option<String>,
    pub summary: String,
    pub words: Words,
    /// Every requirement in the file, wherever it stands.
    pub requirements: Vec<Requirement>,
    /// Why the official validator rejects it. Empty when it is valid.
    pub errors: Vec<String>,
    /// Those errors that also make it unsafe to merge into.
    pub(super) structure_errors: Vec<String>,
    /// Its one error is that it has no requirement, as with a spec that is new or is to be retired.
    pub(super) lacks_only_requirements: bool,
    pub(super) frame: Frame,
    /// The numbers of the lines in the `## Requirements` section.
    listed_lines: Range<usize>,
}

/// The text around the requirements, which a merge leaves as it is.
#[derive(Debug)]
pub(super) struct Frame {
    pub before: String,
    pub heading: String,
    pub introduction: String,
    pub after: String,
}

impl Spec {
    pub fn parse(text: String) -> Self {
        let lines = markdown::lines(&text);
        let start = lines.iter().position(|line| {
            line.heading().is_some_and(|(level, title)| level == 2 && title.eq_ignore_ascii_case("Requirements"))
        });
        let (before, rest) = start.map_or((&lines[..], &[][..]), |start| (&lines[..start], &lines[start + 1..]));
        let (inside, after) = rest.split_at(rest.iter().position(|line| line.level() == Some(2)).unwrap_or(rest.len()));
        let first = inside.iter().position(|line| requirement::name_on(line).is_some()).unwrap_or(inside.len());
        let frame = Frame {
            before: markdown::text_of(before),
            heading: start.map_or("## Requirements", |start| lines[start].text).to_owned(),
            introduction: markdown::text_of(&inside[..first]),
            after: markdown::text_of(after),
        };

        let requirements: Vec<_> =
            lines.chunk_by(|_, next| next.level() != Some(2)).flat_map(Requirement::all_in).collect();
        let structure_errors = structure_errors(before.iter().chain(after), inside);
        let mut errors = outline_errors(&lines);
        errors.extend(structure_errors.iter().cloned());
        errors.extend(requirements.iter().filter(|requirement| requirement.statement.is_empty()).map(|requirement| {
            format!("line {}: \"{}\" has no text under its heading", requirement.line, requirement.name)
        }));
        let is_bare =
            markdown::section(&lines, "Requirements").is_some_and(|body| markdown::subsections(body).is_empty());
        Self {
            title: markdown::title(&lines).map(str::to_owned),
            summary: markdown::summary(markdown::section(&lines, "Purpose").unwrap_or(&lines)),
            words: Words::of(&text),
            requirements,
            lacks_only_requirements: is_bare && errors.len() == 1,
            errors,
            structure_errors,
            frame,
            listed_lines: inside.first().map_or(0..0, |first| first.number..first.number + inside.len()),
            text,
        }
    }

    /// The requirements in the `## Requirements` section, the only ones that a delta can reach.
    pub(super) fn listed_requirements(&self) -> impl DoubleEndedIterator<Item = &Requirement> {
        self.requirements.iter().filter(|requirement| self.listed_lines.contains(&requirement.line))
    }
}

/// The validator takes any heading below Requirements for a requirement, and any below that for a scenario.
fn outline_errors(lines: &[Line]) -> Vec<String> {
    let is_filled = |body: &[Line]| !body.iter().all(Line::is_blank);
    let mut errors = Vec::new();
    if !markdown::section(lines, "Purpose").is_some_and(is_filled) {
        errors.push("it needs a `## Purpose` section with some text".to_owned());
    }
    let Some(section) = markdown::section(lines, "Requirements") else {
        errors.push("it needs a `## Requirements` section".to_owned());
        return errors;
    };
    let requirements = markdown::subsections(section);
    if requirements.is_empty() {
        errors.push(NO_REQUIREMENTS.to_owned());
    }
    for (heading, body) in requirements {
        if !markdown::subsections(body).iter().any(|(_, steps)| is_filled(steps)) {
            errors.push(format!("line {}: `{}` needs a `#### Scenario:` with steps", heading.number, heading.text));
        }
    }
    errors
}

fn structure_errors<'a>(outside: impl Iterator<Item = &'a Line<'a>>, inside: &[Line]) -> Vec<String> {
    // Only here does the validator insist on the space after the hashes.
    fn name_on<'a>(line: &Line<'a>) -> Option<&'a str> {
        line.heading().and(requirement::name_on(line))
    }
    let mut errors = Vec::new();
    for line in outside {
        let title = line.heading().filter(|(level, _)| *level == 2).map(|(_, title)| title.split_whitespace());
        if title.is_some_and(|words| Operation::titled(&words.collect::<Vec<_>>().join(" ")).is_some()) {
            errors.push(format!("line {}: `{}` belongs in a change, not in a spec", line.number, line.text.trim()));
        } else if let Some(name) = name_on(line) {
            errors.push(format!("line {}: \"{name}\" stands outside the `## Requirements` section", line.number));
        }
    }
    let mut seen = HashSet::new();
    for line in inside {
        if let Some(name) = name_on(line).filter(|name| !seen.insert(*name)) {
            errors.push(format!("line {}: a requirement named \"{name}\" comes earlier; rename one", line.number));
        }
    }
    errors
}
