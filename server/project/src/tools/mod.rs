//! The definitions of the project tools. Each reads its arguments here, and is answered by a module of its own.

mod brief;
mod browse;
mod conflicts;
mod context;
mod generate;
mod memories;
mod navigate;
mod persona;
mod propose;
mod state;

use pincite_shared::search::checked_query;
use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use self::browse::Shelf;
use self::generate::SpecChoice;
use super::budget::{self, Budget};
use super::config::Source;
use super::openspec::scaffold::Draft;
use super::openspec::{OpenSpec, archive};
use super::view::View;
use crate::Project;
use pincite_tool::{Args, Effect, Param, Tool, ToolSet};
use std::sync::Arc;

struct Call<'a> {
    project: &'a Project,
    args: &'a Args,
}

struct Definition {
    name: &'static str,
    description: String,
    effect: Effect,
    params: Vec<Param>,
    run: fn(&Call) -> Result<Value>,
}

/// The longest name or id, and the longest prose, that any argument may be.
const MAX_NAME_BYTES: usize = 2000;
const MAX_PROSE_BYTES: usize = 20_000;

/// The tools. Without a project they are defined all the same, and refuse every call.
pub fn all(project: Option<&Arc<Project>>) -> Vec<Tool> {
    let definitions = [
        search_with_context(),
        load_memory_tier(),
        get_persona(),
        check_proposal_conflicts(),
        browse_openspec(),
        get_project_state(),
        navigate_symbols(),
        generate_code(),
        create_proposal(),
        implement_change(),
        archive_change(),
    ];
    let bind = |Definition { name, description, effect, params, run }| {
        let project = project.cloned();
        Tool::new(name, ToolSet::Project, effect, description, params, move |call| {
            let project = project.as_deref().ok_or_else(|| Error::unavailable("start pincite with --project DIR"))?;
            run(&Call { project, args: &call.args })
        })
    };
    definitions.map(bind).into()
}

/// Whether a call's answer depends on the project's index.
pub fn searches(tool: &str, arguments: &Value) -> bool {
    matches!(tool, "search_with_context" | "generate_code" | "create_proposal" | "implement_change")
        || tool == "browse_openspec" && arguments["filter"].is_string()
}

fn tool(name: &'static str, description: &str, params: Vec<Param>, run: fn(&Call) -> Result<Value>) -> Definition {
    Definition { name, description: description.to_owned(), effect: Effect::Reads, params, run }
}

fn search_with_context() -> Definition {
    let description = "Call this before you change a file of the project, or start a task in it. It searches the \
        project's code and docs, and adds what you must know: the critical rules, the project's state, the memories \
        for this kind of task, the module's persona, and open proposals that touch the file. The answer keeps to a \
        token budget and names what did not fit.";
    let params = vec![
        Param::text("query", "The task or question, in plain words. At most 2,000 characters.").required(),
        file_path_param(),
        Param::flag("use_context", "False gives the search results alone.").default(true),
        Param::text("persona", "The persona or module to use, instead of the one for the file."),
        budget_param(),
    ];
    tool("search_with_context", description, params, |call| {
        let (view, query, persona) = (view(call)?, call.args.required_text("query")?, name(call, "persona")?);
        let request = context::Request {
            query: checked_query(&query)?,
            file_path: path(call, &view, "file_path")?,
            persona: persona.as_deref(),
            use_context: call.args.flag("use_context")?.unwrap_or(true),
            budget: budget(call)?,
        };
        context::search(&view, &request)
    })
}

fn load_memory_tier() -> Definition {
    let description = "Read the project's memories: one tier or one memory. With no arguments it lists the tiers and \
        memories with their sizes. Use it when search_with_context cut a memory short or left it out.";
    let params = vec![
        Param::text("tier", "A folder of memories, such as CRITICAL."),
        Param::text("file", "A memory's name, or how it starts, such as CRITICAL/001.").alias("memory"),
        budget_param(),
        Param::integer("offset", "The `next_offset` of the last answer, to read on.").default(0),
    ];
    tool("load_memory_tier", description, params, |call| {
        let (tier, file) = (name(call, "tier")?, name(call, "file")?);
        memories::load(&view(call)?, tier.as_deref(), file.as_deref(), offset(call)?, budget(call)?)
    })
}

