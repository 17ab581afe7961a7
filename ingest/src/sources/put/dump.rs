//! Put documents in dumps. A restore never undoes a later change, and a deletion is one.

use pincite_shared::access::{Access, Viewer, Visibility};
use pincite_shared::catalog::{Deleted, Documents, Head, Put, put_source, shown_source, twin_source};
use pincite_shared::process::now_ms;
use pincite_shared::store::Catalog;
use pincite_shared::{Collection, Result};
use serde::{Deserialize, Serialize};

use super::{Given, Text, store};

/// A document that was put, as a line of a dump holds it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dumped {
    #[serde(flatten)]
    given: Given,
    author: String,
    team: Option<String>,
    /// See [`Access::unbound`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unbound: bool,
    put_ms: i64,
    /// See [`Put::replaced_twin_ms`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replaced_twin_ms: Option<i64>,
}

/// What a restore did with a dump's documents.
#[derive(Default)]
pub struct Restored {
    pub stored: usize,
    /// Those that were left out because they were deleted after the dump was made.
    pub deleted: Vec<Name>,
    /// How many were left out because their author's data was erased.
    pub erased: usize,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct Name {
    source: String,
    author: String,
}

impl Dumped {
    /// The present version of the put document that is stored under this source.
    fn read(catalog: Catalog, stored: &str) -> Result<Option<Self>> {
        let Some((Head { fields, access: Some(access), put: Some(put), .. }, body)) = catalog.document(stored)? else {
            return Ok(None);
        };
        let given = Given {
            source: shown_source(stored).into(),
            content: body.text,
            category: fields.category,
            tags: fields.tags,
            metadata: fields.metadata,
            visibility: Some(access.visibility.to_string()),
        };
        let (Access { agent: author, team, unbound, .. }, Put { at_ms: put_ms, replaced_twin_ms }) = (access, put);
        Ok(Some(Self { given, author, team, unbound, put_ms, replaced_twin_ms }))
    }

    /// Refuses what could not be restored.
    pub fn check(&self) -> Result<()> {
        self.access(Text::read(&self.given)?.asks_for).map(drop)
    }

    fn access(&self, at_least: Visibility) -> Result<Access> {
        let visibility = self.given.visibility.as_deref().map_or(Ok(Visibility::Private), str::parse)?.max(at_least);
        Ok(Access { visibility, agent: self.author.clone(), team: self.team.clone(), unbound: self.unbound })
    }
}

/// Every document that was put, in an order that is the same for equal stores.
pub fn dump(collection: &Collection) -> Result<Vec<Dumped>> {
    collection.store().read(|catalog| {
        let mut heads: Vec<Head> = catalog.heads(&Viewer::everything(), Documents::Put)?;
        heads.sort_by(|a, b| a.source.cmp(&b.source));
        heads.iter().filter_map(|head| Dumped::read(catalog, &head.source).transpose()).collect()
    })
}

/// Stores a bound agent's document as an unbound caller's, unless that would replace one. It says whether it did.
pub(crate) fn unbind(collection: &Collection, stored: &str) -> Result<bool> {
    let (dumped, twin) = collection.store().read(|catalog| {
        let twin = catalog.heads_at(twin_source(stored))?.pop();
        Ok((Dumped::read(catalog, stored)?, twin))
    })?;
    let Some(bound) = dumped.filter(|_| twin.is_none()) else { return Ok(false) };
    // It counts as a later version, so that a dump from before does not bind it again.
    let (put_ms, replaced_twin_ms) = (now_ms().max(bound.put_ms + 1), Some(bound.put_ms));
    Ok(restore(collection, &[Dumped { unbound: true, put_ms, replaced_twin_ms, ..bound }], false)?.stored == 1)
}

/// Stores those of the documents that the collection lacks or has in an earlier version.
///
/// With `undeletes`, those that were deleted come back too. Nothing says who last saw them, so they are private.
pub fn restore(collection: &Collection, documents: &[Dumped], undeletes: bool) -> Result<Restored> {
    let mut restored = Restored::default();
    for dumped in documents {
        let (source, at_ms) = (dumped.given.source.trim(), dumped.put_ms);
        let [stored, twin] = [!dumped.unbound, dumped.unbound].map(|bound| put_source(&dumped.author, bound, source));
        let (own, twin, is_deleted, is_erased) = collection.store().read(|catalog| {
            let head = |source| catalog.heads_at([source]).map(|mut found| found.pop());
            let covers = |what: Deleted| catalog.was_deleted(what, at_ms);
            Ok((
                head(&stored)?,
                head(&twin)?,
                covers(Deleted::Document(&stored))?,
                covers(Deleted::Agent(&dumped.author))?,
            ))
        })?;
        let (own_put, twin_put) = (own.and_then(|head| head.put), twin.as_ref().and_then(|head| head.put));
        if own_put.map(|put| put.at_ms).max(twin_put.and_then(|put| put.replaced_twin_ms)) >= Some(at_ms) {
            continue;
        }
        if is_erased {
            restored.erased += 1;
        } else if is_deleted && !undeletes {
            let name = Name { source: source.into(), author: dumped.author.clone() };
            restored.deleted.extend((!restored.deleted.contains(&name)).then_some(name));
        } else {
            let text = Text::read(&dumped.given)?;
            let access = dumped.access(if is_deleted { Visibility::Private } else { text.asks_for })?;
            let replaced = twin.filter(|_| twin_put.map(|put| put.at_ms) <= dumped.replaced_twin_ms);
            store(collection, text, access, Put { at_ms, replaced_twin_ms: dumped.replaced_twin_ms }, replaced, false)?;
            restored.stored += 1;
        }
    }
    Ok(restored)
}
