//! Opens a message that Outlook has saved: a compound file with a stream for each property (MS-OXMSG).
//!
//! `msg_parser` does not serve here. It drops every text in a legacy code page without a word.

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use mail_parser::{DateTime, MessageParser};

use super::letter::{File, Letter, MAX_DEPTH, Part, Person};
use super::mime;
use crate::contents::{ReadError, damaged};
use crate::office::rtf::wrapped;
use crate::text::decode::decode;

const SUBJECT: u16 = 0x0037;
const SENT_AT: u16 = 0x0039;
const RECEIVED_AT: u16 = 0x0e06;
const INTERNET_HEADERS: u16 = 0x007d;
const MESSAGE_ID: u16 = 0x1035;
const IN_REPLY_TO: u16 = 0x1042;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const CODE_PAGE: u16 = 0x3ffd;
const HTML_CODE_PAGE: u16 = 0x3fde;
const RECIPIENT_TYPE: u16 = 0x0c15;
const FILE_DATA: u16 = 0x3701;
const FILE_TYPE: u16 = 0x370e;
/// The long name, the short one, and the one that is shown.
const FILE_NAMES: [u16; 3] = [0x3707, 0x3704, 0x3001];
/// A name, an Internet address, and an address that may be Exchange's own.
const AUTHOR: [u16; 3] = [0x0042, 0x5d02, 0x0065];
const SENDER: [u16; 3] = [0x0c1a, 0x5d01, 0x0c1f];
const RECIPIENT: [u16; 3] = [0x3001, 0x39fe, 0x3003];

const NUMBERS: &str = "__properties_version1.0";

const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

pub(super) fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0xd0, 0xcf, 0x11, 0xe0])
}

/// `None` for a compound file of another kind. It is inside `depth` other messages.
pub(super) fn letter(bytes: &[u8], depth: usize) -> Result<Option<Letter>, ReadError> {
    let file = CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    let is_message = file.is_stream(NUMBERS);
    let mut reader = Reader { file, encoding: None, is_damaged: false };
    Ok(is_message
        .then(|| reader.message("", 32, depth))
        .map(|letter| Letter { is_damaged: letter.is_damaged || reader.is_damaged, ..letter }))
}

struct Reader<'a> {
    file: CompoundFile<Cursor<&'a [u8]>>,
    /// That of the open message's 8-bit texts.
    encoding: Option<&'static Encoding>,
    is_damaged: bool,
}