fn get_persona() -> Definition {
    let description = "Get the persona for a module: how its code is written and what to watch for. Give a file to \
        have it chosen by namespace, assembly or folder; the answer says which.";
    let params = vec![Param::text("module", "The module or persona. It overrides `file_path`."), file_path_param()];
    tool("get_persona", description, params, |call| {
        let view = view(call)?;
        persona::get(&view, name(call, "module")?.as_deref(), path(call, &view, "file_path")?.as_deref())
    })
}

fn check_proposal_conflicts() -> Definition {
    let description = "List the active OpenSpec proposals that touch a file or folder, each with the line that says \
        so. Use it before you edit, so as not to collide with planned work.";
    tool("check_proposal_conflicts", description, vec![file_path_param().required()], |call| {
        let view = view(call)?;
        Ok(conflicts::check(&view, &view.files.resolve(&call.args.required_text("file_path")?)?))
    })
}

fn browse_openspec() -> Definition {
    let description = "List the project's OpenSpec proposals, specs or archived changes, with task progress and \
        validity, or read one whole. To learn how something like your task was done before, search the archives \
        with `filter`.";
    let params = vec![
        Param::text("type", "What to list. The default is proposals.").choices(&Shelf::NAMES),
        Param::text("filter", "Words that an item must all have. On archives: a search for the five most similar."),
        Param::text("id", "The one item to read."),
        Param::integer("offset", "The `next_offset` of the last answer, in a list of more than 100.").default(0),
    ];
    tool("browse_openspec", description, params, |call| {
        let (view, wanted) = (view(call)?, call.args.choice("type", &Shelf::NAMES)?);
        let shelf = Shelf::ALL.into_iter().find(|shelf| Some(shelf.name()) == wanted);
        if let Some(id) = name(call, "id")? {
            return browse::show(&view, shelf, &id);
        }
        browse::list(&view, shelf.unwrap_or(Shelf::Proposals), name(call, "filter")?.as_deref(), offset(call)?)
    })
}

fn get_project_state() -> Definition {
    let description = "Get the project's health, known issues, systems and current task as last recorded, with their \
        age; how far the project is indexed; and whether the editor is running. Use it at the start of a session.";
    tool("get_project_state", description, Vec::new(), |call| Ok(state::get(&view(call)?)))
}

fn navigate_symbols() -> Definition {
    let description = "Find your way in the project's structure: an assembly's namespaces, a module's dependencies \
        and sync component, or what a folder is for and whether a new file belongs there. With no arguments it gives \
        an overview.";
    let params = vec![
        Param::text("assembly", "An assembly's name, or part of a name, category or namespace."),
        Param::text("module", "A module's id or name."),
        Param::text("path", "A folder or file of the project. It need not exist yet.").alias("file_path"),
    ];
    tool("navigate_symbols", description, params, |call| {
        let (view, assembly, module) = (view(call)?, name(call, "assembly")?, name(call, "module")?);
        navigate::navigate(&view, assembly.as_deref(), module.as_deref(), path(call, &view, "path")?.as_deref())
    })
}

fn generate_code() -> Definition {
    let description = "Render a code template and check that the result parses. It comes back with the rules that \
        apply, similar existing code, and a spec's requirements as a checklist for you to go through. No language \
        model runs and no file is written.";
    let params = vec![
        Param::text("template", "A template in .serena/templates, a built-in such as class.cs, or Jinja text.")
            .required(),
        Param::object(
            "context",
            "The template's variables. `file_path` (where the code will go), `module`, `language` and `description` \
             also choose the persona, the syntax check and the spec.",
        ),
        Param::text("validate_against_spec", "A spec's id, `true` for the closest spec (the default), or `false`."),
    ];
    tool("generate_code", description, params, |call| {
        let (template, spec) = (call.args.required_text("template")?, name(call, "validate_against_spec")?);
        let spec = match (call.args.flag("validate_against_spec"), &spec) {
            (Ok(Some(false)), _) => SpecChoice::None,
            (Err(_), Some(id)) => SpecChoice::Named(id),
            _ => SpecChoice::Closest,
        };
        let context = call.args.object("context")?.unwrap_or_default();
        generate::generate(&view(call)?, generate::Request { template: &template, context, spec })
    })
}

