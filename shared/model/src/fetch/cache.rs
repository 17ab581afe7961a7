//! The per-user folder of models and the runtime, and the digests by which damage there is noticed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pincite_core::hash::sha256_of;
use pincite_core::process::{expand_home, variable, write_atomically};
use pincite_core::{Error, Result};

/// The per-user folder that holds models and the runtime.
pub fn cache_dir() -> Result<PathBuf> {
    variable("PINCITE_CACHE")
        .map(|dir| expand_home(dir.as_ref()))
        .or_else(|| Some(dirs::cache_dir()?.join("pincite")))
        .ok_or_else(|| Error::unavailable("there is no home folder to keep the model in; set PINCITE_CACHE"))
}

pub(crate) fn digest_of(path: &Path) -> io::Result<String> {
    sha256_of(File::open(path)?)
}

/// Notes what a file that is known to be whole has for its digest.
pub(crate) fn note_digest(path: &Path, digest: &str) -> Result<()> {
    write_atomically(&path.with_added_extension("sha256"), digest.as_bytes())
}

/// The file's digest, if it is the pinned one, or else the one that was noted.
pub(crate) fn sound_digest(path: &Path, pinned: Option<&str>) -> Option<String> {
    let expected = pinned.map(str::to_owned).or_else(|| fs::read_to_string(path.with_added_extension("sha256")).ok());
    expected.filter(|expected| digest_of(path).is_ok_and(|digest| digest == *expected))
}
