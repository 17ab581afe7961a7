//! Reads an e-mail: its headers as fields, its body, and the names of its attachments.

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::html;
use crate::body::compose::Composer;
use crate::body::loss;
use crate::contents::{Contents, ReadError};
use crate::text::front_matter::add_field;

/// A message that is forwarded inside more than this many others is only named.
const MAX_DEPTH: usize = 8;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let has_headers = |message: &Message| {
        message.subject().is_some() || message.date().is_some() || parties(message).iter().any(|(_, who)| who.is_some())
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let message = MessageParser::default().parse(bytes).filter(has_headers).ok_or_else(|| {
        ReadError::Failed(
            "despite its name it is not an e-mail, as it has no headers; give it its true extension".into(),
        )
    })?;
    let is_encrypted = message.content_type().is_some_and(|kind| {
        kind.subtype() == Some("encrypted")
            || kind.subtype().is_some_and(|name| name.ends_with("pkcs7-mime"))
                && kind.attribute("smime-type") != Some("signed-data")
    });
    if is_encrypted {
        return Err(ReadError::Failed("it is encrypted; save a decrypted copy from your mail program".into()));
    }
    let mut composer = Composer::default();
    let letters = write(&message, &mut composer, 0)?;
    let mut warnings =
        Vec::from_iter(loss::warning(letters, composer.letters(), "the rest is hidden, so print it to PDF"));
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        warnings.push("a part of it is cut off or wrongly encoded; save it again from your mail program".into());
    }
    let mut contents = composer.finish(message.subject().unwrap_or_default(), warnings);
    for fields in contents.documents.iter_mut().map(|document| &mut document.fields) {
        for (header, who) in parties(&message) {
            let names = who.iter().flat_map(|who| who.iter()).flat_map(|one| [one.address(), one.name()]).flatten();
            add_field(fields, header, names.map(str::to_owned).collect());
        }
        // The sender's own day, which is what a person would filter on.
        let day = message.date().map(|date| format!("{:04}-{:02}-{:02}", date.year, date.month, date.day));
        add_field(fields, "date", day.into_iter().collect());
        add_field(fields, "message-id", message.message_id().map(str::to_owned).into_iter().collect());
        add_field(fields, "attachments", attachment_names(&message));
    }
    Ok(contents)
}

fn parties<'a>(message: &'a Message) -> [(&'static str, Option<&'a Address<'a>>); 4] {
    [("From", message.from()), ("To", message.to()), ("Cc", message.cc()), ("Bcc", message.bcc())]
}

/// Says how many letters its HTML has.
fn write(message: &Message, composer: &mut Composer, depth: usize) -> Result<usize, ReadError> {
    let mut lines = Vec::from_iter(message.subject().map(|subject| format!("Subject: {subject}")));
    for (header, who) in parties(message) {
        let people = who.iter().flat_map(|who| who.iter()).map(|one| match (one.name(), one.address()) {
            (Some(name), Some(address)) => format!("{name} <{address}>"),
            (name, address) => name.or(address).unwrap_or_default().to_owned(),
        });
        let people = people.collect::<Vec<_>>().join(", ");
        lines.extend((!people.is_empty()).then(|| format!("{header}: {people}")));
    }
    lines.extend(message.date().map(|date| format!("Date: {}", date.to_rfc3339())));
    let attached = attachment_names(message);
    lines.extend((!attached.is_empty()).then(|| format!("Attachments: {}", attached.join(", "))));
    composer.paragraph(&lines.join("\n"));

    // The plain body is what was typed, unless it is a stub such as "view this in a browser" or has lost a link.
    let (mut plain, mut rich) = (Composer::default(), Composer::default());
    write_body(message.text_bodies(), &mut plain)?;
    write_body(message.html_bodies(), &mut rich)?;
    let mut letters = if 4 * rich.letters() > 5 * plain.letters() || !plain.has_links_of(&rich) {
        write_body(message.html_bodies(), composer)?
    } else {
        write_body(message.text_bodies(), composer)?
    };
    for forwarded in message.attachments().filter_map(MessagePart::message).filter(|_| depth < MAX_DEPTH) {
        composer.heading(2, &format!("Attached message: {}", forwarded.subject().unwrap_or_default()));
        letters += write(forwarded, composer, depth + 1)?;
    }
    Ok(letters)
}

fn write_body<'a>(
    parts: impl Iterator<Item = &'a MessagePart<'a>>,
    composer: &mut Composer,
) -> Result<usize, ReadError> {
    let mut letters = 0;
    for part in parts {
        match &part.body {
            PartType::Text(text) => composer.paragraph(text),
            PartType::Html(source) => letters += html::append_mail(source, composer)?,
            _ => {}
        }
    }
    Ok(letters)
}

fn attachment_names(message: &Message) -> Vec<String> {
    message.attachments().filter_map(|part| part.attachment_name().map(str::to_owned)).collect()
}
