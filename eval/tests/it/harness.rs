//! Runs `pincite-eval` in a scratch folder, whose `data` is the configured data folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::fs::write(self.path(relative), contents).unwrap();
    }

    pub fn write_lines(&self, relative: &str, lines: &[Value]) {
        self.write(relative, lines.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// One of the workspace's binaries, with arguments that are split at spaces.
    pub fn command(&self, name: &str, args: &str) -> Command {
        let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_pincite-eval")).with_file_name(name));
        for variable in ["PINCITE_COLLECTION", "PINCITE_MODEL", "PINCITE_PROJECT", "QDRANT_URL"] {
            command.env_remove(variable);
        }
        command.args(args.split(' ')).current_dir(self.0.path()).env("PINCITE_DATA", self.path("data"));
        command
    }

    /// The stdout and stderr of `pincite-eval`, which must end with this status.
    #[track_caller]
    pub fn eval(&self, args: &str, status: i32) -> (String, String) {
        finish(&mut self.command("pincite-eval", args), status)
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.eval(&format!("{args} --json"), 0).0).unwrap()
    }
}

#[track_caller]
pub fn finish(command: &mut Command, expected: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().expect("run `cargo test` on the whole workspace");
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.code(), Some(expected), "{stdout}\n{stderr}");
    (stdout, stderr)
}
