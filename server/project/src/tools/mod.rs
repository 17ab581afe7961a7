//! The definitions of the project tools. Each reads its arguments here, and is answered by a module of its own.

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

use pincite_shared::search::checked_query;
use pincite_shared::{Error, Result};
use pincite_tool::{Call, Effect, Param, Tool, ToolSet};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use self::browse::ItemType;
use self::generate::SpecChoice;
use crate::budget;
use crate::config::Source;
use crate::focus::Focus;
use crate::openspec::scaffold::Draft;
use crate::openspec::{OpenSpec, archive};
use crate::paths;
use crate::project::Project;
use crate::view::View;

/// The tools. Without a project they are defined all the same, and refuse every call.
pub fn all(project: Option<&Arc<Project>>) -> Vec<Tool> {
    let kit = Toolkit(project);
    vec![
        search_with_context(kit),
        load_memory_tier(kit),
        get_persona(kit),
        check_proposal_conflicts(kit),
        browse_openspec(kit),
        get_project_state(kit),
        navigate_symbols(kit),
        generate_code(kit),
        create_proposal(kit),
        implement_change(kit),
        archive_change(kit),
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

/// Makes tools that close over the project.
#[derive(Clone, Copy)]
struct Toolkit<'a>(Option<&'a Arc<Project>>);

impl Toolkit<'_> {
    fn tool<Reply: Serialize + JsonSchema + 'static>(
        self,
        name: &'static str,
        effect: Effect,
        description: &str,
        params: Vec<Param>,
        run: fn(&View, &Call) -> Result<Reply>,
    ) -> Tool {
        let project = self.0.cloned();
        Tool::new(name, ToolSet::Project, effect, description, params, move |call| {
            let project = project.as_deref().ok_or_else(|| Error::unavailable("start pincite with --project DIR"))?;
            let view = View::new(project);
            if effect != Effect::Reads {
                check_writable(&view)?;
            }
            run(&view, call)
        })
    }
}

fn search_with_context(kit: Toolkit) -> Tool {
    let description = "Call this before you change a project file. It searches code and docs, and adds the rules, \
        notes, memories and proposals that apply.";
    let params = vec![
        Param::text("query", "The task or question, in plain words. At most 2,000 characters.").required(),
        file_path_param(),
        Param::integer("line", "The cursor's line in that file, from 1."),
        Param::text("selection", "The selected text. Its first 400 bytes are searched for."),
        Param::flag("use_context", "False gives the search results alone.").default(true),
        Param::text("persona", "The persona or module to use, instead of the one for the file."),
        budget_param(),
        Param::max_bytes(),
        Param::requesting_agent(),
    ];
    kit.tool("search_with_context", Effect::Reads, description, params, |view, call| {
        let args = &call.args;
        let (query, persona) = (args.required_text("query")?, read::name(args, "persona")?);
        let file_path = read::path(args, view, "file_path")?;
        let request = context::Request {
            query: checked_query(&query)?,
            focus: Focus::new(view, file_path.as_deref(), read::line(args)?, args.text("selection")?.as_deref()),
            viewer: pincite_notes::viewer(call)?,
            file_path,
            persona: persona.as_deref(),
            use_context: args.flag("use_context")?.unwrap_or(true),
            budget: read::budget(args)?,
        };
        context::search(view, &request)
    })
}

fn load_memory_tier(kit: Toolkit) -> Tool {
    let description = "Read a tier of the project's memories, or one. With no arguments, list them.";
    let params = vec![
        Param::text("tier", "A folder of memories, such as CRITICAL."),
        Param::text("file", "A memory's name, or how it starts, such as CRITICAL/001.").alias("memory"),
        budget_param(),
        Param::max_bytes(),
        offset_param(),
    ];
    kit.tool("load_memory_tier", Effect::Reads, description, params, |view, Call { args, .. }| {
        let (tier, file) = (read::name(args, "tier")?, read::name(args, "file")?);
        memories::load(view, tier.as_deref(), file.as_deref(), read::offset(args)?, read::budget(args)?)
    })
}

