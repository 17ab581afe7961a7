//! The other ways in which people write a name, a tag or a path, and the words that a file is known by.

use unicode_normalization::UnicodeNormalization;

use pincite_core::lexical::{QueryTerms, identifier_words};

/// Files that stand for their folder.
const FOLDER_PAGES: [&str; 4] = ["readme", "index", "_index", "overview"];

/// `text` as it is typed. macOS saves an accented letter as two characters.
pub fn composed(text: &str) -> String {
    text.nfc().collect()
}

/// The form in which keys, values and paths are compared.
pub fn folded(text: &str) -> String {
    composed(text.trim()).to_lowercase()
}

/// What a filter may say to match this value: a link's target and its shown name, or a tag's outer levels.
pub fn matching_values<'a>(key: &str, value: &'a str) -> Vec<&'a str> {
    let mut values = vec![value];
    if let Some(link) = value.trim().strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")) {
        let (target, shown) = link.split_once('|').unwrap_or((link, link));
        let note = target.split('#').next().unwrap_or(target);
        values.extend([note, shown, note.rsplit('/').next().unwrap_or(note)]);
    }
    if key == "tags" {
        values.extend(value.match_indices('/').map(|(end, _)| &value[..end]).filter(|outer| !outer.is_empty()));
    }
    values
}

/// The words of a file's name, or of its folder's if it stands for that. `source` starts with its root's name.
pub fn name_of(source: &str) -> String {
    let mut parts = source.rsplit('/');
    let file = parts.next().unwrap_or_default();
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let folder = parts.next().filter(|_| FOLDER_PAGES.contains(&&*stem.to_lowercase()));
    identifier_words(folder.unwrap_or(stem)).join(" ")
}

/// What is the same for all files of this name, in any letter case and order of words.
pub fn file_name_key(name: &str) -> String {
    let terms = QueryTerms::parse(&identifier_words(name).join(" ").to_lowercase()).all;
    pincite_core::hash::hex_digest(&[&format!("{terms:?}")])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_nested_tags_match_what_people_type() {
        assert_eq!(matching_values("tags", "home/kitchen/sink"), ["home/kitchen/sink", "home", "home/kitchen"]);
        assert_eq!(matching_values("author", "[[People/Ilse#Work|Dr I]]")[1..], ["People/Ilse", "Dr I", "Ilse"]);
        assert_eq!(matching_values("ratio", "1/2"), ["1/2"]);
    }
}
