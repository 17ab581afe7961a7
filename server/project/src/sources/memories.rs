//! Serena's memories: Markdown files in free-form folders. A top-level folder is a tier.

use std::sync::Arc;

use super::serena;
use crate::config::Source;
use crate::files::Files;
use crate::markdown;
use crate::paths;
use crate::view::View;
use crate::words::{Passages, Words};
use pincite_read::pattern;

pub(crate) const FOLDER: &str = pincite_read::serena::MEMORIES;
/// In Serena's home. Their names start with `global/`.
const GLOBAL_FOLDER: &str = "memories/global";
const MAX_DEPTH: usize = 16;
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
    /// The memories that it names as `mem:name`, each with the words of the line that says when to read it.
    pub links: Vec<(String, Words)>,
}

impl Memory {
    fn parse(path: &str, name: &str, text: String) -> Self {
        let link_mark = pattern!(r"(?:^|[^A-Za-z0-9_/-])mem:([A-Za-z0-9_/-]+)");
        let links_in = |line| link_mark.captures_iter(line).map(move |link| (link[1].to_owned(), Words::of(line)));
        let links = text.lines().filter(|line| line.contains("mem:")).flat_map(links_in).collect();
        let about =
            format!("{} {}\n", paths::file_name(name), markdown::title(&markdown::lines(&text)).unwrap_or_default());
        let words = Words::of(&(about.repeat(2) + &text));
        Self { name: name.to_owned(), path: path.to_owned(), words, links, passages: Arc::new(Passages::new(text)) }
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
        if !view.config.is_on(Source::Memories) {
            return Self(Vec::new());
        }
        let mut places = vec![(view.files, FOLDER, "")];
        places.extend(view.project.serena_home.as_ref().map(|home| (home, GLOBAL_FOLDER, "global")));
        let (ignored, mut memories) = (serena::ignored_memories(view), Vec::new());
        for (files, folder, topic) in places {
            for path in markdown_below(view, files, folder, &mut Vec::new()) {
                let name = paths::join(topic, &path[folder.len() + 1..path.len() - ".md".len()]);
                if !ignored.has(&name) {
                    memories.extend(view.keep(&path, files.load(&path, |text| Ok(Memory::parse(&path, &name, text)))));
                }
            }
        }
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
        let reference = paths::tidy(reference.trim().trim_start_matches("mem:")).to_lowercase();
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

pub(crate) fn has_global(view: &View) -> bool {
    let has_any = |home: &Files| home.folder.list(GLOBAL_FOLDER).is_ok_and(|entries| !entries.is_empty());
    view.project.serena_home.as_ref().is_some_and(has_any)
}

/// Sorted. As in Serena, a link to a folder is followed, but only once: `linked` has where those before it led.
fn markdown_below(view: &View, files: &Files, folder: &str, linked: &mut Vec<String>) -> Vec<String> {
    let mut found = Vec::new();
    for entry in view.keep(folder, files.folder.list(folder)).unwrap_or_default() {
        let path = paths::join(folder, &entry.name);
        if !entry.is_folder && paths::has_extension(&path, "md") {
            found.push(path);
        } else if files.folder.is_folder(&path) && path.matches('/').count() < MAX_DEPTH {
            // One that leads outside is named when it is listed.
            if let (false, Ok(target)) = (entry.is_folder, files.folder.resolve(&path)) {
                let is_above =
                    files.folder.resolve(folder).is_ok_and(|own| paths::upwards(&own).any(|up| up == target));
                if is_above || linked.contains(&target) {
                    continue;
                }
                linked.push(target);
            }
            found.extend(markdown_below(view, files, &path, linked));
        }
    }
    found.sort();
    found
}
