//! Serena's own settings, as far as they bear on what an agent is told.

use pincite_read::serena::{self, IgnoredMemories, PROJECT_FILES};
use pincite_read::yaml;

use crate::view::View;

/// `None` without the key.
struct InitialPrompt(Option<String>);

/// What Serena tells every agent, with the file that says it.
pub(super) fn initial_prompt(view: &View) -> Option<(&'static str, String)> {
    let parse = |text: String| {
        let settings = yaml::parse(&text)?;
        Ok(InitialPrompt(settings.get("initial_prompt").map(|prompt| prompt.as_str().unwrap_or_default().to_owned())))
    };
    PROJECT_FILES.into_iter().find_map(|path| Some((path, view.load(path, parse)?.0.clone()?)))
}

/// The memories that no agent is shown.
pub(crate) fn ignored_memories(view: &View) -> IgnoredMemories {
    let home = view.project.serena_home.as_ref().map_or_else(serena::home, |home| home.folder.root().to_owned());
    let ignored = IgnoredMemories::load(view.folder.root(), &home);
    ignored.warnings.iter().for_each(|warning| view.warn(warning));
    ignored
}
