//! Reads an EPUB book's chapters in the order of its spine.

use std::collections::HashMap;

use super::html;
use crate::body::compose::Composer;
use crate::body::loss;
use crate::contents::{Contents, ReadError};
use crate::office::archive::{Archive, resolve};
use crate::office::xml::{self, attribute, find};
use crate::text::front_matter::add_field;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "an EPUB book", ".epub")?;
    let container = archive.part("META-INF/container.xml")?.ok_or_else(|| archive.lacks_content())?;
    let container = xml::parse(&container)?;
    let name = find(container.root_element(), &["rootfile"]).into_iter().find_map(|file| attribute(file, "full-path"));
    let name = name.ok_or_else(|| archive.lacks_content())?;
    let package = archive.part(name)?.ok_or_else(|| archive.lacks_content())?;
    let package = xml::parse(&package)?;
    let all = |kind| find(package.root_element(), &[kind]).into_iter();
    let items: HashMap<_, _> = all("item").filter_map(|item| Some((attribute(item, "id")?, item))).collect();
    let locked = locked_parts(&mut archive)?;

    let (mut composer, mut warnings, mut letters) = (Composer::default(), Vec::new(), 0);
    for item in all("itemref").filter_map(|entry| items.get(attribute(entry, "idref")?).copied()) {
        let is_contents = attribute(item, "properties").is_some_and(|marks| marks.split(' ').any(|mark| mark == "nav"));
        if is_contents
            || attribute(item, "media-type").is_some_and(|kind| kind.starts_with("image/") && !kind.contains("svg"))
        {
            continue;
        }
        let chapter = resolve(name, attribute(item, "href").unwrap_or_default());
        if locked.contains(&chapter) {
            return Err(ReadError::Failed("it is encrypted with DRM; get a copy without DRM".into()));
        }
        match archive.bytes(&chapter)? {
            Some(bytes) => {
                let (source, warning) = html::decode(&bytes)?;
                warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
                letters += html::append(&source, &mut composer)?;
            }
            None => warnings.push(format!("its chapter `{chapter}` is missing; copy or export the book again")),
        }
    }
    if composer.is_empty() {
        return Err(ReadError::Skipped("it has no text; if its pages are pictures, export it as .pdf".into()));
    }
    warnings.extend(loss::warning(letters, composer.letters(), "the rest is hidden, so export it as .pdf"));
    let texts = |kind| all(kind).filter_map(|node| node.text().map(str::to_owned)).collect::<Vec<_>>();
    let mut contents = composer.finish(texts("title").first().map_or("", String::as_str), warnings);
    for book in &mut contents.documents {
        add_field(&mut book.fields, "author", texts("creator"));
    }
    Ok(contents)
}

/// The parts that are encrypted. In a book without DRM these are only fonts.
fn locked_parts(archive: &mut Archive) -> Result<Vec<String>, ReadError> {
    let Some(source) = archive.part("META-INF/encryption.xml")? else { return Ok(Vec::new()) };
    let list = xml::parse(&source)?;
    let addresses =
        find(list.root_element(), &["CipherReference"]).into_iter().filter_map(|part| attribute(part, "URI"));
    Ok(addresses.map(|address| resolve("", address)).collect())
}
