//! The memories that Serena's settings hide from agents. Neither the index nor the project tools may have them.

use std::path::{Path, PathBuf};

use pincite_core::process::{expand_home, variable};
use regex::Regex;

use crate::pattern;
use crate::{text_of, yaml};

/// Below a project's folder. A key of the first overrides that of the second.
pub const PROJECT_FILES: [&str; 2] = [".serena/project.local.yml", ".serena/project.yml"];
pub const MEMORIES: &str = ".serena/memories";
const USER_FILE: &str = "serena_config.yml";
const KEY: &str = "ignored_memory_patterns";
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// Serena's folder for the user's own settings and memories.
pub fn home() -> PathBuf {
    variable("SERENA_HOME").map_or_else(|| expand_home("~/.serena".as_ref()), PathBuf::from)
}

/// Whether this file is a memory that its project's settings or the user's hide, as they are now.
pub fn hides(file: &Path) -> bool {
    let project = file.ancestors().find(|folder| folder.ends_with(MEMORIES)).and_then(|top| top.parent()?.parent());
    project.is_some_and(|project| {
        let path = file.strip_prefix(project).unwrap_or(file).to_string_lossy().replace('\\', "/");
        IgnoredMemories::load(project, &home()).has_path(&path)
    })
}

/// The project's patterns and the user's. Where one cannot be followed exactly, more is hidden and never less.
#[derive(Default)]
pub struct IgnoredMemories {
    patterns: Vec<Regex>,
    hides_all: bool,
    pub warnings: Vec<String>,
}

impl IgnoredMemories {
    pub fn load(project: &Path, home: &Path) -> Self {
        let own = PROJECT_FILES.into_iter().find_map(|name| Some((name, listed(&project.join(name))?)));
        let mut ignored = Self::default();
        for (name, patterns) in own.into_iter().chain(listed(&home.join(USER_FILE)).map(|it| (USER_FILE, it))) {
            if let Err(reason) = patterns.and_then(|all| all.iter().try_for_each(|pattern| ignored.add(name, pattern)))
            {
                ignored.hides_all = true;
                ignored.warnings.push(format!("{name}: every memory is hidden until `{KEY}` can be read: {reason}"));
            }
        }
        ignored
    }

    fn add(&mut self, file: &str, written: &str) -> Result<(), String> {
        // Python's patterns have look-around and back-references. Without them a pattern only matches more.
        let wider = pattern!(r"\(\?<?[=!](?:[^()\\]|\\.|\([^()]*\))*\)").replace_all(written, "");
        let wider = pattern!(r"\\[1-9]").replace_all(&wider, ".*");
        let whole_name = Regex::new(&format!("^(?:{})$", wider.replace(r"\Z", "$")));
        self.patterns.push(whole_name.map_err(|_| format!("`{written:.100}` is no regular expression"))?);
        if wider != written {
            self.warnings.push(format!(
                "{file}: `{written:.100}` may hide more than in Serena, since look-around and back-references are ignored"
            ));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.hides_all || self.patterns.iter().any(|pattern| pattern.is_match(name))
    }

    /// `path` is below the project's folder.
    pub fn has_path(&self, path: &str) -> bool {
        let file = path.strip_prefix(MEMORIES).and_then(|file| file.strip_prefix('/'));
        file.is_some_and(|file| self.has(file.rsplit_once('.').map_or(file, |(name, _)| name)))
    }
}

/// `None` if there is no such file, or it lacks the key.
fn listed(file: &Path) -> Option<Result<Vec<String>, String>> {
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_SETTINGS_BYTES)?;
    let text = std::fs::read(file).map_err(|error| error.to_string()).and_then(|bytes| text_of(&bytes));
    if text.as_ref().is_ok_and(|text| !text.contains(KEY)) {
        return None;
    }
    let patterns = |settings: serde_json::Value| {
        let list = settings.get(KEY)?;
        Some(list.as_str().map_or_else(|| yaml::strings(list), |only| vec![only.to_owned()]))
    };
    text.and_then(|text| yaml::parse(&text)).map(patterns).transpose()
}
