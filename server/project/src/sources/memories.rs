//! Serena's memories: Markdown files in free-form folders. A top-level folder is a tier.

use std::sync::Arc;

use crate::config::Source;
use crate::markdown;
use crate::paths;
use crate::view::View;
use crate::words::{Passages, Words};

pub(crate) const FOLDER: &str = ".serena/memories";
/// The tier of the memories that lie in no folder.
const NO_TIER: &str = "ROOT";
const TIER_ORDER: [&str; 5] = ["CRITICAL", "TOOLS", "INTEGRATION", "CONTEXT", "AUTO_GENERATED"];

#[derive(Debug)]
pub(crate) struct Memory {
    /// Its path below the memories folder, without `.md`.
    pub name: String,
    pub path: String,
    pub passages: Arc<Passages>,
    /// Its name and title count several times over, since they say what it is about.
    pub words: Words,
}

impl Memory {
    fn parse(path: &str, file: &str, text: String) -> Self {
        let name = &file[..file.len() - ".md".len()];
        let about =
            format!("{} {}\n", paths::file_name(name), markdown::title(&markdown::lines(&text)).unwrap_or_default());
        let words = Words::of(&(about.repeat(2) + &text));
        Self { name: name.to_owned(), path: path.to_owned(), words, passages: Arc::new(Passages::new(text)) }
    }

    pub fn text(&self) -> &str {
        &self.passages.text
    }

    pub fn tier(&self) -> &str {
        self.name.split_once('/').map_or(NO_TIER, |(tier, _)| tier)
    }

    /// A table of contents, such as `_INDEX`. It uses the words of every other memory, so no search should find it.
    pub fn is_index(&self) -> bool {
        paths::file_name(&self.name).starts_with('_')
    }
}

/// Every memory, tier by tier.
pub(crate) struct Memories(pub Vec<Arc<Memory>>);

impl Memories {
    pub fn load(view: &View) -> Self {
        let names = if view.has(Source::Memories, FOLDER) { view.walk(FOLDER) } else { Vec::new() };
        let memories = names.iter().filter(|file| paths::has_extension(file, "md")).filter_map(|file| {
            let path = paths::join(FOLDER, file);
            view.load(&path, |text| Ok(Memory::parse(&path, file, text)))
        });
        let mut memories: Vec<_> = memories.collect();
        memories.sort_by_cached_key(|memory| {
            let known = TIER_ORDER.iter().position(|tier| tier.eq_ignore_ascii_case(memory.tier()));
            (known.unwrap_or(TIER_ORDER.len()), !memory.name.contains('/'), memory.tier().to_owned())
        });
        Self(memories)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|memory| memory.text().len()).sum()
    }

    pub fn tiers(&self) -> impl Iterator<Item = (&str, &[Arc<Memory>])> {
        self.0.chunk_by(|a, b| a.tier() == b.tier()).map(|tier| (tier[0].tier(), tier))
    }

    /// What a reference means: one memory by its path or name, or else all that start so, as with `CRITICAL/001`.
    pub fn named(&self, reference: &str) -> Vec<Arc<Memory>> {
        let reference = paths::tidy(reference.trim()).to_lowercase();
        let reference = [FOLDER, "memories"]
            .iter()
            .find_map(|top| reference.strip_prefix(top)?.strip_prefix('/'))
            .unwrap_or(&reference);
        let reference = reference.strip_suffix(".md").unwrap_or(reference).trim_end_matches(['*', '/']);
        let tests: [fn(&str, &str) -> bool; 5] = [
            |name, wanted| name == wanted,
            |name, wanted| paths::file_name(name) == wanted,
            |name, wanted| paths::is_within(name, wanted),
            |name, wanted| name.starts_with(wanted) || paths::file_name(name).starts_with(wanted),
            |name, wanted| {
                paths::file_name(name).trim_start_matches(|c: char| c.is_ascii_digit() || c == '_') == wanted
            },
        ];
        let passing = |test: &fn(&str, &str) -> bool| -> Vec<_> {
            self.0
                .iter()
                .filter(|memory| !reference.is_empty() && test(&memory.name.to_lowercase(), reference))
                .cloned()
                .collect()
        };
        tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
    }
}
