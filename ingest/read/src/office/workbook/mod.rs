//! Reads the rows of Excel and OpenDocument workbooks as records.

mod binary;
mod excel;
mod export;
mod look;
mod ods;
mod sheet;

use super::archive::{Archive, COMPOUND_FILE};
use crate::contents::{Contents, ReadError};
use crate::data::records::Records;

/// The bytes choose the reader, since programs often save one of these formats under another's extension.
pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut records = Records::default();
    if bytes.starts_with(&COMPOUND_FILE) {
        excel::read_binary(bytes, &mut records)?;
    } else if !bytes.starts_with(b"PK")
        && let Some(contents) = export::read(bytes)?
    {
        return Ok(contents);
    } else {
        let mut archive = Archive::open(bytes, "a workbook", ".xlsx")?;
        if archive.has("mimetype") || archive.has("content.xml") {
            ods::read(&mut archive, &mut records)?;
        } else {
            excel::read(bytes, &mut archive, &mut records)?;
        }
    }
    Ok(records.finish())
}
