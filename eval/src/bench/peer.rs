//! `mcp-server-qdrant`, Qdrant's own MCP server, in its local mode.

use std::path::{Path, PathBuf};
use std::process::Command;

use pincite_shared::process::write_atomically;
use pincite_shared::{Error, Result};

use super::Client;

pub(super) struct Peer {
    /// With its version.
    pub name: String,
    python: PathBuf,
    dir: PathBuf,
}

impl Peer {
    pub fn new(python: &Path, work: &Path) -> Result<Self> {
        let mut peer = Self { name: String::new(), python: python.to_owned(), dir: work.join("peer") };
        write_atomically(&peer.dir.join("peer.py"), include_bytes!("peer.py"))?;
        peer.name = output(peer.command(&peer.dir).arg("version")).map_err(|error| {
            Error::invalid(format!("--peer must be a Python with `pip install mcp-server-qdrant` done in it: {error}"))
        })?;
        Ok(peer)
    }

    /// A store with a point for each line of `passages`. It is filled once and kept.
    pub fn filled(&self, passages: &Path) -> Result<PathBuf> {
        let text = std::fs::read(passages).map_err(Error::io("read", passages))?;
        let store = self.dir.join(&pincite_shared::hash::sha256(&text)[..16]);
        if !store.is_dir() {
            let draft = tempfile::tempdir_in(&self.dir).map_err(Error::io("create a folder in", &self.dir))?;
            output(self.command(draft.path()).arg("fill").arg(passages))?;
            std::fs::rename(draft.path(), &store).map_err(Error::io("create", &store))?;
        }
        Ok(store)
    }

    pub fn serve(&self, store: &Path) -> Result<Client> {
        Client::start(self.command(store).arg("serve"))
    }

    fn command(&self, store: &Path) -> Command {
        let mut command = Command::new(&self.python);
        command.arg(self.dir.join("peer.py")).env("FASTEMBED_CACHE_PATH", self.dir.join("model"));
        command.env("QDRANT_LOCAL_PATH", store).env("COLLECTION_NAME", "bench");
        for variable in ["QDRANT_URL", "QDRANT_API_KEY", "QDRANT_SEARCH_LIMIT", "QDRANT_READ_ONLY"] {
            command.env_remove(variable);
        }
        command
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(Error::io("start", Path::new(command.get_program())))?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(Error::unavailable(format!("the peer failed: {}", log.trim().lines().last().unwrap_or_default())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
