//! Opens a message in the form in which it is sent, signed or not.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use yasna::{ASN1Result, BERReader, BERReaderSeq, Tag};

use super::letter::{File, Letter, MAX_DEPTH, Part, Person};
use crate::text::decode;

const SIGNED_DATA: [u64; 7] = [1, 2, 840, 113_549, 1, 7, 2];

/// `None` if it has no headers. It is inside `depth` others.
pub(super) fn letter(bytes: &[u8], depth: usize) -> Option<Letter> {
    content(bytes, depth).filter(|letter| {
        letter.subject.is_some() || letter.date.is_some() || letter.parties.iter().any(|people| !people.is_empty())
    })
}

/// As [`letter`], whichever headers it has.
pub(super) fn content(bytes: &[u8], depth: usize) -> Option<Letter> {
    Some(of_message(&MessageParser::default().parse(as_sent(bytes).trim_ascii_start())?, depth))
}

/// The bytes as they were before an editor saved them with a byte-order mark, as UTF-16 or with old Mac line ends.
pub(super) fn as_sent(bytes: &[u8]) -> Cow<'_, [u8]> {
    let bytes = match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => Cow::from(&bytes[length..]),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    };
    if bytes.contains(&b'\n') { bytes } else { bytes.iter().map(|&it| if it == b'\r' { b'\n' } else { it }).collect() }
}

/// What the headers say, with no content yet.
pub(super) fn headers(message: &Message) -> Letter {
    let people = |who: Option<&Address>| {
        let all = who.into_iter().flat_map(Address::iter);
        all.map(|one| Person { name: one.name().map(Into::into), address: one.address().map(Into::into) }).collect()
    };
    let status = message.header_raw("X-Mozilla-Status").and_then(|flags| u16::from_str_radix(flags.trim(), 16).ok());
    Letter {
        subject: message.subject().map(Into::into),
        parties: [message.from(), message.to(), message.cc(), message.bcc()].map(people),
        date: message.date().copied().filter(mail_parser::DateTime::is_valid),
        id: message.message_id().map(Into::into),
        follows_another: !message.in_reply_to().is_empty() || !message.references().is_empty(),
        is_deleted: status.is_some_and(|flags| flags & 8 != 0),
        ..Letter::default()
    }
}

fn of_message(message: &Message, depth: usize) -> Letter {
    let mut letter = headers(message);
    add_content(&mut letter, message, depth);
    letter
}

fn add_content(letter: &mut Letter, message: &Message, depth: usize) {
    letter.is_damaged |= message.parts.iter().any(|part| part.is_encoding_problem);
    letter.is_encrypted |= message.is_content_type("multipart", "encrypted");
    letter.plain.extend(message.text_bodies().filter_map(|part| body(message, part)));
    letter.rich.extend(message.html_bodies().filter_map(|part| body(message, part)));
    let is_body = |id: &u32| message.text_body.contains(id) || message.html_body.contains(id);
    for (id, part) in message.attachments.iter().filter_map(|id| Some((id, message.part(*id)?))) {
        let kind = part.content_type().map_or("text/plain".into(), |kind| {
            format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()).to_lowercase()
        });
        let name = part.attachment_name().unwrap_or_default().to_owned();
        let bytes = match &part.body {
            PartType::Message(attached) => {
                letter.is_too_deep |= depth >= MAX_DEPTH;
                letter.attached.extend((depth < MAX_DEPTH).then(|| of_message(attached, depth + 1)));
                Vec::new()
            }
            PartType::Text(_) | PartType::Html(_) if is_body(id) => continue,
            _ => undeclared(message, part).unwrap_or_else(|| part.contents().to_vec()),
        };
        add_file(letter, File { name, kind, bytes }, depth);
    }
}

