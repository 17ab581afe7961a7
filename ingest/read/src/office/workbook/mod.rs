//! Reads the rows of Excel and OpenDocument workbooks as records.

mod binary;
mod export;
mod look;
mod ods;
mod sheet;
mod xls;
mod xlsb;
mod xlsx;

use super::archive::{Archive, COMPOUND_FILE};
use crate::contents::{Contents, ReadError};
use crate::data::records::Records;

/// The bytes choose the reader, since programs often save one of these formats under another's extension.
pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut records = Records::default();
    if bytes.starts_with(&COMPOUND_FILE) {
        xls::read(bytes, &mut records)?;
    } else if !bytes.starts_with(b"PK")
        && let Some(contents) = export::read(bytes)?
    {
        return Ok(contents);
    } else {
        let mut archive = Archive::open(bytes, "a workbook", ".xlsx")?;
        if archive.has("mimetype") || archive.has("content.xml") {
            ods::read(&mut archive, &mut records)?;
        } else {
            let main = archive.main_part(if archive.has("xl/workbook.bin") {
                "xl/workbook.bin"
            } else {
                "xl/workbook.xml"
            })?;
            let read = if xlsx::is_binary(&main) { xlsb::read } else { xlsx::read };
            read(bytes, &mut archive, &main, &mut records)?;
        }
    }
    Ok(records.finish())
}
