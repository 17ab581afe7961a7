//! Writes a backup under another name first, and notes in it which collection it is of.

use std::fs;
use std::path::Path;

use pincite_core::Error;
use pincite_core::lock::FileLock;
use rusqlite::Connection;

use super::fault::Result;

/// How the name of the folder starts in which a backup is written.
const DRAFT_PREFIX: &str = ".pincite-backup-";
const LOCK_FILE: &str = "lock";
const DRAFT_FILE: &str = "draft.tmp";

/// Copies the record that `connection` has open to `file`, which must not exist.
pub(super) fn write(connection: &Connection, collection: &str, file: &Path) -> Result<()> {
    let failed = Error::io("write", file);
    let target = std::path::absolute(file).map_err(&failed)?;
    let beside = target.parent().unwrap_or(&target);
    clear_killed(beside);
    if target.exists() {
        return Err(Error::conflict(format!("{} exists already; choose a new file", file.display())).into());
    }
    let folder = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(beside).map_err(&failed)?;
    let _lock = FileLock::take(&folder.path().join(LOCK_FILE))?;
    let draft = tempfile::Builder::new().prefix(DRAFT_FILE).rand_bytes(0).tempfile_in(&folder).map_err(&failed)?;
    connection.execute("VACUUM INTO ?", [draft.path().to_string_lossy()])?;
    let copy = Connection::open(draft.path())?;
    // A record that was restored has the table already.
    copy.execute_batch("DROP TABLE IF EXISTS backup; CREATE TABLE backup (collection TEXT NOT NULL)")?;
    copy.execute("INSERT INTO backup VALUES (?)", [collection])?;
    copy.close().map_err(|(_, error)| error)?;
    draft.as_file().sync_all().map_err(&failed)?;
    Ok(draft.persist_noclobber(&target).map(drop).map_err(|error| failed(error.error))?)
}

/// The collection that a backup is of. Those of earlier releases do not say.
pub(super) fn collection_of(backup: &Connection) -> Option<String> {
    backup.query_row("SELECT collection FROM backup", [], |row| row.get(0)).ok()
}

/// Deletes the drafts whose writers have died. A writer takes its lock before it makes its draft.
fn clear_killed(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
            && path.join(DRAFT_FILE).exists()
            && FileLock::try_take(&path.join(LOCK_FILE)).is_ok_and(|lock| lock.is_some())
        {
            let _ = fs::remove_dir_all(path);
        }
    }
}
