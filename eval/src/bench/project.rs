//! The time that each reading tool of the project toolkit takes over MCP, on a project of many symbols.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pincite_ingest::Options;
use pincite_shared::embed::Patience;
use pincite_shared::process::eprint;
use pincite_shared::{Collection, Error, Result, Settings};
use serde_json::{Value, json};

use super::figure::grouped;
use super::generated::{self, Words};
use super::made_up_project::{self as made_up, CHANGES, MODULES, TOPICS};
use super::{Client, Figure, Rig, Timings};

const WARM_UP_CALLS: usize = 3;

#[derive(clap::Args)]
pub(super) struct Project {
    /// How many symbols the project's code has, at least 1,000
    #[arg(long, value_name = "COUNT", default_value = "78000", value_parser = clap::value_parser!(u32).range(1000..))]
    pub symbols: u32,
    /// How many calls of each kind to time
    #[arg(long, value_name = "COUNT", default_value = "100")]
    pub calls: NonZeroUsize,
}

/// A tool, what tells this case from its others, the arguments of the call with a number, and a part of the answer
/// without which the call does not count.
type Case<'a> = (&'a str, &'a str, &'a dyn Fn(usize) -> Value, &'a str);

impl Project {
    /// Writes and ingests the project. Gives its folder and its data folder.
    pub fn prepare(&self, rig: &Rig, words: &Words) -> Result<(PathBuf, PathBuf)> {
        let symbols = self.symbols as usize;
        let (folder, data) = (rig.kept(&format!("project-{symbols}")), rig.kept(&format!("project-{symbols}-data")));
        eprint(format!("Filling a project of {} symbols", grouped(symbols)));
        made_up::write(&folder, words, symbols)?;
        fill(rig, &data, &folder)?;
        Ok((folder, data))
    }

    pub fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let (words, symbols) = (Words::load()?, self.symbols as usize);
        let (folder, data) = self.prepare(rig, &words)?;
        let mut client = rig.serve(&data, &["--project", &folder.to_string_lossy()])?;
        let chunks = wait_until_indexed(&mut |tool, arguments| client.call(tool, arguments))?;
        if chunks < symbols {
            return Err(Error::unavailable(format!("the index has only {chunks} chunks of code")));
        }

        // No two queries are alike, so no cache can help.
        let query = |call: usize| format!("{} {}", TOPICS[call % TOPICS.len()], words.draw(call, 2).join(" "));
        let file = |call: usize| made_up::source_path(call % CHANGES);
        let in_context = |call| json!({"query": query(call), "file_path": file(call)});
        let template =
            |call| json!({"template": "class.cs", "context": {"file_path": file(call), "description": query(call)}});
        let cases: [Case; 14] = [
            ("search_with_context", "", &in_context, "/results/0"),
            ("search_with_context", "hits alone", &|n| json!({"query": query(n), "use_context": false}), "/results/0"),
            ("load_memory_tier", "list", &|_| json!({}), "/tiers/4"),
            ("load_memory_tier", "a tier", &|_| json!({"tier": "CRITICAL"}), "/memories/0"),
            ("get_persona", "", &|n| json!({"file_path": file(n)}), "/persona/id"),
            ("check_proposal_conflicts", "", &|n| json!({"file_path": file(n)}), "/conflicts/0"),
            ("browse_openspec", "proposals", &|_| json!({"type": "proposals"}), "/items/21"),
            ("browse_openspec", "specs", &|_| json!({"type": "specs"}), "/items/35"),
            ("browse_openspec", "archives", &|_| json!({"type": "archives"}), "/items/82"),
            ("browse_openspec", "similar", &|n| json!({"type": "archives", "filter": query(n)}), "/items/0/matched"),
            ("get_project_state", "", &|_| json!({}), "/state/health"),
            (
                "navigate_symbols",
                "",
                &|n| json!({"module": format!("m{}", n % MODULES), "path": file(n)}),
                "/module/id",
            ),
            ("generate_code", "", &template, "/similar_code/0"),
            ("implement_change", "", &|n| json!({"id": format!("change-{}", n % CHANGES)}), "/code/0/content"),
        ];
        let mut figures = Vec::new();
        for case in cases {
            figures.extend(measure(&mut client, case, self.calls.get())?);
        }
        let name = format!("Server's peak memory, {} symbols", grouped(symbols));
        figures.extend(client.peak_megabytes().map(|peak| Figure::new(name, peak, "MB")));
        Ok(figures)
    }
}

