//! Reads mail. A message is a document, and so is each file that is attached to it.

mod attachments;
mod letter;
mod mailbox;
mod mime;
mod outlook;
mod quotes;
mod write;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use pincite_core::hash::hex_digest;

use crate::contents::{Contents, ReadError, damaged};
use crate::format::Format;
use crate::sandbox::isolate::{Parse, allow_time};
use attachments::Attachments;
use letter::Letter;

/// A mailbox may have a remark for each of thousands of messages.
const MAX_WARNINGS: usize = 20;

/// `parse` reads the attachments.
pub(crate) fn read(path: &Path, bytes: &[u8], parse: Parse) -> Result<Contents, ReadError> {
    let Some(letter) = open(bytes, 0)? else {
        let reason = "despite its name it is not an e-mail, as it has no headers; give it its true extension".into();
        // Other programs name their files `.msg` too.
        let is_eml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("eml"));
        return Err(if is_eml { ReadError::Failed(reason) } else { ReadError::Skipped(reason) });
    };
    documents(letter, None, parse).map(with_few_warnings)
}

/// A saved web page in the form of a message. Its other parts are styles and pictures, and are not read.
pub(crate) fn read_archive(bytes: &[u8], parse: Parse) -> Result<Contents, ReadError> {
    write::document(&mime::content(bytes, 0).ok_or_else(|| damaged("it has no headers"))?, parse)
}

pub(crate) fn read_mailbox(bytes: &[u8], parse: Parse) -> Result<Contents, ReadError> {
    let (mut all, mut ids) = (Contents::default(), HashSet::new());
    for (number, message) in (1..).zip(mailbox::messages(&mime::as_sent(bytes))) {
        // Each message has the whole time.
        allow_time(Duration::ZERO);
        let contents = open(&message, 0).and_then(|letter| {
            let letter = letter.ok_or_else(|| ReadError::Failed("it has no headers".into()))?;
            if letter.is_deleted {
                return Ok(Contents::default());
            }
            // Neither adding a message nor marking one as read changes an id.
            let digest = hex_digest(&[&letter.id.clone().unwrap_or_else(|| write::headers(&letter))]);
            let id = format!("{}-{digest:.8}", letter.day().as_deref().unwrap_or("undated"));
            documents(letter, Some(&attachments::distinct(&id, &mut ids)), parse)
        });
        match contents {
            Ok(contents) => all.absorb(contents, &format!("message {number}")),
            Err(ReadError::Failed(reason) | ReadError::Skipped(reason)) => {
                all.warnings.push(format!("message {number} was not read: {reason}"));
            }
        }
    }
    if all.documents.is_empty() && !all.warnings.is_empty() {
        return Err(ReadError::Failed(format!("it has no mail that can be read; {}", all.warnings[0])));
    }
    Ok(with_few_warnings(all))
}

/// The message in either of its forms, inside `depth` others. `None` if it is no message.
fn open(bytes: &[u8], depth: usize) -> Result<Option<Letter>, ReadError> {
    let letter = if outlook::is_one(bytes) { outlook::letter(bytes, depth)? } else { mime::letter(bytes, depth) };
    let Some(mut letter) = letter else { return Ok(None) };
    if letter.is_encrypted && depth == 0 {
        return Err(ReadError::Failed(letter::ENCRYPTED.into()));
    }
    open_attached(&mut letter, depth);
    Ok(Some(letter))
}

/// A message that is attached as a file is read as one that is forwarded. One that does not open stays a file.
fn open_attached(letter: &mut Letter, depth: usize) {
    for attached in &mut letter.attached {
        open_attached(attached, depth + 1);
    }
    let is_mail = |file: &&letter::File| Format::of(Path::new(&file.name)) == Some(Format::Mail);
    for file in letter.files.iter_mut().filter(|file| depth < letter::MAX_DEPTH && is_mail(&&**file)) {
        if let Ok(Some(attached)) = open(&file.bytes, depth + 1) {
            letter.attached.push(attached);
            file.bytes.clear();
        }
    }
}

/// The message, under its `id` in a mailbox, and then its attachments.
fn documents(letter: Letter, id: Option<&str>, parse: Parse) -> Result<Contents, ReadError> {
    let mut contents = write::document(&letter, parse)?;
    if let Some(id) = id {
        for message in &mut contents.documents {
            (message.record_id, message.fields.is_enclosed) = (Some(id.into()), true);
        }
    }
    Attachments::new(id, parse, &mut contents).add(letter);
    Ok(contents)
}

fn with_few_warnings(mut contents: Contents) -> Contents {
    let more = contents.warnings.len().saturating_sub(MAX_WARNINGS);
    contents.warnings.truncate(MAX_WARNINGS);
    contents.warnings.extend((more > 0).then(|| format!("it has {more} more warnings of messages and attachments")));
    contents
}
