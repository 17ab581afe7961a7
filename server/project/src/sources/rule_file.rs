//! One file of instructions for agents, with the front matter that says when it applies.

use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use pincite_read::pattern;

use crate::markdown;
use crate::paths;
use crate::words::{Passages, Words};

pub(super) struct RuleFile {
    /// Without the front matter.
    pub passages: Arc<Passages>,
    /// Cursor's `alwaysApply`, `description` and `globs`.
    pub always_apply: bool,
    pub description: Option<Words>,
    pub globs: Globs,
    /// Claude Code's `paths`, and the files that it imports with `@path`.
    pub paths: Globs,
    pub imports: Vec<String>,
}

/// Each with whether it includes or, after a `!`, excludes. The last that matches decides.
pub(super) struct Globs(Vec<(GlobMatcher, bool)>);

impl RuleFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (fields, body) = pincite_read::split_front_matter(text);
        let field = |key: &str| fields.metadata.get(key).map(|values| values.join(",")).unwrap_or_default();
        let description = field("description");
        Ok(Self {
            always_apply: field("alwaysapply").eq_ignore_ascii_case("true"),
            description: description.contains(char::is_alphanumeric).then(|| Words::of(&description)),
            // To Cursor `*.ts` is a file in any folder, and to Claude Code one at the top.
            globs: Globs::parse(&field("globs"), "**/")?,
            paths: Globs::parse(&field("paths"), "")?,
            imports: imports(body),
            passages: Arc::new(Passages::new(body.trim().to_owned())),
        })
    }

    /// Whether it says more than which files to import.
    pub fn has_text(&self) -> bool {
        self.passages.text.split_whitespace().any(|word| !word.starts_with('@'))
    }
}

impl Globs {
    fn parse(list: &str, before_name: &str) -> Result<Self, String> {
        let list_item = pattern!(r"(?:\{[^}]*\}|[^,])+");
        let mut globs = Vec::new();
        // A glob may start with a class, as in `[Tt]ests/*`, so only brackets around the whole list are taken off.
        let list = list.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
        for item in list_item.find_iter(list).map(|item| item.as_str().trim().trim_matches(['"', '\''])) {
            let (glob, includes) = item.strip_prefix('!').map_or((item, true), |rest| (rest, false));
            if !glob.is_empty() {
                let start = if glob.trim_end_matches('/').contains('/') { "" } else { before_name };
                let glob = format!("{start}{}", glob.trim_start_matches("./").trim_matches('/'));
                let glob =
                    GlobBuilder::new(&glob).literal_separator(true).build().map_err(|error| error.to_string())?;
                globs.push((glob.compile_matcher(), includes));
            }
        }
        Ok(Self(globs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A glob that matches a folder covers what is in it.
    pub fn cover(&self, path: &str) -> bool {
        let matches = |glob: &GlobMatcher| paths::upwards(path).any(|path| !path.is_empty() && glob.is_match(path));
        self.0.iter().rev().find(|(glob, _)| matches(glob)).is_some_and(|(_, includes)| *includes)
    }
}

/// An `@path` in a code span or a fence is no import.
fn imports(body: &str) -> Vec<String> {
    let prose = markdown::lines(body).into_iter().filter(|line| !line.fenced);
    let words = prose.flat_map(|line| line.text.split('`').step_by(2)).flat_map(str::split_whitespace);
    let named = words.filter_map(|word| word.strip_prefix('@')?.split('#').next());
    named
        .map(|path| path.trim_end_matches(['.', ',', ';', ':', ')']).to_owned())
        .filter(|path| !path.is_empty())
        .collect()
}