fn get_persona(kit: Toolkit) -> Tool {
    let description = "How a module's code is written, and what to watch for.";
    let params = vec![
        Param::text("module", "The module or persona. It overrides `file_path`."),
        file_path_param(),
        offset_param(),
    ];
    kit.tool("get_persona", Effect::Reads, description, params, |view, Call { args, .. }| {
        let (module, file_path) = (read::name(args, "module")?, read::path(args, view, "file_path")?);
        persona::get(view, module.as_deref(), file_path.as_deref(), read::offset(args)?)
    })
}

fn check_proposal_conflicts(kit: Toolkit) -> Tool {
    let description = "List the active OpenSpec proposals that touch a file or folder.";
    let params = vec![file_path_param().required()];
    kit.tool("check_proposal_conflicts", Effect::Reads, description, params, |view, Call { args, .. }| {
        Ok(conflicts::check(view, read::locate(view, &args.required_text("file_path")?)?))
    })
}

fn browse_openspec(kit: Toolkit) -> Tool {
    let description = "List or read OpenSpec proposals, specs or archives. `filter` on archives finds similar past \
        changes.";
    let params = vec![
        Param::text("type", "What to list. The default is proposals.").choices(&ItemType::NAMES),
        Param::text("filter", "Words that an item must all have. On archives: a search for the five most similar."),
        Param::text("id", "The one item to read."),
        Param::integer(
            "offset",
            "The `next_offset` of the last answer, in a list of more than 100 items or 30,000 bytes.",
        )
        .default(0),
    ];
    kit.tool("browse_openspec", Effect::Reads, description, params, |view, Call { args, .. }| {
        let wanted = args.choice("type", &ItemType::NAMES)?;
        let item_type = ItemType::ALL.into_iter().find(|item_type| Some(item_type.name()) == wanted);
        if let Some(id) = read::name(args, "id")? {
            return browse::show(view, item_type, &id);
        }
        let filter = read::name(args, "filter")?;
        browse::list(view, item_type.unwrap_or(ItemType::Proposals), filter.as_deref(), read::offset(args)?)
    })
}

fn get_project_state(kit: Toolkit) -> Tool {
    let description = "The project's recorded health, issues and current task, and how far it is indexed.";
    kit.tool("get_project_state", Effect::Reads, description, Vec::new(), |view, _| Ok(state::get(view)))
}

fn navigate_symbols(kit: Toolkit) -> Tool {
    let description = "Outline a file, or describe a folder, module or assembly. With no arguments, an overview.";
    let params = vec![
        Param::text("assembly", "An assembly's name, or part of a name, category or namespace."),
        Param::text("module", "A module's id or name, or a namespace."),
        Param::text("path", "A folder or file of the project. It need not exist yet.").alias("file_path"),
        offset_param(),
    ];
    kit.tool("navigate_symbols", Effect::Reads, description, params, |view, Call { args, .. }| {
        let (assembly, module) = (read::name(args, "assembly")?, read::name(args, "module")?);
        let path = read::path(args, view, "path")?;
        navigate::navigate(view, assembly.as_deref(), module.as_deref(), path.as_deref(), read::offset(args)?)
    })
}

