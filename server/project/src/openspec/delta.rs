//! A change's edits to one spec, and the mistakes that can be seen without looking at that spec.

use std::collections::HashSet;

use pincite_read::pattern;

use super::operation::Operation;
use super::requirement::{self, Requirement};
use super::spec::Spec;
use crate::markdown::{self, Line};

#[derive(Debug, Default)]
pub(crate) struct Delta {
    pub text: String,
    pub added: Vec<Requirement>,
    pub modified: Vec<Requirement>,
    pub removed: Vec<String>,
    /// Old name, new name.
    pub renamed: Vec<(String, String)>,
    /// Whether it has any of the four headings, even with nothing under it.
    pub(super) has_sections: bool,
    /// Requirements under none of the four headings, which a merge passes over.
    pub(super) strays: Vec<String>,
    /// Why the official validator rejects it, whatever the spec says.
    pub(super) errors: Vec<String>,
}

impl Delta {
    pub fn parse(text: String) -> Self {
        let mut delta = Self::default();
        for section in markdown::lines(&text).chunk_by(|_, next| next.level() != Some(2)) {
            let title = section[0].heading().filter(|(level, _)| *level == 2);
            let operation = title.and_then(|(_, title)| Operation::titled(title));
            delta.has_sections |= operation.is_some();
            match operation {
                Some(Operation::Added) => delta.added.extend(Requirement::all_in(section)),
                Some(Operation::Modified) => delta.modified.extend(Requirement::all_in(section)),
                Some(Operation::Removed) => delta.removed.extend(section.iter().filter_map(removed_name)),
                Some(Operation::Renamed) => delta.read_renames(section),
                None => delta.strays.extend(section.iter().filter_map(requirement::name_on).map(str::to_owned)),
            }
        }
        delta.check_requirements();
        delta.check_names();
        Self { text, ..delta }
    }

    fn read_renames(&mut self, section: &[Line]) {
        let side_line = pattern!(r"^\s*[-*+]?\s*(FROM|TO):\s*`?###\s*Requirement:\s*(.+?)`?\s*$");
        let sides = section.iter().filter(|line| !line.fenced).filter_map(|line| {
            let (_, [side, name]) = side_line.captures(line.text)?.extract();
            Some((side, requirement::without_closing_hashes(name), line.number))
        });
        let mut sides = sides.peekable();
        while let Some((side, name, line)) = sides.next() {
            match sides.next_if(|next| side == "FROM" && next.0 == "TO") {
                Some((_, new_name, _)) => self.renamed.push((name.to_owned(), new_name.to_owned())),
                None => self.errors.push(format!(
                    "line {line}: {side}: \"{name}\" is half a rename; write a FROM: line and then its TO: line"
                )),
            }
        }
    }

    fn check_requirements(&mut self) {
        if self.added.is_empty() && self.modified.is_empty() && self.removed.is_empty() && self.renamed.is_empty() {
            self.errors.push(
                "it changes no requirement; put a `### Requirement:` under `## ADDED Requirements`, or under \
                 MODIFIED, REMOVED or RENAMED"
                    .to_owned(),
            );
        }
        for Requirement { line, name, statement, has_scenario_with_steps, .. } in
            self.added.iter().chain(&self.modified)
        {
            if statement.is_empty() {
                self.errors.push(format!("line {line}: \"{name}\" has no text; say what the system SHALL do"));
            }
            if !has_scenario_with_steps {
                self.errors.push(format!("line {line}: \"{name}\" needs a `#### Scenario:` with steps"));
            }
        }
    }

    fn check_names(&mut self) {
        let added = ("ADDED", self.added.iter().map(|new| new.name.as_str()).collect::<Vec<_>>());
        let modified = ("MODIFIED", self.modified.iter().map(|new| new.name.as_str()).collect());
        let removed = ("REMOVED", self.removed.iter().map(String::as_str).collect());
        let from = ("RENAMED FROM", self.renamed.iter().map(|(from, _)| from.as_str()).collect());
        let to = ("RENAMED TO", self.renamed.iter().map(|(_, to)| to.as_str()).collect());
        for (section, names) in [&added, &modified, &removed, &from, &to] {
            let mut seen = HashSet::new();
            let repeated = names.iter().filter(|name| !seen.insert(**name));
            self.errors.extend(repeated.map(|name| format!("\"{name}\" is twice in {section}; keep one")));
        }
        let exclusive =
            [(&modified, &removed), (&modified, &added), (&added, &removed), (&from, &modified), (&to, &added)];
        for ((one, names), (other, others)) in exclusive {
            let shared = names.iter().filter(|name| others.contains(name));
            self.errors.extend(shared.map(|name| format!("\"{name}\" is in both {one} and {other}; keep one")));
        }
        for name in from.1.iter().filter(|name| removed.1.iter().any(|gone| requirement::look_alike(gone, name))) {
            self.errors.push(format!("\"{name}\" is in both RENAMED FROM and REMOVED; keep one"));
        }
    }

    /// The modifications that would drop a scenario from the spec as it is now.
    pub(super) fn scenario_losses(&self, spec: &Spec) -> Vec<String> {
        let losses = self.modified.iter().filter_map(|new| {
            let earlier = |name: &&String| self.renamed.iter().find(|(_, to)| to == *name).map(|(from, _)| from);
            // Renames may form a ring, so the walk back is bounded.
            let mut names = std::iter::successors(Some(&new.name), earlier).take(self.renamed.len() + 1);
            names.find_map(|name| spec.listed_requirements().rfind(|old| old.name == *name))?.scenario_loss(new)
        });
        losses.collect()
    }

    /// The text of its Purpose section, which a new spec takes over.
    pub(super) fn purpose(&self) -> Option<String> {
        let lines = markdown::lines(&self.text);
        let section = lines.chunk_by(|_, next| next.level() != Some(2)).find(|section| {
            section[0].heading().is_some_and(|(level, title)| level == 2 && title.eq_ignore_ascii_case("Purpose"))
        })?;
        let body = &section[1..];
        body.iter().any(|line| !line.fenced && !line.is_blank()).then(|| markdown::text_of(body).trim().to_owned())
    }
}

/// A removal is a requirement's heading, on its own or in a bullet.
fn removed_name(line: &Line) -> Option<String> {
    let bullet = pattern!(r"^\s*[-*+]\s*`?###\s*Requirement:\s*(.+?)`?\s*$");
    let in_bullet = || Some(requirement::without_closing_hashes(bullet.captures(line.text)?.get(1)?.as_str()));
    requirement::name_on(line).or_else(in_bullet).filter(|_| !line.fenced).map(str::to_owned)
}