/// Adds an attachment, or the content that it is a signed wrapping of. Signatures are not checked.
pub(super) fn add_file(letter: &mut Letter, mut file: File, depth: usize) {
    let is_wrapping = file.name.is_empty() || file.name.eq_ignore_ascii_case("smime.p7m");
    let content = if !is_wrapping {
        return letter.files.push(file);
    } else if file.kind == "multipart/signed" {
        Ok(Some(std::mem::take(&mut file.bytes)))
    } else if file.kind.ends_with("pkcs7-mime") || !file.name.is_empty() {
        yasna::parse_ber(&file.bytes, signed_content)
    } else {
        return letter.files.push(file);
    };
    match content {
        Ok(Some(_)) if depth >= MAX_DEPTH => letter.is_too_deep = true,
        Ok(Some(content)) => match MessageParser::default().parse(&content) {
            Some(message) => add_content(letter, &message, depth + 1),
            None => letter.is_damaged = true,
        },
        // Signed data names its type in its first bytes, even if the rest is cut off.
        Err(_) if file.bytes.windows(3).take(20).any(|end| end == [1, 7, 2]) => letter.is_damaged = true,
        Ok(None) | Err(_) => letter.is_encrypted = true,
    }
}

/// The content of CMS signed data (RFC 5652). `None` for the other types, which are encrypted.
///
/// Mail programs write BER with lengths left open, which a reader of DER refuses.
#[expect(clippy::redundant_closure_for_method_calls, reason = "the methods are not generic over their lifetimes")]
fn signed_content(reader: BERReader) -> ASN1Result<Option<Vec<u8>>> {
    let skip_rest = |fields: &mut BERReaderSeq| {
        while fields.read_optional(|field| field.read_der())?.is_some() {}
        Ok(())
    };
    reader.read_sequence(|info| {
        if *info.next().read_oid()?.components() != SIGNED_DATA {
            return skip_rest(info).map(|()| None);
        }
        info.next().read_tagged(Tag::context(0), |signed| {
            signed.read_sequence(|fields| {
                let _version_and_digests = (fields.next().read_der()?, fields.next().read_der()?);
                let content = fields.next().read_sequence(|inner| {
                    inner.next().read_oid()?;
                    inner.next().read_tagged(Tag::context(0), |content| content.read_bytes())
                })?;
                skip_rest(fields).map(|()| Some(content))
            })
        })
    })
}

fn body(message: &Message, part: &MessagePart) -> Option<Part> {
    let (PartType::Text(text) | PartType::Html(text)) = &part.body else { return None };
    let bytes = undeclared(message, part);
    let text = decode::text_of(bytes.as_deref().unwrap_or(text.as_bytes())).unwrap_or_else(|_| text.to_string());
    let has = |name, value: &str| {
        part.content_type().and_then(|kind| kind.attribute(name)).is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    Some(match part.body {
        PartType::Html(_) => Part::Html(text),
        _ if has("format", "flowed") => Part::Text(unflowed(&text, has("delsp", "yes"))),
        _ => Part::Text(text),
    })
}

/// The bytes of a text that is not in the character set that it names, or that names none and is not UTF-8.
fn undeclared(message: &Message, part: &MessagePart) -> Option<Vec<u8>> {
    let (PartType::Text(text) | PartType::Html(text)) = &part.body else { return None };
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let raw = raw.filter(|_| text.contains('\u{fffd}'))?;
    match part.encoding {
        Encoding::None => Some(raw.to_vec()),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::Base64 => base64_decode(raw),
    }
}

/// Joins the lines that the sender's program has wrapped (RFC 3676). It may have wrapped them inside words.
fn unflowed(text: &str, drops_space: bool) -> String {
    let (mut joined, mut open) = (String::new(), None);
    for line in text.lines() {
        let (marks, rest) = line.split_at(line.len() - line.trim_start_matches('>').len());
        let rest = rest.strip_prefix(' ').unwrap_or(rest);
        if open != Some(marks) || rest == "-- " {
            joined.extend(["\n", marks, if marks.is_empty() { "" } else { " " }]);
        }
        open = (rest.ends_with(' ') && rest != "-- ").then_some(marks);
        joined.push_str(&rest[..rest.len() - usize::from(open.is_some() && drops_space)]);
    }
    joined
}
