//! Who sees what is at a path: the innermost place around it decides.
//!
//! A place is known by its path and by its folder's id, so the old path and the renamed folder are both private. The
//! places of an embedded collection are also copied to a file outside its record, which outlives a restore, damage and
//! the collection's deletion.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use pincite_shared::access::{Access, Visibility};
use pincite_shared::catalog::{Entry, Place, Root};
use pincite_shared::hash::digest;
use pincite_shared::lock::FileLock;
use pincite_shared::process::write_atomically;
use pincite_shared::{Collection, Result};

use crate::run::job::Job;

/// A digest that any JSON reader keeps exactly.
pub(crate) fn short_digest(parts: &[&str]) -> u64 {
    (digest(parts) >> 76) as u64
}

/// What a file or folder keeps through renames, edits in place and hard links.
///
/// Inodes are reused, so the time of creation is part of it. A device's number is not, since a restart may change it.
pub(crate) fn id_of(file: &Metadata) -> Option<u64> {
    let created = file.created().or_else(|_| file.modified()).ok()?.duration_since(UNIX_EPOCH).ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let inode = 0;
    Some(short_digest(&[&format!("{inode} {}", created.as_nanos())]))
}

pub(crate) fn id_at(path: &Path) -> Option<u64> {
    id_of(&path.metadata().ok()?)
}

/// `path` with links resolved as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(rest.components().fold(known.canonicalize().ok()?, |resolved, component| resolved.join(component)))
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The path of a root's place.
pub(crate) fn place_of(root: &Root) -> PathBuf {
    if root.import.is_some() { root.path.join(&root.name) } else { root.path.clone() }
}

pub(crate) fn visibility_of(access: Option<&Access>) -> Visibility {
    access.map_or(Visibility::Public, |access| access.visibility)
}

/// Whether everyone who sees `narrow` sees `wide`.
fn covers(wide: &Access, narrow: &Access) -> bool {
    let is_same_team = wide.visibility == Visibility::Team && wide.team.is_some() && wide.team == narrow.team;
    is_same_team || narrow.visibility == Visibility::Private && wide.agent == narrow.agent || wide == narrow
}

/// The access of something that both apply to, where `None` is public. Of two that are alike it is the first.
pub(crate) fn narrowest(first: Option<Access>, second: Option<Access>) -> Option<Access> {
    match (first, second) {
        (Some(first), Some(second)) => Some(if covers(&second, &first) {
            first
        } else if covers(&first, &second) {
            second
        } else if first.agent == second.agent {
            Access { visibility: Visibility::Private, ..first }
        } else {
            Access::nobody()
        }),
        (first, second) => first.or(second),
    }
}

