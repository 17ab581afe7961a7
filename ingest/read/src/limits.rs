//! What one file may cost. `docs/formats.md` states these figures, and the sizes in `format.rs`.

use std::time::Duration;

use crate::contents::ReadError;

pub(super) const MIB: u64 = 1 << 20;

/// The most that the text-bearing parts of a DOCX or a PDF may unpack to. A picture is unpacked only for OCR.
pub(super) const MAX_UNPACKED_BYTES: u64 = 256 * MIB;

/// How deep the elements of HTML and DOCX may nest. Old pages that never close a `<font>` reach hundreds.
pub(super) const MAX_NESTING: usize = 2000;

/// The most memory that a child process may hold.
pub(super) const MAX_MEMORY_BYTES: u64 = 4096 * MIB;

/// How long a program may take to draw one page or to recognize its text. A dense page takes some seconds.
pub(super) const TIME_FOR_PICTURE: Duration = Duration::from_mins(3);

const SECONDS_VARIABLE: &str = "PINCITE_READ_SECONDS";

/// How long a file of this size may take to parse.
pub(super) fn time_for(bytes: usize) -> Duration {
    let chosen = std::env::var(SECONDS_VARIABLE).ok().and_then(|seconds| seconds.trim().parse::<f64>().ok());
    chosen
        .and_then(|seconds| Duration::try_from_secs_f64(seconds.min(1e6)).ok())
        .unwrap_or(Duration::from_secs((20 + 5 * (bytes as u64 / MIB)).min(300)))
}

/// How long OCR may take on a picture file of this size. A TIFF file holds up to twenty pages in a MiB.
pub(super) fn time_for_pictures(bytes: usize) -> Duration {
    TIME_FOR_PICTURE * (1 + bytes as u64 / MIB).min(40) as u32
}

pub(super) fn ocr_too_slow(limit: Duration) -> ReadError {
    ReadError::Failed(format!("OCR took longer than the limit of {} s; scan it again at 300 dpi", limit.as_secs()))
}

pub(super) fn too_slow(limit: Duration) -> ReadError {
    ReadError::Failed(format!(
        "reading it took longer than the limit of {} s; export it again, split it, or raise {SECONDS_VARIABLE}",
        limit.as_secs_f64()
    ))
}

pub(super) fn too_much_memory() -> ReadError {
    ReadError::Failed(format!(
        "reading it took more than the limit of {} MiB of memory; split it or export it again",
        MAX_MEMORY_BYTES / MIB
    ))
}

pub(super) fn too_deep() -> ReadError {
    ReadError::Failed(format!("it nests deeper than the limit of {MAX_NESTING} levels; export it again or exclude it"))
}

pub(super) fn unpacks_too_large() -> ReadError {
    ReadError::Failed(format!("its text unpacks to more than the limit of {} MiB; split it", MAX_UNPACKED_BYTES / MIB))
}

pub(super) fn parser_crashed() -> ReadError {
    ReadError::Failed("the parser crashed on it, so it is probably damaged; save or export it again".into())
}
