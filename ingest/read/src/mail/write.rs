//! Writes a message's document: its headers, its body, and the messages that are attached to it.

use super::attachments::read_alone;
use super::letter::{ENCRYPTED, Letter, MAX_DEPTH, PARTIES, Part};
use super::quotes;
use crate::body::compose::Composer;
use crate::body::loss;
use crate::contents::{Contents, ReadError};
use crate::sandbox::isolate::Parse;
use crate::text::front_matter::add_field;
use crate::web::html;

pub(super) fn document(letter: &Letter, parse: Parse) -> Result<Contents, ReadError> {
    let (mut composer, mut warnings) = (Composer::default(), Vec::new());
    let letters = write(letter, &mut composer, &mut warnings, parse)?;
    warnings.dedup();
    warnings.extend(loss::warning(letters, composer.letters(), "the rest is hidden, so print it to PDF"));
    let mut contents = composer.finish(letter.subject.as_deref().unwrap_or_default(), warnings);
    for document in &mut contents.documents {
        document.fields.metadata = letter.fields().metadata;
        add_field(&mut document.fields, "attachments", letter.file_names());
    }
    Ok(contents)
}

pub(super) fn headers(letter: &Letter) -> String {
    let mut lines = Vec::from_iter(letter.subject.as_ref().map(|subject| format!("Subject: {subject}")));
    for (header, people) in PARTIES.iter().zip(&letter.parties) {
        let people = people.iter().map(|one| match (&one.name, &one.address) {
            (Some(name), Some(address)) => format!("{name} <{address}>"),
            (name, address) => name.clone().or(address.clone()).unwrap_or_default(),
        });
        let people = people.collect::<Vec<_>>().join(", ");
        lines.extend((!people.is_empty()).then(|| format!("{header}: {people}")));
    }
    lines.extend(letter.date.map(|date| format!("Date: {}", date.to_rfc3339())));
    let attached = letter.file_names();
    lines.extend((!attached.is_empty()).then(|| format!("Attachments: {}", attached.join(", "))));
    lines.join("\n")
}

/// Says how many letters its HTML has.
fn write(
    letter: &Letter,
    composer: &mut Composer,
    warnings: &mut Vec<String>,
    parse: Parse,
) -> Result<usize, ReadError> {
    if letter.is_damaged {
        warnings.push("a part of it is cut off or wrongly encoded; save it again from your mail program".into());
    }
    warnings.extend(letter.is_encrypted.then(|| format!("an attached message was not read: {ENCRYPTED}")));
    warnings.extend(letter.is_too_deep.then(|| {
        format!("messages that are attached more than {MAX_DEPTH} levels deep were not read; save them on their own")
    }));
    composer.paragraph(&headers(letter));

    let drafts = [&letter.plain, &letter.rich].map(|parts| {
        let mut draft = Composer::default();
        write_body(parts, &mut draft, None, parse).map(|_| draft)
    });
    let [plain, rich] = drafts;
    let (plain, rich) = (plain?, rich?);
    // The plain body is what was typed, unless it is a stub such as "view this in a browser". It cannot show what is
    // struck out, raised or in a table, and may have lost a link.
    let has_more = ["~~", "^", "| --- |"].iter().any(|mark| rich.text().contains(mark) && !plain.text().contains(mark));
    let is_rich = 4 * rich.letters() > 5 * plain.letters()
        || (has_more || !plain.has_links_of(&rich)) && 2 * rich.letters() > plain.letters();
    let (parts, draft) = if is_rich { (&letter.rich, rich) } else { (&letter.plain, plain) };
    if draft.is_empty() && letter.files.is_empty() && letter.rich.iter().any(|part| matches!(part, Part::Rtf(_))) {
        warnings.push("its body has no text that can be read; if it has some, save it as .eml".into());
    }
    let mut letters = write_body(parts, composer, quotes::tail(letter, draft.text()), parse)?;
    for attached in &letter.attached {
        composer.leave_headings();
        composer.heading(2, &format!("Attached message: {}", attached.subject.as_deref().unwrap_or_default()));
        letters += write(attached, composer, warnings, parse)?;
    }
    Ok(letters)
}

/// From the byte `tail` of what it writes, all is marked as quoted.
fn write_body(parts: &[Part], composer: &mut Composer, tail: Option<usize>, parse: Parse) -> Result<usize, ReadError> {
    composer.marking_quotes(tail, |composer| {
        let mut letters = 0;
        for part in parts {
            match part {
                Part::Text(text) => composer.paragraph(text),
                Part::Html(source) => letters += html::append_mail(source, composer)?,
                Part::Rtf(bytes) => {
                    let documents = read_alone("body.rtf", bytes, parse).into_iter().flat_map(|it| it.documents);
                    documents.for_each(|document| composer.paragraph(&document.body.text));
                }
            }
        }
        Ok(letters)
    })
}
