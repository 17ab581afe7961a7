//! SQLite's failures, as errors that name their cure.

use pincite_core::{Error, ErrorKind};
use rusqlite::ErrorCode;

/// An [`Error`] that `?` can also make of SQLite's.
#[derive(Debug)]
pub(super) struct Fault(Error);

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        let (kind, cure) = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => {
                (ErrorKind::NoRoom, "the disk is full, so free some space and try again. Nothing stored is lost")
            }
            Some(ErrorCode::SystemIoFailure) => (
                ErrorKind::NoRoom,
                "check that the disk is not full, and that `ulimit -f` does not limit a file's size. Nothing stored is \
                 lost",
            ),
            Some(ErrorCode::DatabaseBusy) => (ErrorKind::Busy, "another process is holding it; end it and try again"),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => (
                ErrorKind::Damaged,
                "record.sqlite is damaged; restore a backup over it, or move it away and ingest again",
            ),
            code => (
                if code == Some(ErrorCode::ReadOnly) { ErrorKind::Denied } else { ErrorKind::Other },
                "check the data folder's permissions and free space, or choose another with --data",
            ),
        };
        Self(Error::store(format!("the embedded store failed ({error}): {cure}")).of_kind(kind).caused_by(error))
    }
}
