//! Keeps a link's address beside its words, as Markdown writes it.

use std::borrow::Cow;

use crate::pattern;

/// A longer address is mostly a tracking code, which would crowd the words out of its chunk.
const MAX_ADDRESS_BYTES: usize = 500;

/// `[words](address)`. Just the `words` if they spell the address, or if it leads nowhere outside the file.
pub(crate) fn linked(words: &str, address: &str) -> String {
    let bare = |text: &str| pattern!(r"(?i)^(?:https?://|mailto:|tel:)|/$").replace_all(text, "").to_lowercase();
    let (label, address) = (words.trim(), address.trim());
    let is_inner = pattern!(r"(?i)^(?:$|#|(?:javascript|data|cid|about|ppaction):)").is_match(address);
    if label.is_empty() || is_inner || bare(label) == bare(address) {
        return words.to_owned();
    }
    let mut address = address.replace(['\n', '\r', '\t'], "").replace(' ', "%20");
    if address.len() > MAX_ADDRESS_BYTES {
        address.truncate(address.floor_char_boundary(address.find('?').unwrap_or(usize::MAX).min(MAX_ADDRESS_BYTES)));
        address.push('…');
    }
    let start = words.len() - words.trim_start().len();
    format!("{}[{label}]({address}){}", &words[..start], &words[start + label.len()..])
}

/// The link of something that has no words, or more than one block of them.
pub(crate) fn nameless(address: &str) -> Option<String> {
    Some(linked("Link", address)).filter(|link| link != "Link")
}

/// `text` as a person sees it, without the addresses that [`linked`] added.
pub(crate) fn unlinked(text: &str) -> Cow<'_, str> {
    link().replace_all(text, "$1")
}

/// Each link in `text`, whole, with its address.
pub(crate) fn all(text: &str) -> impl Iterator<Item = (&str, &str)> {
    link().captures_iter(text).map(|found| found.extract()).map(|(whole, [_, address])| (whole, address))
}

fn link() -> &'static regex::Regex {
    pattern!(r"\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\(((?:[^\s()]|\([^\s()]*\))*[:./](?:[^\s()]|\([^\s()]*\))+)\)")
}