/// Who sees something, as the end of a sentence that starts with "it is".
pub(crate) fn describe(access: &Access) -> String {
    match (access.visibility, &access.team) {
        _ if access.is_nobodys() => "hidden from every agent".into(),
        (Visibility::Team, Some(team)) => format!("only for `{}` and the team `{team}`", access.agent),
        _ => format!("private to `{}`", access.agent),
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Places(pub Vec<Place>);

impl Places {
    pub fn read(collection: &Collection) -> Result<Self> {
        Ok(Self(collection.store().read(|catalog| catalog.all::<Place>())?))
    }

    /// The copy that is kept outside the record. It has no public places, so it never widens anything.
    pub fn kept(collection: &Collection) -> Vec<Place> {
        let bytes = copy_file(collection).and_then(|file| std::fs::read(file).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Applies `change` to the stored places, and gives the outcome. It runs a second time if there is anything to write.
    pub fn change(job: &Job, change: impl Fn(&mut Self) -> Result<()>) -> Result<Self> {
        let mut lock = None;
        loop {
            let (stored, kept) = (Self::read(job.collection)?, Self::kept(job.collection));
            let mut places = stored.clone();
            places.take_in(&kept);
            change(&mut places)?;
            places.0.sort_by(|a, b| a.path.cmp(&b.path));
            let restricted = places.0.iter().filter(|place| place.access.is_some());
            let copy: Vec<Place> = restricted.map(|place| Place { is_applied: false, ..place.clone() }).collect();
            let file = copy_file(job.collection).filter(|_| copy != kept);
            if job.options.dry_run || places == stored && file.is_none() {
                return Ok(places);
            } else if lock.is_none() {
                lock = Some(FileLock::take(&job.collection.lock_file("places"))?);
                continue;
            }
            // The copy first: after a kill the narrower of the two holds.
            file.map_or(Ok(()), |file| write_atomically(&file, serde_json::json!(copy).to_string().as_bytes()))?;
            job.write(|catalog, _| {
                catalog.put(places.0.iter().filter(|place| !stored.0.contains(place)))?;
                catalog
                    .delete::<Place>(stored.0.iter().filter(|place| places.get(&place.path).is_none()).map(Entry::key))
            })?;
            return Ok(places);
        }
    }

    /// Takes in places that were known later than these. None of them makes an owner's place wider.
    pub fn take_in(&mut self, later: &[Place]) {
        for Place { path, ids, access, .. } in later {
            let Some(access) = access else { continue };
            let own = self.get(path).and_then(|own| own.access.clone()).filter(|own| own.agent == access.agent);
            let place = self.set(path, narrowest(own, Some(access.clone())));
            for id in ids {
                if !place.ids.contains(id) {
                    place.ids.push(*id);
                    place.is_applied = false;
                }
            }
        }
    }

    pub fn get(&self, path: &Path) -> Option<&Place> {
        self.0.iter().find(|place| place.path == path)
    }

    pub fn set(&mut self, path: &Path, access: Option<Access>) -> &mut Place {
        let at = self.0.iter().position(|place| place.path == path).unwrap_or_else(|| {
            self.0.push(Place { path: path.to_owned(), ..Place::default() });
            self.0.len() - 1
        });
        let place = &mut self.0[at];
        place.is_applied &= place.access == access;
        place.access = access;
        place
    }

    /// As [`Places::set`], for its owner's word. The folder that is there stops being the place that it came from.
    pub fn declare(&mut self, path: &Path, access: Option<Access>) {
        let id = id_at(path);
        self.0.iter_mut().for_each(|place| place.ids.retain(|own| Some(*own) != id));
        // Folders that were at this path earlier, and have moved away, stay as they are.
        if let Some(place) = self.0.iter_mut().find(|place| place.path == path && !place.ids.is_empty()) {
            place.path = format!("moved:{}", place.ids[0]).into();
        }
        self.set(path, access).is_applied = false;
    }

    /// Learns the id of each folder that is now at a restricted place, unless another place has it.
    pub fn note_folders(&mut self) {
        for at in 0..self.0.len() {
            let Place { path, access, .. } = &self.0[at];
            let id = id_at(path).filter(|_| access.is_some() && path.is_dir() && !path.is_symlink());
            let id = id.filter(|id| self.0.iter().all(|place| !place.ids.contains(id)));
            self.0[at].ids.extend(id);
        }
    }

    /// The innermost place around a real path, by the path that it has now. `None` if that place is public.
    pub fn around<'a>(&self, path: &'a Path) -> Option<(&'a Path, Access)> {
        for folder in path.ancestors().filter(|_| !self.0.is_empty()) {
            let id = id_at(folder);
            let is_here = |place: &&Place| place.path == folder || id.is_some_and(|id| place.ids.contains(&id));
            if let Some(access) = self.0.iter().filter(is_here).map(|place| place.access.clone()).reduce(narrowest) {
                return access.map(|access| (folder, access));
            }
        }
        None
    }

    pub fn access_at(&self, path: &Path) -> Option<Access> {
        self.around(path).map(|(_, access)| access)
    }
}

/// A collection in Qdrant has none, since other machines change its places too.
fn copy_file(collection: &Collection) -> Option<PathBuf> {
    let file = collection.data_dir().join(".places").join(format!("{}.json", collection.name()));
    collection.settings().qdrant_url.is_none().then_some(file)
}
