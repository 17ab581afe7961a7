//! The per-user folder of models and the runtime, and the digests by which damage there is noticed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pincite_core::hash::{hex_digest, sha256_of};
use pincite_core::process::{expand_home, variable, write_atomically};
use pincite_core::stat::Stat;
use pincite_core::{Error, Result};

/// A smaller file is hashed in under a millisecond.
const MIN_REMEMBERED_BYTES: u64 = 1 << 20;

/// The per-user folder that holds models and the runtime.
pub fn cache_dir() -> Result<PathBuf> {
    variable("PINCITE_CACHE")
        .map(|dir| expand_home(dir.as_ref()))
        .or_else(|| Some(dirs::cache_dir()?.join("pincite")))
        .ok_or_else(|| Error::unavailable("there is no home folder to keep the model in; set PINCITE_CACHE"))
}

/// The file's SHA-256. A large file is read again only when its size or one of its times has changed.
pub(crate) fn digest_of(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let stat = Stat::from(&file.metadata()?);
    let (Ok(cache), MIN_REMEMBERED_BYTES..) = (cache_dir(), stat.size) else { return sha256_of(file) };
    let memory = cache.join("digests").join(hex_digest(&[&path.canonicalize()?.to_string_lossy()]));
    let known = fs::read(&memory).ok().and_then(|json| serde_json::from_slice::<(Stat, String)>(&json).ok());
    if let Some((_, digest)) = known.filter(|(then, _)| *then == stat) {
        return Ok(digest);
    }
    // Any write from now on changes the times of a file that has settled, so what is remembered stops matching.
    let (is_settled, digest) = (stat.unsettled_for().is_zero(), sha256_of(file)?);
    if is_settled {
        // A cache that cannot be written costs time, and nothing else.
        let _ = write_atomically(&memory, &serde_json::to_vec(&(stat, &digest))?);
    }
    Ok(digest)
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
