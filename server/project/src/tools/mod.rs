//! The definitions of the project tools. Each has its arguments and its answer in a module of its own.

mod archive;
mod brief;
mod browse;
mod conflicts;
mod context;
mod generate;
mod memories;
mod navigate;
mod outline;
mod parts;
mod persona;
mod propose;
mod read;
mod state;

use std::sync::Arc;

use pincite_shared::{Error, Result};
use pincite_tool::Effect::{self, Adds, Changes, Reads};
use pincite_tool::{Caller, Tool, ToolSet};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::Source;
use crate::openspec::OpenSpec;
use crate::paths;
use crate::project::Project;
use crate::view::View;

/// The tools. Without a project they are defined all the same, and refuse every call.
pub fn all(project: Option<&Arc<Project>>) -> Vec<Tool> {
    vec![
        tool(project, "search_with_context", Reads, context::search),
        tool(project, "load_memory_tier", Reads, |view, _, args| memories::load(view, args)),
        tool(project, "get_persona", Reads, |view, _, args| persona::get(view, args)),
        tool(project, "check_proposal_conflicts", Reads, |view, _, args| conflicts::check(view, args)),
        tool(project, "browse_openspec", Reads, |view, _, args| browse::browse(view, args)),
        tool(project, "get_project_state", Reads, |view, _, args| Ok(state::get(view, args))),
        tool(project, "navigate_symbols", Reads, |view, _, args| navigate::navigate(view, args)),
        tool(project, "generate_code", Reads, |view, _, args| generate::generate(view, args)),
        tool(project, "create_proposal", Adds, |view, _, args| propose::create(view, args)),
        tool(project, "implement_change", Reads, |view, _, args| brief::implement(view, args)),
        tool(project, "archive_change", Changes, |view, _, args| archive::archive(view, args)),
    ]
}

/// Whether a call's answer depends on the project's index.
pub fn searches(tool: &str, arguments: &Value) -> bool {
    let names_file =
        |key: &&str| arguments[key].as_str().is_some_and(|path| paths::file_name(path).rfind('.') > Some(0));
    match tool {
        "search_with_context" | "generate_code" | "create_proposal" | "implement_change" => true,
        "browse_openspec" => arguments["filter"].is_string(),
        // An outline is made from the file itself.
        "navigate_symbols" => !["path", "file_path"].iter().any(names_file),
        _ => false,
    }
}

/// Whether a tool reads only sources that the project lacks or switches off. It is asked afresh for each list of tools.
pub fn is_unused(project: &Project, tool: &str, may_propose: bool) -> bool {
    let source = match tool {
        "load_memory_tier" => Source::Memories,
        "get_persona" => Source::Personas,
        "check_proposal_conflicts" | "browse_openspec" | "implement_change" => Source::OpenSpec,
        "get_project_state" => Source::State,
        _ => return false,
    };
    let view = View::new(project);
    let is_useful_anyway = match source {
        Source::State => view.config.editor.is_set(),
        Source::OpenSpec => may_propose && view.config.is_on(source),
        _ => false,
    };
    !is_useful_anyway && !state::standing(&view, source).is_in_use()
}

fn tool<Arguments: DeserializeOwned + JsonSchema, Reply: Serialize + JsonSchema>(
    project: Option<&Arc<Project>>,
    name: &'static str,
    effect: Effect,
    run: impl Fn(&View, &Caller, &Arguments) -> Result<Reply> + Send + Sync + 'static,
) -> Tool {
    let project = project.cloned();
    Tool::new(name, ToolSet::Project, effect, move |caller, args| {
        let project = project.as_deref().ok_or_else(|| Error::unavailable("start pincite with --project DIR"))?;
        let files = project.files_for(caller)?;
        let view = View::over(project, &files);
        if effect != Reads {
            check_writable(&view)?;
        }
        run(&view, caller, args)
    })
}

/// The server has checked `--allow-project-writes`. The project's own settings may still say no.
fn check_writable(view: &View) -> Result<()> {
    if !view.config.is_on(Source::OpenSpec) {
        return Err(Error::forbidden("the project's settings switch OpenSpec off; remove `openspec = false`"));
    }
    OpenSpec::locate(view).check_local()
}
