//! A scratch project with a server on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, eventually, repository};

pub fn seed() -> PathBuf {
    repository().join("seeds/project")
}

pub struct Project {
    server: Server,
    sandbox: Sandbox,
}

impl Project {
    /// With writes allowed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::serving(files, &["--allow-project-writes"])
    }

    pub fn serving(files: &[(&str, &str)], flags: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("project")).unwrap();
        for (path, text) in files {
            sandbox.write(&format!("project/{path}"), text);
        }
        Self { server: sandbox.serve(&[&["--project", "project"], flags].concat()), sandbox }
    }

    pub fn copy_of(folder: &Path) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy(folder, "project");
        Self { server: sandbox.serve(&["--project", "project", "--allow-project-writes"]), sandbox }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.sandbox.path("project").join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.sandbox.write(&format!("project/{path}"), contents);
    }

    /// Only a file that has been left alone for a while is cached.
    pub fn write_long_ago(&self, path: &str, text: &str) {
        self.write(path, text);
        fs::File::options().write(true).open(self.path(path)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.path(""))
    }

    pub fn wait_until_indexed(&mut self) {
        eventually("the project is indexed", || {
            (self.ask("get_project_state", json!({}))["index"]["status"] == "ready").then_some(())
        });
    }

    #[expect(clippy::needless_pass_by_value, reason = "every caller builds the arguments on the spot")]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        self.server.try_call(tool, &arguments)
    }

    #[track_caller]
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        match self.call(tool, arguments) {
            Ok(answer) => answer,
            Err(failure) => panic!("{tool} failed: {failure}"),
        }
    }

    #[track_caller]
    pub fn refuses(&mut self, tool: &str, arguments: Value, code: &str, cause: &str) {
        let outcome = self.call(tool, arguments);
        let is_right = |failure: &Value| failure["code"] == code && failure["error"].as_str().unwrap().contains(cause);
        assert!(outcome.as_ref().is_err_and(is_right), "{tool} should give {code} with {cause:?}: {outcome:?}");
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
