//! Keeps the data of embedded pictures out of the index.

use pincite_core::document::Body;

use super::outline::push_part;
use crate::pattern;

/// Cuts every `data:` address out of the sections. The text keeps them, so its lines stay the file's own.
pub(crate) fn leave_out(body: &mut Body) {
    if !body.text.contains("data:") {
        return;
    }
    let address = pattern!(
        r#"(?x) data: [a-zA-Z]+/[a-zA-Z0-9.+-]+ (?:;[a-zA-Z0-9=_-]+)*?
           (?: ;base64, \s* [A-Za-z0-9+/%=_-]{16,} (?: \n [\ \t]* [A-Za-z0-9+/=]{40,} )* (?: \n [A-Za-z0-9+/=]+ [)"'] )?
             | , [^\s)"]{64,} )"#
    );
    for section in std::mem::take(&mut body.sections) {
        let mut start = section.bytes.start;
        for found in address.find_iter(&body.text[section.bytes.clone()]) {
            push_part(&mut body.sections, &body.text, &section, start..section.bytes.start + found.start());
            start = section.bytes.start + found.end();
        }
        if start == section.bytes.start {
            body.sections.push(section);
        } else {
            push_part(&mut body.sections, &body.text, &section, start..section.bytes.end);
        }
    }
}
