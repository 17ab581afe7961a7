//! A scratch project with the tools on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use pincite_project::IndexState;
use pincite_shared::{Collection, Settings};
use pincite_tool::{Caller, Tool};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::schema;

/// A spec, and a delta that fits it or starts a new one.
pub const DOOR: &str =
    "# door\n## Purpose\nDoors.\n## Requirements\n### Requirement: Opens\nIt SHALL.\n#### Scenario: Push\n- step\n";
pub const CREAKS: &str = "## ADDED Requirements\n### Requirement: Creaks\nIt SHALL.\n#### Scenario: Night\n- step\n";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn seed() -> PathBuf {
    repository().join("seeds/project")
}

/// Nothing is indexed until a test asks for it.
pub struct Project {
    tools: Vec<Tool>,
    toolkit: Arc<pincite_project::Project>,
    pub collection: Arc<Collection>,
    index_state: Arc<Mutex<Option<IndexState>>>,
    root: PathBuf,
    _scratch: TempDir,
}

impl Drop for Project {
    fn drop(&mut self) {
        self.collection.store().close();
    }
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::configured(files, None)
    }

    pub fn configured(files: &[(&str, &str)], config_file: Option<PathBuf>) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        for (path, text) in files {
            write(&root.join(path), text);
        }
        let mut settings = Settings::default();
        settings.data = Some(scratch.path().join("data").display().to_string());
        settings.project = Some(root.display().to_string());
        let collection = Arc::new(Collection::open(settings).unwrap());
        let index_state = Arc::new(Mutex::new(None));
        let state = index_state.clone();
        let notes = pincite_notes::Notes::new(collection.clone(), false);
        let mut tools = pincite_notes::tools(&notes);
        let state = move || state.lock().clone();
        let project = pincite_project::Project::new(root.clone(), config_file, collection.clone(), Some(notes), state);
        let project = Arc::new(project.with_serena_home(Some(scratch.path().join("serena"))));
        tools.extend(pincite_project::tools(Some(&project)));
        Self { tools, toolkit: project, collection, index_state, root, _scratch: scratch }
    }

    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::with(&[]);
        copy(folder, &project.root);
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        write(&self.path(path), contents);
    }

    /// Only a file that has been left alone for a while is cached.
    pub fn write_long_ago(&self, path: &str, text: &str) {
        self.write(path, text);
        fs::File::options().write(true).open(self.path(path)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.path(""))
    }

    pub fn index(&self) {
        let (paths, options) = ([self.root.clone()], pincite_ingest::Options::default());
        let report = pincite_ingest::ingest(&self.collection, &paths, &options).unwrap();
        assert!(report.failed.is_empty(), "{report}");
    }

    /// The tools that `--hide-unused-tools` hides.
    pub fn unused_tools(&self, may_propose: bool) -> Vec<&str> {
        let names = self.tools.iter().map(|tool| tool.name);
        names.filter(|name| pincite_project::is_unused(&self.toolkit, name, may_propose)).collect()
    }

    /// What a server would say of its background indexing.
    pub fn set_index_state(&self, state: IndexState) {
        *self.index_state.lock() = Some(state);
    }

    /// The reply, which must fit the tool's schema, or the failure as callers get it.
    #[track_caller]
    pub fn call(&self, name: &str, arguments: Value) -> Result<Value, Value> {
        let tool = self.tools.iter().find(|tool| tool.name == name).unwrap();
        let caller = Caller { agent: None, team: None, may_write: true, unseen_roots: Vec::new() };
        let reply =
            tool.call(arguments, &caller).map_err(|error| json!({"code": error.code(), "error": error.to_string()}))?;
        schema::assert_fits(&reply, &schema::of(tool), name);
        Ok(reply)
    }

    #[track_caller]
    pub fn ask(&self, tool: &str, arguments: Value) -> Value {
        match self.call(tool, arguments) {
            Ok(answer) => answer,
            Err(failure) => panic!("{tool} failed: {failure}"),
        }
    }

    #[track_caller]
    pub fn refuses(&self, tool: &str, arguments: Value, code: &str, cause: &str) {
        let outcome = self.call(tool, arguments);
        let is_right = |failure: &Value| failure["code"] == code && failure["error"].as_str().unwrap().contains(cause);
        assert!(outcome.as_ref().is_err_and(is_right), "{tool} should give {code} with {cause:?}: {outcome:?}");
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn copy(from: &Path, to: &Path) {
    for (path, bytes) in files_in(from) {
        write(&to.join(path), bytes);
    }
}

/// Every file with its bytes, and every folder and link with `None`.
pub type Snapshot = BTreeMap<String, Option<Vec<u8>>>;

pub fn snapshot(folder: &Path) -> Snapshot {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().skip(1).map(Result::unwrap);
    let describe = |entry: ignore::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
        (name, entry.file_type().unwrap().is_file().then(|| fs::read(entry.path()).unwrap()))
    };
    entries.map(describe).collect()
}

/// The files alone.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    snapshot(folder).into_iter().filter_map(|(path, bytes)| Some((path, bytes?))).collect()
}

/// One string from each object of a list.
#[track_caller]
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

pub fn has_warning(answer: &Value, part: &str) -> bool {
    answer["warnings"].as_array().unwrap().iter().any(|warning| warning.as_str().unwrap().contains(part))
}

/// Gives each delta of a scaffolded change a requirement.
pub fn fill_in(change: &Path) {
    for (path, content) in files_in(&change.join("specs")) {
        let requirement = CREAKS.split_once('\n').unwrap().1;
        fs::write(change.join("specs").join(path), [&content, requirement.as_bytes()].concat()).unwrap();
    }
}