impl Reader<'_> {
    /// The message in the storage `at`, whose numbers follow a header of this size.
    fn message(&mut self, at: &str, header_bytes: usize, depth: usize) -> Letter {
        let numbers = self.numbers(at, header_bytes);
        let encoding = |id| codepage::to_encoding(u16::try_from(numbers(id)?).ok()?).filter(|known| *known != UTF_8);
        self.encoding = encoding(CODE_PAGE).or(encoding(HTML_CODE_PAGE));
        // Only these know the sender's time zone, and the Internet addresses of Exchange's users.
        let headers = self.text(at, INTERNET_HEADERS).unwrap_or_default() + "\n\n";
        let sent = MessageParser::default().parse_headers(headers.trim_start());
        let mut letter = sent.map(|message| mime::headers(&message)).unwrap_or_default();
        letter.subject = self.text(at, SUBJECT).or(letter.subject);
        letter.id = letter.id.or_else(|| Some(self.text(at, MESSAGE_ID)?.trim_matches(['<', '>']).into()));
        letter.follows_another |= self.text(at, IN_REPLY_TO).is_some();
        let ticks = numbers(SENT_AT).or(numbers(RECEIVED_AT));
        let saved =
            ticks.map(|ticks| DateTime::from_timestamp((ticks / 10_000_000) as i64 - SECONDS_FROM_1601_TO_1970));
        letter.date = letter.date.or(saved.filter(DateTime::is_valid));
        for (named, stored) in letter.parties.iter_mut().zip(self.parties(at)) {
            if named.is_empty() {
                *named = stored;
            }
        }

        let plain = self.text(at, PLAIN_BODY).map(Part::Text);
        let html = self.binary(at, HTML_BODY).and_then(|bytes| Some(decode(&bytes, encoding(HTML_CODE_PAGE)).ok()?.0));
        let html = html.or_else(|| self.text(at, HTML_BODY)).map(Part::Html);
        let rich = html.or_else(|| self.rtf(at).map(|rtf| wrapped::html(&rtf).map_or(Part::Rtf(rtf), Part::Html)));
        let own_encoding = self.encoding;
        for at in self.storages(at, "__attach_") {
            let inner = format!("{at}/__substg1.0_{FILE_DATA:04X}000D");
            if self.file.is_stream(format!("{inner}/{NUMBERS}")) {
                letter.is_too_deep |= depth >= MAX_DEPTH;
                letter.attached.extend((depth < MAX_DEPTH).then(|| self.message(&inner, 24, depth + 1)));
                self.encoding = own_encoding;
                continue;
            }
            let name = FILE_NAMES.iter().find_map(|id| self.text(&at, *id)).unwrap_or_default();
            let kind = self.text(&at, FILE_TYPE).unwrap_or_default().to_lowercase();
            let bytes = self.binary(&at, FILE_DATA).unwrap_or_default();
            mime::add_file(&mut letter, File { name, kind, bytes }, depth);
        }
        // The body of a signed message is inside its signature, and Outlook keeps a copy.
        if letter.plain.is_empty() {
            (letter.plain, letter.rich) = (Vec::from_iter(plain), Vec::from_iter(rich));
        }
        letter
    }

    fn parties(&mut self, at: &str) -> [Vec<Person>; 4] {
        let mut parties: [Vec<Person>; 4] = Default::default();
        parties[0].extend(self.person(at, AUTHOR).or_else(|| self.person(at, SENDER)));
        for at in self.storages(at, "__recip_") {
            if let kind @ 1..=3 = self.numbers(&at, 8)(RECIPIENT_TYPE).unwrap_or(1) & 3 {
                parties[kind as usize].extend(self.person(&at, RECIPIENT));
            }
        }
        parties
    }

    fn person(&mut self, at: &str, [name, addresses @ ..]: [u16; 3]) -> Option<Person> {
        let is_internet = |address: &String| address.contains('@') && !address.starts_with('/');
        let address = addresses.iter().find_map(|id| self.text(at, *id).filter(is_internet));
        let name = self.text(at, name).map(|name| name.trim_matches('\'').to_owned());
        let name = name.filter(|name| Some(name) != address.as_ref());
        (name.is_some() || address.is_some()).then_some(Person { name, address })
    }

    fn rtf(&mut self, at: &str) -> Option<Vec<u8>> {
        let packed = self.binary(at, RTF_BODY).filter(|packed| packed.len() > 16)?;
        // Outlook's size for text that it did not compress is often wrong, and the library trusts it.
        if &packed[8..12] == b"MELA" {
            return Some(packed[16..].to_vec());
        }
        let rtf = compressed_rtf::decompress_rtf(&packed);
        self.is_damaged |= rtf.is_err();
        // It gives a character for each byte.
        Some(rtf.ok()?.chars().map(|byte| byte as u8).collect())
    }

    fn storages(&self, at: &str, prefix: &str) -> Vec<String> {
        let entries = self.file.read_storage(format!("{at}/")).into_iter().flatten();
        entries.filter(|it| it.name().starts_with(prefix)).map(|it| format!("{at}/{}", it.name())).collect()
    }

    /// Looks up the whole numbers and times of a storage. Each takes 16 bytes: its type, its id, flags and the value.
    fn numbers(&mut self, at: &str, header_bytes: usize) -> impl Fn(u16) -> Option<u64> + use<> {
        let table = self.stream(&format!("{at}/{NUMBERS}")).unwrap_or_default();
        move |id| {
            let entry = table.get(header_bytes..)?.chunks_exact(16).find(|entry| entry[2..4] == id.to_le_bytes())?;
            let value = u64::from_le_bytes(entry[8..].try_into().ok()?);
            Some(if entry[0] == 3 { value & 0xffff_ffff } else { value })
        }
    }

    fn text(&mut self, at: &str, id: u16) -> Option<String> {
        let text = if let Some(wide) = self.stream(&format!("{at}/__substg1.0_{id:04X}001F")) {
            UTF_16LE.decode(&wide).0.into_owned()
        } else {
            let narrow = self.stream(&format!("{at}/__substg1.0_{id:04X}001E"))?;
            decode(narrow.split(|byte| *byte == 0).next()?, self.encoding).ok()?.0
        };
        Some(text.trim_end_matches('\0').to_owned()).filter(|text| !text.trim().is_empty())
    }

    fn binary(&mut self, at: &str, id: u16) -> Option<Vec<u8>> {
        self.stream(&format!("{at}/__substg1.0_{id:04X}0102"))
    }

    fn stream(&mut self, path: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.is_damaged |= self.file.open_stream(path).ok()?.read_to_end(&mut bytes).is_err();
        Some(bytes)
    }
}
