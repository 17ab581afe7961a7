//! What every subject works with: a folder, the product's binaries, and collections filled without the model.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use pincite_ingest::{Options, Report};
use pincite_shared::catalog::Stamp;
use pincite_shared::embed::ModelSpec;
use pincite_shared::store::{Filter, Kind};
use pincite_shared::{Collection, Error, Result};
use tempfile::TempDir;

use super::peer::Peer;
use super::{Client, generated};
use crate::corpus::{own_collection, scratch};

/// The variables by which the user's own settings would reach a binary.
const SETTINGS: [&str; 6] =
    ["PINCITE_COLLECTION", "PINCITE_MODEL", "PINCITE_PROJECT", "PINCITE_AGENT", "PINCITE_TEAM", "QDRANT_URL"];

pub(super) struct Rig {
    work: PathBuf,
    pub peer: Option<Peer>,
    _scratch: Option<TempDir>,
}

impl Rig {
    pub fn new(work: Option<&Path>, peer: Option<&Path>) -> Result<Self> {
        binary("pincite").and(binary("pincite-ingest"))?;
        let scratch = work.is_none().then(scratch).transpose()?;
        let work = work.or(scratch.as_ref().map(TempDir::path)).unwrap_or(Path::new("."));
        std::fs::create_dir_all(work).map_err(Error::io("create", work))?;
        let work = work.canonicalize().map_err(Error::io("find", work))?;
        Ok(Self { peer: peer.map(|python| Peer::new(python, &work)).transpose()?, work, _scratch: scratch })
    }

    /// A place that `--work` keeps for the next run. It is not created.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    /// An empty folder on the same disk, deleted when it is dropped.
    pub fn fresh(&self) -> Result<TempDir> {
        tempfile::tempdir_in(&self.work).map_err(Error::io("create a folder in", &self.work))
    }

    /// `pincite` or `pincite-ingest` on the data folder `data`, with none of the user's settings.
    pub fn command(&self, name: &str, data: &Path) -> Result<Command> {
        let mut command = Command::new(binary(name)?);
        for variable in SETTINGS {
            command.env_remove(variable);
        }
        command.env("PINCITE_DATA", data).current_dir(&self.work);
        Ok(command)
    }

    /// `pincite serve` with these arguments, after its handshake.
    pub fn serve(&self, data: &Path, args: &[&str]) -> Result<Client> {
        Client::start(self.command("pincite", data)?.arg("serve").args(args))
    }
}

/// The collection that [`Rig::command`] reaches in `data`.
pub(super) fn collection(data: &Path) -> Result<Collection> {
    own_collection(data, "knowledge", None)
}

/// How many chunks of documents it has.
pub(super) fn chunks(collection: &Collection) -> Result<usize> {
    collection.store().read(|points| points.count(Stamp::require(points)?.space(Kind::Documents), &Filter::default()))
}

/// Ingests `path` as users do, source code included, but with made-up vectors in place of the model's.
pub(super) fn fill(data: &Path, path: &Path) -> Result<Report> {
    let mut options = Options::default();
    let dimension = ModelSpec::default().dimension;
    options.vectors = Some(Arc::new(move |text| generated::vector(text, dimension)));
    (options.code, options.progress) = (Some(true), true);
    let collection = collection(data)?;
    let report = pincite_ingest::ingest(&collection, &[path.to_owned()], &options)?;
    collection.store().keep_index();
    collection.store().settle_index();
    collection.store().close();
    if report.failed.is_empty() { Ok(report) } else { Err(Error::invalid(format!("the ingest failed:\n{report}"))) }
}

fn binary(name: &str) -> Result<PathBuf> {
    let own = std::env::current_exe().map_err(Error::io("find", Path::new("pincite-eval")))?;
    let path = own.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    let missing =
        || Error::unavailable(format!("{} is missing; build it with `cargo build --release`", path.display()));
    path.is_file().then(|| path.clone()).ok_or_else(missing)
}