fn generate_code(kit: Toolkit) -> Tool {
    let description = "Render a code template and check that it parses. It writes no file.";
    let params = vec![
        Param::text("template", "A template in .serena/templates, a built-in such as class.cs, or Jinja text.")
            .brief("A name such as class.cs, or Jinja text")
            .required(),
        Param::object(
            "context",
            "The template's variables. `file_path` (where the code will go), `module`, `language` and `description` \
             also choose the persona, the syntax check and the spec.",
        )
        .brief("Its variables, and file_path"),
        Param::text("validate_against_spec", "A spec's id, `true` for the closest spec (the default), or `false`.")
            .brief("A spec's id, or false"),
    ];
    kit.tool("generate_code", Effect::Reads, description, params, |view, Call { args, .. }| {
        let (template, spec) = (args.required_text("template")?, read::name(args, "validate_against_spec")?);
        let spec = match (args.flag("validate_against_spec"), &spec) {
            (Ok(Some(false)), _) => SpecChoice::None,
            (Err(_), Some(id)) => SpecChoice::Named(id),
            _ => SpecChoice::Closest,
        };
        let context = args.object("context")?.unwrap_or_default();
        generate::generate(view, generate::Request { template: &template, context, spec })
    })
}

fn create_proposal(kit: Toolkit) -> Tool {
    let description = "Write a new OpenSpec change: proposal, tasks and empty deltas to fill in.";
    let params = vec![
        Param::text("id", "Lower-case words joined by hyphens, such as add-trade-window.")
            .brief("Such as add-trade-window")
            .required(),
        Param::text("why", "The problem that the change solves.").required(),
        Param::list("what_changes", "What will change, one item each.").required(),
        Param::list("capabilities", "The specs that it adds or changes, by id."),
        Param::list("affected_paths", "The files, folders or globs that it will touch."),
        Param::flag("dry_run", "Write nothing, and give each file's text."),
    ];
    kit.tool("create_proposal", Effect::Adds, description, params, |view, Call { args, .. }| {
        let inside = |given: &String| {
            let path = read::locate(view, given)?;
            Ok(if given.ends_with(['/', '\\']) || view.folder.is_folder(&path) { path + "/" } else { path })
        };
        let draft = Draft {
            id: args.required_text("id")?.trim().to_owned(),
            why: read::prose(args, "why")?,
            what_changes: read::lines(args, "what_changes")?,
            capabilities: read::lines(args, "capabilities")?,
            affected_paths: read::lines(args, "affected_paths")?.iter().map(inside).collect::<Result<_>>()?,
            is_dry_run: args.flag("dry_run")?.unwrap_or(false),
        };
        propose::create(view, &draft)
    })
}

fn implement_change(kit: Toolkit) -> Tool {
    let description = "Get the brief for an active OpenSpec change. It changes nothing.";
    kit.tool(
        "implement_change",
        Effect::Reads,
        description,
        vec![change_param(), budget_param(), Param::max_bytes()],
        |view, Call { args, .. }| brief::implement(view, args.required_text("id")?.trim(), read::budget(args)?),
    )
}

fn archive_change(kit: Toolkit) -> Tool {
    let description = "Validate an OpenSpec change, merge it into the specs and archive it. Try `dry_run` first.";
    let params = vec![change_param(), Param::flag("dry_run", "Only say what would happen.").default(false)];
    kit.tool("archive_change", Effect::Changes, description, params, |view, Call { args, .. }| {
        let id = args.required_text("id")?;
        archive::archive(&OpenSpec::of(view), id.trim(), args.flag("dry_run")?.unwrap_or(false))
    })
}

fn file_path_param() -> Param {
    Param::text("file_path", "The file that you will work on, relative to the project. It need not exist yet.")
        .alias("path")
}

fn offset_param() -> Param {
    Param::integer("offset", "The `next_offset` of the last answer, to read on.").default(0)
}

fn change_param() -> Param {
    Param::text("id", "The change's id, as browse_openspec lists it.").required().alias("change_id")
}

fn budget_param() -> Param {
    Param::integer("token_budget", "The most tokens that the answer may take, from 50 to 8,000.")
        .default(budget::MAX_TOKENS)
}

/// The server has checked `--allow-project-writes`. The project's own settings may still say no.
fn check_writable(view: &View) -> Result<()> {
    if !view.config.is_on(Source::OpenSpec) {
        return Err(Error::forbidden("the project's settings switch OpenSpec off; remove `openspec = false`"));
    }
    OpenSpec::locate(view).check_local()
}
