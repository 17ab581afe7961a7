//! The documents and roots that one caller sees. Tools reach them only through this, so none can forget visibility.

use super::document::{put_label, typed_label};
use super::{Former, Head, Root, Stamp, composed, path_label, put_source, root_label, twin_source};
use crate::access::{RESTRICTED, Viewer};
use crate::document::Body;
use crate::store::{Filter, Kind, Point, Points, Space};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub points: &'a dyn Points,
    pub viewer: &'a Viewer,
}

impl Shelf<'_> {
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut roots = Root::all(self.points)?;
        roots.retain(|root| self.viewer.sees(root.access.as_ref()) && !self.viewer.unseen_roots.contains(&root.name));
        Ok(roots)
    }

    fn sees(&self, head: &Head) -> bool {
        self.viewer.sees(head.access.as_ref()) && !self.viewer.unseen_roots.contains(&head.root)
    }

    fn head_filters(&self, mut filter: Filter) -> [Filter; 2] {
        filter.none_of.extend(self.viewer.unseen_roots.iter().map(|root| root_label(root)));
        [filter.clone().without(RESTRICTED), self.viewer.among_restricted(filter)]
    }

    pub fn heads(&self) -> Result<Vec<Head>> {
        self.heads_with(Head::filter())
    }

    /// The heads of a file's documents.
    pub fn heads_in(&self, file: &str) -> Result<Vec<Head>> {
        self.heads_with(Filter::label(super::file_label(file)))
    }

    pub fn heads_with(&self, filter: Filter) -> Result<Vec<Head>> {
        let [public, restricted] = self.head_filters(filter).map(|filter| self.points.records(&filter));
        Ok(public?.into_iter().chain(restricted?).collect())
    }

    pub fn count_documents(&self, filter: Filter) -> Result<usize> {
        self.head_filters(filter).iter().map(|filter| self.points.count(Space::Records, filter)).sum()
    }

    /// Where the chunks of a public `kind` and of its restricted twin are, each with `filter` as it applies there.
    pub fn spaces(&self, stamp: &Stamp, kind: Kind, filter: &Filter) -> [(Space, Filter); 2] {
        let mut filter = filter.clone();
        filter.none_of.extend(self.viewer.unseen_roots.iter().map(|root| path_label(root)));
        let restricted = self.viewer.among_restricted(filter.clone());
        [(stamp.space(kind), filter), (stamp.space(kind.restricted()), restricted)]
    }

    pub fn count_chunks(&self, stamp: &Stamp, kind: Kind, filter: &Filter) -> Result<usize> {
        self.spaces(stamp, kind, filter).iter().map(|(space, filter)| self.points.count(*space, filter)).sum()
    }

    /// The heads that are stored under these sources.
    pub fn heads_of<'s>(&self, stored: impl Iterator<Item = &'s str>) -> Result<Vec<Head>> {
        let ids: Vec<_> = stored.map(Head::id).collect();
        let found = if ids.is_empty() { Vec::new() } else { self.points.get(Space::Records, &ids)? };
        let mut heads: Vec<Head> = found.iter().map(Point::parse).collect::<Result<_>>()?;
        heads.retain(|head| self.sees(head));
        Ok(heads)
    }

    /// The document that is stored under this source.
    pub fn read(&self, stored: &str) -> Result<Option<(Head, Body)>> {
        Ok(Head::read_with_body(self.points, stored)?.filter(|(head, _)| self.sees(head)))
    }

    /// What `author` may have put `source` under. The one that this caller would write to is first.
    pub fn put_sources(&self, author: &str, source: &str) -> [String; 2] {
        let is_bound = self.viewer.is_bound() || self.viewer.sees_all();
        [is_bound, !is_bound].map(|is_bound| put_source(author, is_bound, source))
    }

    fn read_first(&self, stored: impl IntoIterator<Item = String>) -> Result<Option<(Head, Body)>> {
        stored.into_iter().find_map(|stored| self.read(&stored).transpose()).transpose()
    }

    /// What else a document may be stored under.
    fn aliases(&self, source: &str) -> Result<Vec<String>> {
        let spelt = self.heads_with(Filter::label(typed_label(source)))?.into_iter().map(|head| head.source);
        let successors = Former::of(self.points, source)?.into_iter().filter_map(|former| former.successor);
        Ok(spelt.chain([composed(source)]).chain(successors).chain(twin_source(source)).collect())
    }

    /// The document that a caller means by `source`: a file's, however its accents are written and whatever an upgrade
    /// made of it; or else one that was put, by `author`, by the caller, or by the only one who put one there;
    /// or else the file that has this path in its repository. With `./` first it can only be a path.
    pub fn resolve(&self, source: &str, author: Option<&str>) -> Result<Option<(Head, Body)>> {
        if let Some(author) = author {
            return self.read_first(self.put_sources(author, source));
        }
        if let Some(found) = self.read(source)? {
            return Ok(Some(found));
        }
        let others = self.aliases(source)?.into_iter().chain(self.put_sources(&self.viewer.agent, source));
        if let Some(found) = self.read_first(others)? {
            return Ok(Some(found));
        }
        match &self.heads_with(Filter::label(put_label(source)))?[..] {
            [] => {
                let stored = |source: &str| {
                    let all = [vec![source.to_owned()], self.aliases(source)?].concat();
                    let heads = self.heads_of(all.iter().map(String::as_str))?;
                    Ok(all.into_iter().find(|source| heads.iter().any(|head| head.source == *source)))
                };
                self.source_by_path(source, stored)?.map_or(Ok(None), |source| self.read(&source))
            }
            [only] => self.read(&only.source),
            _ => {
                Err(Error::invalid("several agents have put a document under this source; give the hit's `author` too"))
            }
        }
    }
}
