//! OpenSpec: specs, active changes and archived ones. Browsing is lenient; validating and archiving follow the
//! official tool, `@fission-ai/openspec` 1.13.2.

pub(super) mod archive;
mod change;
mod delta;
pub(super) mod mentions;
mod merge;
mod metadata;
mod proposal;
mod requirement;
pub(super) mod scaffold;
mod spec;
mod transaction;

use std::sync::Arc;

use pincite_shared::{Error, Result};

pub(super) use self::change::Change;
use self::metadata::Metadata;
pub(super) use self::spec::Spec;
use super::config::Source;
use super::view::View;

const FOLDERS: [&str; 2] = ["openspec", ".openspec"];

#[derive(Clone, Copy)]
pub(super) struct OpenSpec<'a> {
    view: &'a View<'a>,
    /// Where it is, or would be made.
    pub folder: &'static str,
    is_present: bool,
}

impl<'a> OpenSpec<'a> {
    /// A project without OpenSpec has no specs and no changes, and gets a warning.
    pub fn of(view: &'a View<'a>) -> Self {
        let in_use =
            |folder: &&str| ["specs", "changes"].iter().any(|part| view.files.exists(&format!("{folder}/{part}")));
        let folder = FOLDERS.into_iter().find(in_use).or_else(|| FOLDERS.into_iter().find(|f| view.files.is_folder(f)));
        let folder = folder.unwrap_or(FOLDERS[0]);
        Self { view, folder, is_present: view.has(Source::OpenSpec, folder) }
    }

    pub fn spec_path(&self, capability: &str) -> String {
        format!("{}/specs/{capability}/spec.md", self.folder)
    }

    pub fn archive_folder(&self) -> String {
        format!("{}/changes/archive", self.folder)
    }

    /// The ids of the specs: their folders below `specs/`.
    pub fn capabilities(&self) -> Vec<String> {
        let files = if self.is_present { self.view.walk(&format!("{}/specs", self.folder)) } else { Vec::new() };
        capabilities_among(&files)
    }

    pub fn spec(&self, capability: &str) -> Option<Arc<Spec>> {
        self.view.load(&self.spec_path(capability), |text| Ok(Spec::parse(text)))
    }

    /// The spec that a caller names.
    pub fn find_spec(&self, id: &str) -> Result<(String, Arc<Spec>)> {
        self.view.files.resolve(id)?;
        let known = self.capabilities();
        let found =
            known.iter().find(|known| *known == id).or_else(|| known.iter().find(|k| k.eq_ignore_ascii_case(id)));
        found
            .and_then(|id| Some((id.clone(), self.spec(id)?)))
            .ok_or_else(|| super::unknown_name("spec", id, known.iter().map(String::as_str)))
    }

    pub fn changes(&self) -> Vec<Change<'a>> {
        let mut changes = self.changes_in(&format!("{}/changes", self.folder));
        changes.retain(|change| change.id != "archive");
        changes
    }

    /// Newest first, then those without a date.
    pub fn archives(&self) -> Vec<Change<'a>> {
        let mut archives = self.changes_in(&self.archive_folder());
        archives.sort_by(|a, b| b.date().cmp(&a.date()));
        archives
    }

    fn changes_in(&self, folder: &str) -> Vec<Change<'a>> {
        let entries = if self.is_present { self.view.list(folder) } else { Vec::new() };
        let folders = entries.into_iter().filter(|entry| entry.is_folder);
        folders
            .map(|entry| Change { openspec: *self, path: format!("{folder}/{}", entry.name), id: entry.name })
            .collect()
    }

    /// The active change that a caller names.
    pub fn find_change(&self, id: &str) -> Result<Change<'a>> {
        self.view.files.resolve(id)?;
        let changes = self.changes();
        if let Some(change) = changes.iter().find(|change| change.id == id) {
            return Ok(change.clone());
        }
        Err(match self.find_archive(id) {
            Ok(archived) => {
                Error::not_found(format!("`{id}` is no longer active: it is archived in {}", archived.path))
            }
            Err(_) => super::unknown_name("active change", id, changes.iter().map(|change| change.id.as_str())),
        })
    }

    /// The archived change that a caller names, with or without its date.
    pub fn find_archive(&self, id: &str) -> Result<Change<'a>> {
        self.view.files.resolve(id)?;
        let archives = self.archives();
        let found = archives.iter().find(|old| old.id == id).or_else(|| archives.iter().find(|old| old.name() == id));
        found.cloned().ok_or_else(|| super::unknown_name("archived change", id, archives.iter().map(|a| a.id.as_str())))
    }

    /// What the project tells every author of a change, and the file that says it.
    pub fn conventions(&self) -> Option<(String, String)> {
        let configured = self.config().and_then(|(path, config)| Some((path, config.string("context")?.to_owned())));
        configured.or_else(|| {
            let mut older = ["project.md", "AGENTS.md"].iter().map(|name| format!("{}/{name}", self.folder));
            older.find_map(|path| Some((path.clone(), self.view.text(&path)?.to_string())))
        })
    }

    fn config(&self) -> Option<(String, Arc<Metadata>)> {
        let mut paths = ["config.yaml", "config.yml"].iter().map(|name| format!("{}/{name}", self.folder));
        let (path, config) = paths.find_map(|path| Some((path.clone(), self.metadata(&path)?)))?;
        if let Some(error) = config.error() {
            self.view.warn(format!("{path} was left out: {error}"));
        }
        Some((path, config))
    }

    fn metadata(&self, path: &str) -> Option<Arc<Metadata>> {
        self.view.load(path, |text| Ok(Metadata::parse(text)))
    }

    fn has_schema(&self, name: &str) -> bool {
        name == metadata::DEFAULT_SCHEMA
            || self.view.list(&format!("{}/schemas", self.folder)).iter().any(|entry| entry.name == name)
    }
}

fn capabilities_among(files: &[String]) -> Vec<String> {
    let mut ids: Vec<_> = files.iter().filter_map(|file| file.strip_suffix("/spec.md")).map(str::to_owned).collect();
    ids.sort();
    ids
}