fn create_proposal() -> Definition {
    let description = "Start an OpenSpec change: it writes the proposal, the tasks and an empty delta for each \
        capability, which you then fill in. The answer points to similar past changes, related code, and active \
        changes that overlap.";
    let params = vec![
        Param::text("id", "Lower-case words joined by hyphens, such as add-trade-window.").required(),
        Param::text("why", "The problem that the change solves.").required(),
        Param::list("what_changes", "What will change, one item each.").required(),
        Param::list("capabilities", "The specs that it adds or changes, by id."),
        Param::list("affected_paths", "The files, folders or globs that it will touch."),
    ];
    let run = |call: &Call| {
        let view = writable_view(call)?;
        let list = |name| -> Result<Vec<String>> {
            let items = call.args.list(name)?.unwrap_or_default();
            within(name, &items.concat(), MAX_PROSE_BYTES)?;
            let mut seen = std::collections::HashSet::new();
            // A lone string is often a Markdown list.
            let lines = items.iter().flat_map(|item| item.lines()).map(str::trim);
            Ok(lines.filter(|line| !line.is_empty() && seen.insert(*line)).map(str::to_owned).collect())
        };
        let inside = |given: &String| {
            let path = view.files.resolve(given)?;
            Ok(if given.ends_with(['/', '\\']) || view.files.is_folder(&path) { path + "/" } else { path })
        };
        let draft = Draft {
            id: call.args.required_text("id")?.trim().to_owned(),
            why: call.args.required_text("why")?,
            what_changes: list("what_changes")?,
            capabilities: list("capabilities")?,
            affected_paths: list("affected_paths")?.iter().map(inside).collect::<Result<_>>()?,
        };
        within("why", &draft.why, MAX_PROSE_BYTES)?;
        propose::create(&view, &draft)
    };
    Definition { effect: Effect::Adds, ..tool("create_proposal", description, params, run) }
}

fn implement_change() -> Definition {
    let description = "Get the brief for an active OpenSpec change before you work on it: its open tasks, deltas and \
        proposal, the code that it names, and the rules, memories and personas that apply. It changes nothing.";
    tool("implement_change", description, vec![change_param(), budget_param()], |call| {
        brief::implement(&view(call)?, call.args.required_text("id")?.trim(), budget(call)?)
    })
}

fn archive_change() -> Definition {
    let description = "Finish an OpenSpec change: validate it, merge its deltas into the specs, and move it to the \
        archive. If anything fails, nothing changes. Try `dry_run` first, which also warns of open tasks.";
    let params = vec![change_param(), Param::flag("dry_run", "Only say what would happen.").default(false)];
    let run = |call: &Call| {
        let (view, id) = (writable_view(call)?, call.args.required_text("id")?);
        let archived = archive::archive(&OpenSpec::of(&view), id.trim(), call.args.flag("dry_run")?.unwrap_or(false))?;
        Ok(view.answer(json!(archived)))
    };
    Definition { effect: Effect::Changes, ..tool("archive_change", description, params, run) }
}

fn file_path_param() -> Param {
    Param::text("file_path", "The file that you will work on, relative to the project. It need not exist yet.")
        .alias("path")
}

fn change_param() -> Param {
    Param::text("id", "The change's id, as browse_openspec lists it.").required().alias("change_id")
}

fn budget_param() -> Param {
    Param::integer("token_budget", "The most tokens that the answer may take, from 50 to 8,000.")
        .default(budget::MAX_TOKENS)
}

fn view<'a>(call: &Call<'a>) -> Result<View<'a>> {
    Ok(View::new(call.project))
}

/// `App` has checked `--allow-project-writes`. The project's own settings may still say no.
fn writable_view<'a>(call: &Call<'a>) -> Result<View<'a>> {
    let view = view(call)?;
    if !view.config.is_on(Source::OpenSpec) {
        return Err(Error::forbidden("the project's settings switch OpenSpec off; remove `openspec = false`"));
    }
    Ok(view)
}

fn name(call: &Call, param: &str) -> Result<Option<String>> {
    let text = call.args.text(param)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    within(param, text.as_deref().unwrap_or_default(), MAX_NAME_BYTES).map(|()| text)
}

fn path(call: &Call, view: &View, param: &str) -> Result<Option<String>> {
    name(call, param)?.map(|path| view.files.resolve(&path)).transpose()
}

fn budget(call: &Call) -> Result<Budget> {
    Budget::new(call.args.number("token_budget")?)
}

fn offset(call: &Call) -> Result<usize> {
    usize::try_from(call.args.integer("offset")?.unwrap_or(0))
        .map_err(|_| Error::invalid("`offset` cannot be negative"))
}

fn within(param: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        return Err(Error::invalid(format!("`{param}` is longer than {max_bytes} bytes; shorten it")));
    }
    Ok(())
}
