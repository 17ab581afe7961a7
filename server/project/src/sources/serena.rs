//! Serena's own settings, as far as they bear on what an agent is told.

use regex::Regex;

use crate::view::View;
use crate::yaml;

/// A key of the first overrides that of the second.
const PROJECT_FILES: [&str; 2] = [".serena/project.local.yml", ".serena/project.yml"];
const USER_FILE: &str = "serena_config.yml";

struct SerenaConfig {
    /// `None` without the key. A pattern that we cannot compile is kept as its text.
    ignored_memories: Option<Vec<Result<Regex, String>>>,
    initial_prompt: Option<String>,
}

impl SerenaConfig {
    fn parse(text: &str) -> Result<Self, String> {
        let settings = yaml::parse(text)?;
        let whole_name = |pattern: String| Regex::new(&format!("^(?:{pattern})$")).map_err(|_| pattern);
        let patterns = |list| yaml::strings(list).into_iter().map(whole_name).collect();
        Ok(Self {
            ignored_memories: settings.get("ignored_memory_patterns").map(patterns),
            initial_prompt: settings.get("initial_prompt").map(|prompt| prompt.as_str().unwrap_or_default().to_owned()),
        })
    }
}

fn of_project<T>(view: &View, key: impl Fn(&SerenaConfig) -> Option<T>) -> Option<(&'static str, T)> {
    PROJECT_FILES.into_iter().find_map(|path| Some((path, key(&*view.load(path, |text| SerenaConfig::parse(&text))?)?)))
}

/// What Serena tells every agent, with the file that says it.
pub(super) fn initial_prompt(view: &View) -> Option<(&'static str, String)> {
    of_project(view, |settings| settings.initial_prompt.clone())
}

/// The patterns for the names of the memories that no agent is shown: the project's, and the user's.
pub(super) fn ignored_memories(view: &View) -> Vec<Regex> {
    let of_user = view.project.serena_home.as_ref().and_then(|home| {
        let settings = view.keep(USER_FILE, home.load(USER_FILE, |text| SerenaConfig::parse(&text)))?;
        Some((USER_FILE, settings.ignored_memories.clone()?))
    });
    let mut patterns = Vec::new();
    for (path, listed) in of_project(view, |settings| settings.ignored_memories.clone()).into_iter().chain(of_user) {
        for pattern in listed {
            match pattern {
                Ok(pattern) => patterns.push(pattern),
                Err(text) => view.warn(format!(
                    "{path}: `{text:.100}` hides no memory, since it is no pattern or uses look-around or a back-reference"
                )),
            }
        }
    }
    patterns
}