fn measure(client: &mut Client, (tool, variant, arguments, expected): Case, calls: usize) -> Result<Vec<Figure>> {
    let (mut timings, mut cpu_before) = (Timings::default(), None);
    for call in 0..WARM_UP_CALLS + calls {
        if call == WARM_UP_CALLS {
            (timings, cpu_before) = (Timings::default(), client.cpu_seconds());
        }
        let arguments = arguments(call);
        let answer = timings.time(|| client.call(tool, &arguments))?;
        let warnings = answer["warnings"].to_string();
        if answer.pointer(expected).is_none() || warnings.contains("degraded") || warnings.contains("index") {
            return Err(Error::unavailable(format!(
                "`{tool}` {arguments} is degraded or lacks {expected}: {warnings}"
            )));
        }
    }
    let name = if variant.is_empty() { tool.to_owned() } else { format!("{tool}, {variant}") };
    let cpu_ms = client.cpu_seconds().zip(cpu_before).map(|(now, before)| (now - before) * 1000.0 / calls as f64);
    let cpu = cpu_ms.map(|cpu_ms| Figure::new(format!("{name}, processor time"), cpu_ms, "ms"));
    Ok(timings.figures(&name).into_iter().chain(cpu).collect())
}

/// Ingests the project with made-up vectors. A text that has one of the topics lies near that topic's real vector, so
/// that searches have hits to return.
pub(super) fn fill(rig: &Rig, data: &Path, folder: &Path) -> Result<()> {
    let mut settings = Settings::default();
    settings.data = Some(data.to_string_lossy().into_owned());
    settings.project = Some(folder.to_string_lossy().into_owned());
    settings.model.clone_from(&rig.model_name);
    let (collection, model) = (Collection::open(settings)?, rig.model.clone());
    let embedder = collection.loader().get(&model, Patience::Unlimited)?;
    let topics = TOPICS.iter().map(|topic| Ok((*topic, embedder.embed_query(topic)?))).collect::<Result<Vec<_>>>()?;
    let mut options = Options::default();
    options.progress = true;
    options.vectors = Some(Arc::new(move |text| {
        let noise = generated::vector(text, model.dimension);
        match topics.iter().find(|(topic, _)| text.contains(topic)) {
            // Random directions are nearly at right angles, so these weights keep the length near 1.
            Some((_, near)) => near.iter().zip(noise).map(|(near, noise)| 0.8 * near + 0.6 * noise).collect(),
            None => noise,
        }
    }));
    let report = pincite_ingest::ingest(&collection, &[folder.to_owned()], &options)?;
    collection.store().keep_index();
    collection.store().settle_index();
    collection.store().close();
    if report.failed.is_empty() { Ok(()) } else { Err(Error::invalid(format!("the ingest failed:\n{report}"))) }
}

/// Waits for the server's own first pass over the files and for its model. Gives the number of chunks of code.
pub(super) fn wait_until_indexed(call: &mut dyn FnMut(&str, &Value) -> Result<Value>) -> Result<usize> {
    let deadline = Instant::now() + Duration::from_mins(5);
    loop {
        let index = call("get_project_state", &json!({}))?["index"].take();
        if index["status"] == "ready" && call("search_code", &json!({"query": TOPICS[0]}))?["degraded"] != true {
            return Ok(index["code_chunks"].as_u64().unwrap_or(0) as usize);
        }
        if Instant::now() > deadline {
            return Err(Error::unavailable(format!("the project's index or the model is not ready: {index}")));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
