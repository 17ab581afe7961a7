//! Finds a code template: one of the project's, a built-in one, or one given inline.

use pincite_shared::{Error, Result};

use super::files;
use super::view::View;

pub(super) const FOLDER: &str = ".serena/templates";

/// For a project that has no templates of its own.
const BUILT_IN: [(&str, &str); 4] = [
    ("class.cs", include_str!("templates/class.cs.j2")),
    ("class.py", include_str!("templates/class.py.j2")),
    ("class.ts", include_str!("templates/class.ts.j2")),
    ("struct.rs", include_str!("templates/struct.rs.j2")),
];

pub(super) struct Template {
    /// Such as `network_sync.cs`. `None` for one given inline.
    pub name: Option<String>,
    pub source: String,
}

impl Template {
    /// One word without braces is a name, and anything else is the template itself. `extension` picks among
    /// templates that share a name.
    pub fn find(view: &View, given: &str, extension: Option<&str>) -> Result<Self> {
        let wanted = given.trim();
        if wanted.contains(|c: char| c.is_whitespace() || "{;(=".contains(c)) {
            return Ok(Self { name: None, source: given.to_owned() });
        }
        view.files.resolve(wanted)?;
        let own = view.walk(FOLDER);
        let names: Vec<_> = own.iter().map(|file| name_of(file)).chain(BUILT_IN.map(|(name, _)| name)).collect();
        let wanted = name_of(wanted);
        let position = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let has_stem = |name: &&str| name.rsplit_once('.').is_some_and(|(stem, _)| stem.eq_ignore_ascii_case(wanted));
        let index = position(wanted)
            .or_else(|| position(&format!("{wanted}.{}", extension?)))
            .or_else(|| names.iter().position(has_stem))
            .ok_or_else(|| super::unknown_name("template", wanted, names.iter().copied()))?;
        let source = match own.get(index) {
            Some(file) => view.text(&files::join(FOLDER, file)).map(|text| text.to_string()),
            None => Some(BUILT_IN[index - own.len()].1.to_owned()),
        };
        let source = source.ok_or_else(|| Error::unavailable(view.warnings().join("; ")))?;
        Ok(Self { name: Some(names[index].to_owned()), source })
    }

    /// The extension of the files that it makes, if its name tells.
    pub fn extension(&self) -> Option<&str> {
        Some(self.name.as_ref()?.rsplit_once('.')?.1)
    }
}

fn name_of(file: &str) -> &str {
    [".j2", ".jinja", ".jinja2"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file)
}
