//! Looks for a name in every text file of a root, and notes each file of which it cannot be sure.
//!
//! Lines come only from what was ingested: from a file whose bytes are still those, or else from its stored text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pincite_ingest::Problem;
use pincite_read::{Format, is_text, likely_secret, tells_of_secrets, text_of, without_secrets};
use pincite_shared::access::Viewer;
use pincite_shared::catalog::{FileRecord, FileState, Root};
use pincite_shared::document::Body;
use pincite_shared::hash::sha256;
use pincite_shared::shelf::{Shelf, is_below};
use pincite_shared::{Collection, Result};

use super::{Listing, Unsearched};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How much of a file's start tells whether it is text.
const OPENING_BYTES: u64 = 64 << 10;

pub(super) struct Scan<'a> {
    pub collection: &'a Collection,
    pub viewer: &'a Viewer,
    /// All of the collection's, since a root leaves those inside it alone.
    pub roots: &'a [Root],
    pub prefixes: &'a [String],
    pub listing: Listing<'a>,
}

impl Scan<'_> {
    pub fn root(&mut self, root: &Root) -> Result<()> {
        if root.import.is_some() {
            self.doubt(
                &root.name,
                "it is imported, and has only pieces of files; `source_prefix` can name another root",
            );
            return Ok(());
        }
        let mut files: Vec<FileRecord> = self.collection.store().read(|catalog| catalog.in_groups([&root.name]))?;
        files.sort_by(|a, b| a.source.cmp(&b.source));
        let survey = pincite_ingest::survey(self.collection, self.viewer, self.roots, root, &mut files)?;
        let (is_here, prefixes) = (root.path.exists(), self.prefixes);
        if !is_here {
            self.doubt(&root.name, "its folder is out of reach, so its files may have changed");
        } else if !root.complete {
            self.doubt(&root.name, "it is still being indexed, or its first ingest was interrupted");
        }
        for file in files.iter().filter(|file| is_below(&file.source, prefixes)) {
            match &file.state {
                FileState::Skipped(_) => {}
                _ if !is_here => self.stored(root, file, false)?,
                FileState::Indexed => self.indexed(root, file)?,
                FileState::Pending => self.outdated(root, file, "it is being indexed")?,
                FileState::Failed(reason) => self.skipped(root, &file.source, reason),
            }
        }
        survey.missing.iter().for_each(|missing| self.doubt(&root.name, missing));
        self.listing.has_ignored |= !survey.ignored.is_empty();
        for source in survey.new.iter().filter(|source| is_below(source, prefixes)) {
            // Some files that are too large to index are never recorded, and so are always new.
            if !matches!(load(&place(root, source)), Ok(None)) {
                self.doubt(source, "it is new, and not indexed yet");
            }
        }
        for Problem { source, reason, .. } in &survey.unreadable {
            if is_below(source, prefixes)
                || prefixes.iter().any(|prefix| is_below(prefix, std::slice::from_ref(source)))
            {
                self.doubt(source, reason);
            }
        }
        for Problem { source, reason, .. } in
            survey.skipped.iter().filter(|it| is_here && is_below(&it.source, prefixes))
        {
            self.skipped(root, source, reason);
        }
        Ok(())
    }

    fn doubt(&mut self, source: &str, reason: &str) {
        self.listing.unsearched.push(Unsearched { source: source.into(), reason: reason.into() });
    }

    fn body(&self, file: &FileRecord) -> Result<Option<Body>> {
        let found =
            self.collection.store().read(|catalog| Shelf { catalog, viewer: self.viewer }.read(&file.source))?;
        Ok(found.map(|(_, body)| body))
    }

    /// The file itself is read, since the stored text of a template or a table is not its source.
    fn indexed(&mut self, root: &Root, file: &FileRecord) -> Result<()> {
        const CHANGED: &str = "it has changed or gone since it was indexed";
        if file.is_stale(&root.path, Some(&file.machine)) {
            return self.outdated(root, file, CHANGED);
        }
        let bytes = match load(&file.path(&root.path)) {
            Ok(Some(bytes)) => bytes,
            Ok(None) if is_source(&file.source) => return self.outdated(root, file, "it has bytes that are not text"),
            Ok(None) => return Ok(()),
            Err(error) => return self.outdated(root, file, &format!("it cannot be read: {error}")),
        };
        match self.text_with_name(&bytes) {
            Ok(None) => self.listing.files += 1,
            Ok(Some(_)) if sha256(&bytes) != file.sha256 => return self.outdated(root, file, CHANGED),
            // Only its reader can tell a password by its column, so no line is taken from the file itself.
            Ok(Some(_)) if file.warnings.iter().any(|warning| tells_of_secrets(warning)) => {
                if !is_verbatim(&file.source) {
                    self.doubt(&file.source, "it has the name, and its lines are not shown since it has secrets");
                }
                return self.stored(root, file, false);
            }
            Ok(Some(text)) => {
                let body = if self.listing.needs_symbols(&text) { self.body(file)? } else { None };
                let sections = body.filter(|body| body.text == text).map(|body| body.sections).unwrap_or_default();
                self.listing.add(root, &file.source, &text, &sections, false);
            }
            Err(reason) => self.doubt(&file.source, &reason),
        }
        Ok(())
    }

    fn outdated(&mut self, root: &Root, file: &FileRecord, reason: &str) -> Result<()> {
        self.doubt(&file.source, reason);
        self.stored(root, file, true)
    }

    fn stored(&mut self, root: &Root, file: &FileRecord, is_stale: bool) -> Result<()> {
        if let Some(body) = if is_verbatim(&file.source) { self.body(file)? } else { None } {
            self.listing.add(root, &file.source, &body.text, &body.sections, is_stale);
        }
        Ok(())
    }

    /// A file that is not indexed leaves the list whole only if it is seen not to have the name. Nothing of it is shown,
    /// and of a likely secret not even that much.
    fn skipped(&mut self, root: &Root, source: &str, reason: &str) {
        let path = place(root, source);
        // What a link leads to is no part of the root unless it is indexed.
        if path.is_symlink() {
            return;
        }
        let remark = match load(&path) {
            Ok(None) if !is_source(source) || !path.is_file() => return,
            Ok(Some(bytes)) if likely_secret(&path, &bytes).is_none() => match self.text_with_name(&bytes) {
                Ok(None) => return self.listing.files += 1,
                Ok(Some(_)) => "it has the name, and is not indexed",
                Err(_) => "it is not indexed",
            },
            _ => "it is not indexed",
        };
        self.doubt(source, &format!("{remark}: {reason}"));
    }

    fn text_with_name(&self, bytes: &[u8]) -> Result<Option<String>, String> {
        let name = self.listing.name;
        // Guessing an encoding takes far longer than this.
        if str::from_utf8(bytes).is_ok_and(|text| !text.contains(name)) {
            return Ok(None);
        }
        Ok(Some(without_secrets(text_of(bytes)?)).filter(|text| super::find(text, name).is_some()))
    }
}

fn place(root: &Root, source: &str) -> std::path::PathBuf {
    FileRecord { source: source.into(), ..FileRecord::default() }.path(&root.path)
}

/// Whether its stored text has the file's own lines.
fn is_verbatim(source: &str) -> bool {
    Format::of(Path::new(source))
        .is_none_or(|format| format.is_code() || matches!(format, Format::Markdown | Format::Text))
}

fn is_source(source: &str) -> bool {
    Format::of(Path::new(source)).is_some_and(Format::is_code)
}

/// A file's bytes, or `None` if it is no text file.
fn load(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let size = match path.metadata() {
        Ok(file) if file.is_file() => file.len(),
        Err(error) if !path.is_symlink() => return Err(error),
        _ => return Ok(None),
    };
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(OPENING_BYTES).read_to_end(&mut bytes)?;
    let is_plain = !bytes.contains(&0) && !bytes.starts_with(b"%PDF-") && str::from_utf8(&bytes).is_ok();
    if !is_plain && !is_text(&bytes) {
        return Ok(None);
    } else if size > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
