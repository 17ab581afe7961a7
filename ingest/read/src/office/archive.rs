//! Opens the ZIP archives that office documents and books are, and unpacks no more of one than the limit.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::xml::{self, attribute};
use crate::contents::{ReadError, damaged};
use crate::limits;

/// How Office's older formats start, and any Office file that has a password.
pub(crate) const COMPOUND_FILE: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];

pub(crate) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// What it should be, such as "a Word document".
    kind: &'static str,
    /// How many more bytes may be unpacked.
    room: u64,
}

/// One Office part's reference to another.
pub(crate) struct Link {
    pub id: String,
    /// Such as `slide` or `chart`.
    pub kind: String,
    /// The other part's name in the archive.
    pub target: String,
    /// The target as it is written, which is how a link to a web page has it.
    written: String,
}

/// Where a part's hyperlinks lead, by their ids.
pub(crate) type Addresses = HashMap<String, String>;

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8], kind: &'static str, extension: &str) -> Result<Self, ReadError> {
        if bytes.starts_with(&COMPOUND_FILE) {
            return Err(ReadError::Failed(format!(
                "it is encrypted, or is in an old format under a new name; save it as {extension} without a password"
            )));
        }
        if !bytes.starts_with(b"PK") {
            return Err(ReadError::Failed(format!("despite its name it is not {kind}; give it its true extension")));
        }
        Ok(Self { zip: ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, kind, room: limits::MAX_UNPACKED_BYTES })
    }

    pub fn lacks_content(&self) -> ReadError {
        ReadError::Failed(format!("it is an archive, but not {}; give it its true extension", self.kind))
    }

    pub fn has(&self, name: &str) -> bool {
        self.index(name).is_some()
    }

    pub fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        let Some(index) = self.index(name) else { return Ok(None) };
        if self.zip.by_index_raw(index).map_err(damaged)?.encrypted() {
            return Err(encrypted());
        }
        let file = self.zip.by_index(index).map_err(damaged)?;
        if file.size() > self.room {
            return Err(limits::unpacks_too_large());
        }
        let mut bytes = Vec::new();
        file.take(self.room + 1).read_to_end(&mut bytes).map_err(damaged)?;
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or_else(limits::unpacks_too_large)?;
        Ok(Some(bytes))
    }

    /// The formats allow UTF-8, and UTF-16 with a byte-order mark, which this honours.
    pub fn part(&mut self, name: &str) -> Result<Option<String>, ReadError> {
        Ok(self.bytes(name)?.map(|bytes| UTF_8.decode(&bytes).0.into_owned()))
    }

    /// The name of an Office file's main part. Word on the web calls it `document2.xml`.
    pub fn main_part(&mut self, usual: &str) -> Result<String, ReadError> {
        let main = self.links("")?.into_iter().find(|link| link.kind == "officeDocument" && self.has(&link.target));
        Ok(main.map_or_else(|| usual.to_owned(), |link| link.target))
    }

    /// The parts that the Office part `from` refers to.
    pub fn links(&mut self, from: &str) -> Result<Vec<Link>, ReadError> {
        let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
        let Some(source) = self.part(&format!("{folder}_rels/{name}.rels"))? else { return Ok(Vec::new()) };
        let links = xml::parse(&source)?;
        let link = |node| {
            Some(Link {
                id: attribute(node, "Id")?.to_owned(),
                kind: attribute(node, "Type")?.rsplit('/').next()?.to_owned(),
                target: resolve(from, attribute(node, "Target")?),
                written: attribute(node, "Target")?.to_owned(),
            })
        };
        Ok(links.root_element().children().filter_map(link).collect())
    }

    pub fn addresses(&mut self, from: &str) -> Result<Addresses, ReadError> {
        let links = self.links(from)?.into_iter().filter(|link| link.kind == "hyperlink");
        Ok(links.map(|link| (link.id, link.written)).collect())
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.zip.index_for_name(name).or_else(|| self.zip.index_for_name(&name.replace('/', "\\")))
    }
}

/// The name of the part at `address`, which is written in the part `from`.
pub(crate) fn resolve(from: &str, address: &str) -> String {
    let address = percent_decode_str(address).decode_utf8_lossy();
    let mut parts: Vec<&str> = if address.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    parts.pop();
    for part in address.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

pub(crate) fn encrypted() -> ReadError {
    ReadError::Failed("it is encrypted; save it without a password".into())
}
