//! A requirement with its scenarios: the unit that specs hold and deltas move about.

use pincite_read::pattern;

use crate::markdown::{self, Line};

#[derive(Debug, Clone)]
pub(crate) struct Requirement {
    pub name: String,
    pub line: usize,
    /// The whole block from its heading on, without blank lines at the end.
    pub block: String,
    /// What it demands: the prose before the first heading inside it.
    pub statement: String,
    /// The name of every level-four heading, whether or not anything stands under it.
    pub scenarios: Vec<String>,
    pub has_scenario_with_steps: bool,
}

impl Requirement {
    /// The requirements among lines that hold no level-two heading. Each runs to the start of the next.
    pub fn all_in(lines: &[Line]) -> Vec<Self> {
        let blocks = lines.chunk_by(|_, next| name_on(next).is_none());
        blocks.filter_map(|block| Some(Self::new(name_on(&block[0])?, block))).collect()
    }

    fn new(name: &str, block: &[Line]) -> Self {
        let body = &block[1..];
        let prose = markdown::until_level(body, 6).iter().filter(|line| !line.fenced && !line.is_blank());
        let (mut scenarios, mut has_scenario_with_steps) = (Vec::new(), false);
        for (index, line) in body.iter().enumerate() {
            if let Some((4, title)) = line.heading() {
                let title = without_closing_hashes(title);
                scenarios.push(after_label(title, "Scenario:").unwrap_or(title).trim().to_owned());
                has_scenario_with_steps |= !markdown::until_level(&body[index + 1..], 4).iter().all(Line::is_blank);
            }
        }
        Self {
            name: name.to_owned(),
            line: block[0].number,
            block: markdown::text_of(block).trim_end().to_owned(),
            statement: prose.map(|line| line.text.trim()).collect::<Vec<_>>().join(" "),
            scenarios,
            has_scenario_with_steps,
        }
    }

    pub fn rename(&mut self, name: &str) {
        let body = self.block.find('\n').map_or("", |end| &self.block[end..]);
        self.block = format!("### Requirement: {name}{body}");
        name.clone_into(&mut self.name);
    }

    /// The refusal to give if `replacement` lacks scenarios that this has. A name used twice must be kept twice.
    pub fn scenario_loss(&self, replacement: &Self) -> Option<String> {
        let mut lost: Vec<&str> = self.scenarios.iter().map(String::as_str).collect();
        for kept in &replacement.scenarios {
            if let Some(index) = lost.iter().position(|name| name == kept) {
                lost.remove(index);
            }
        }
        (!lost.is_empty()).then(|| {
            format!(
                "MODIFIED \"{}\" would lose the scenarios \"{}\"; it replaces the whole requirement, so copy them in",
                replacement.name,
                lost.join("\", \"")
            )
        })
    }
}

/// The name in a `### Requirement: name` heading.
pub(super) fn name_on<'a>(line: &Line<'a>) -> Option<&'a str> {
    let name = after_label(line.text.strip_prefix("###")?.trim_start(), "Requirement:")?;
    (!line.fenced && !name.is_empty()).then(|| without_closing_hashes(name))
}

/// `Title ##` renders as `Title`, while `C#` keeps its mark.
pub(super) fn without_closing_hashes(title: &str) -> &str {
    let closing = pattern!(r"[ \t]+#+[ \t]*$");
    closing.find(title).map_or(title, |closing| &title[..closing.start()]).trim()
}

fn after_label<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_at_checked(label.len()).filter(|(start, _)| start.eq_ignore_ascii_case(label)).map(|(_, rest)| rest)
}

/// Names are matched exactly. Two that differ only in case or spacing are a typing mistake, not two requirements.
pub(super) fn look_alike(a: &str, b: &str) -> bool {
    a.to_lowercase().split_whitespace().eq(b.to_lowercase().split_whitespace())
}
