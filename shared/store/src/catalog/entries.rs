//! Roots, files and the other small things, each stored whole.

use pincite_catalog::{Deleted, Deletion, Entry, Revision};
use pincite_core::{Error, Result};

use super::Catalog;
use crate::session::{Keyword, Row, Rows};

/// How often a change is tried while other jobs keep coming first.
pub(super) const MAX_ATTEMPTS: usize = 20;

/// A type that has only one entry gives it an empty key.
pub(super) fn row_key<E: Entry>(key: &str) -> String {
    if key.is_empty() { E::KIND.into() } else { format!("{}/{key}", E::KIND) }
}

fn keys<E: Entry>(keys: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    keys.into_iter().map(|key| row_key::<E>(key.as_ref())).collect()
}

fn in_groups<E: Entry>(groups: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Keyword> {
    groups.into_iter().map(|group| Keyword::of(&[E::KIND, group.as_ref()])).collect()
}

fn row<E: Entry>(entry: &E) -> Row {
    let keywords = [vec![Keyword::of(&[E::KIND])], in_groups::<E>(entry.groups())].concat();
    Row::new(row_key::<E>(&entry.key()), keywords, entry)
}

impl Catalog<'_> {
    pub fn get<E: Entry>(&self, key: &str) -> Result<Option<E>> {
        Ok(self.get_many([key])?.pop())
    }

    /// Those of them that exist, in any order.
    pub fn get_many<E: Entry>(&self, wanted: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<E>> {
        self.0.get(&keys::<E>(wanted))?.iter().map(Row::parse).collect()
    }

    pub fn get_with_revision<E: Entry>(&self, key: &str) -> Result<Option<(E, Revision)>> {
        self.0.get(&keys::<E>([key]))?.pop().map(|row| Ok((row.parse()?, row.revision))).transpose()
    }

    /// In order of key.
    pub fn all<E: Entry>(&self) -> Result<Vec<E>> {
        self.entries_with(vec![Keyword::of(&[E::KIND])])
    }

    /// Those in any of the groups, in order of key.
    pub fn in_groups<E: Entry>(&self, groups: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<E>> {
        self.entries_with(in_groups::<E>(groups))
    }

    fn entries_with<E: Entry>(&self, any_of: Vec<Keyword>) -> Result<Vec<E>> {
        let mut rows = self.0.list(&Rows::with_any(any_of), None)?;
        rows.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        rows.iter().map(Row::parse).collect()
    }

    /// Adds or replaces entries.
    pub fn put<'e, E: Entry + 'e>(&self, entries: impl IntoIterator<Item = &'e E>) -> Result<()> {
        self.0.put(&entries.into_iter().map(row).collect::<Vec<_>>())
    }

    /// Stores an entry in place of the `expected` revision, or with `None` where there is none, and says whether it did.
    pub fn swap<E: Entry>(&self, entry: &E, expected: Option<Revision>) -> Result<bool> {
        self.0.swap(&row(entry), expected)
    }

    /// Changes an entry, again if another job changed it first, and gives it. `None` if there is no such entry.
    pub fn amend<E: Entry + Clone + PartialEq>(
        &self,
        key: &str,
        mut change: impl FnMut(&mut E) -> Result<()>,
    ) -> Result<Option<E>> {
        for _ in 0..MAX_ATTEMPTS {
            let Some((before, revision)) = self.get_with_revision::<E>(key)? else { return Ok(None) };
            let mut entry = before.clone();
            change(&mut entry)?;
            if entry == before || self.swap(&entry, Some(revision))? {
                return Ok(Some(entry));
            }
        }
        Err(Error::conflict(format!("other jobs keep changing the collection's {}; try again", E::KIND)))
    }

    pub fn delete<E: Entry>(&self, doomed: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.0.delete(&keys::<E>(doomed))
    }

    pub fn delete_groups<E: Entry>(&self, groups: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let rows = self.0.list(&Rows::with_any(in_groups::<E>(groups)), None)?;
        self.0.delete(&rows.into_iter().map(|row| row.key).collect::<Vec<_>>())
    }

    /// Whether what was written at this time has been deleted on purpose.
    pub fn was_deleted(&self, what: Deleted, written_ms: i64) -> Result<bool> {
        Ok(self.get::<Deletion>(&what.key())?.is_some_and(|deletion| written_ms <= deletion.until_ms))
    }

    /// Remembers that what was written up to this time is deleted.
    pub fn note_deletion(&self, what: Deleted, until_ms: i64) -> Result<()> {
        if self.was_deleted(what, until_ms)? { Ok(()) } else { self.put([&Deletion { key: what.key(), until_ms }]) }
    }
}
