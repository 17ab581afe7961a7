//! Copies another tool's Qdrant collection into a root, a document for each point.
//!
//! A run reads every point, stores those that are new or changed, and only then removes the documents that it did not
//! meet. So a kill, or a server that fails half way, removes nothing. Beside one page and the pipeline's bounded queue,
//! it keeps a digest for each point.

mod hidden;
mod mapping;
mod point;
mod request;
mod server;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pincite_shared::access::{Access, Viewer};
use pincite_shared::catalog::{Documents, Head, Import, Root};
use pincite_shared::hash::digest;
use pincite_shared::process::{eprint, now_ms};
use pincite_shared::{Collection, Error, Result};

use self::mapping::Payload;
use self::point::Converted;
pub(crate) use self::request::Request;
use self::server::{Point, Server};
use crate::pipeline::commit;
use crate::pipeline::stored;
use crate::pipeline::{Feed, Plan};
use crate::privacy::places::{Places, narrowest, place_of};
use crate::privacy::protect::{self, Depth, protect};
use crate::privacy::visibility;
use crate::run::job::Job;
use crate::run::options::Options;
use crate::run::progress::Progress;
use crate::run::report::{Problem, Report};
use crate::scan::losses;
use crate::vectors::finish;

/// The most unusable points that a report names, and the most fields that it warns of.
const MAX_LISTED_POINTS: usize = 1000;
const MAX_LISTED_FIELDS: usize = 20;

const TELL_EVERY_POINTS: usize = 10_000;

pub(crate) fn import(collection: &Collection, from: &str, request: &Request, options: &Options) -> Result<Report> {
    let (job, mut report) = (&Job::new(collection, options)?, Report::default());
    let name = Request::root_name(job, from)?;
    let (wanted, places) = (visibility::wanted(job)?, protect(job, Depth::Changed, &mut report)?);
    let lock = stored::lock(job, &name)?;
    let (stored, revision) = job.read(|catalog| catalog.get_with_revision::<Root>(&Root::key_of(&name)))?.unzip();
    let (root, import) = &request.root(job, &name, from, stored.as_ref())?;
    let root = &with_access(root, stored.is_none(), &places, wanted.as_ref())?;
    let had = job.read(|catalog| catalog.count_documents(&Viewer::everything(), Documents::OfRoot(&name)))?;
    let server = Server::new(&import.url, from, collection.settings().qdrant_url.as_deref())?;
    Pass::new(root, import).check(&server)?;

    job.write(|catalog, _| {
        let is_registered = catalog.swap(root, revision)?;
        is_registered.then_some(()).ok_or_else(|| Error::conflict(format!("another job changed `{name}`; try again")))
    })?;
    wanted.iter().try_for_each(|wanted| visibility::narrow(job, &place_of(root), wanted, &mut report))?;
    if root.is_changing_access && !options.dry_run {
        protect::apply(job, &name, Depth::Changed, &mut Report::default())?;
    }
    let (model, progress, mut pass) = (job.model()?, Progress::new(false, "", 0), Pass::new(root, import));
    let store = |changes| commit::commit(job, root, Some(&model), changes);
    Plan { job, model: &model, progress: &progress }
        .run(&mut report, &store, |feed| server.pages().try_for_each(|page| pass.store(job, feed, page?)))?;
    if pass.kept.is_empty() {
        return Err(pass.nothing_usable());
    }
    let (lost, before) = (had.saturating_sub(pass.kept.len()), stored.and_then(|stored| stored.import));
    let leaves_out_more = before.is_some_and(|before| before.leave_out != import.leave_out);
    if losses::is_most(lost, had) && !options.prune && !leaves_out_more {
        let reason = format!(
            "{lost} of its {had} points are missing, so their documents are kept. If they are gone for good, add --prune"
        );
        report.failed.push(Problem::new(&name, reason));
    } else {
        stored::remove_imported(job, root, &pass.kept, &mut report)?;
    }
    stored::amend(job, &name, |root| {
        (root.complete, root.code) = (true, pass.has_code);
        root.import = Some(Import { finished_ms: Some(now_ms()), unusable: pass.unusable, ..import.clone() });
    })?;
    drop(lock);
    protect(job, Depth::Changed, &mut report)?;
    if let Some(wanted) = wanted.filter(|wanted| visibility::restriction(wanted) != root.access && !options.dry_run) {
        visibility::lift(job, &place_of(root), &wanted, &mut Report::default())?;
    }
    pass.tell(&mut report);
    finish::finish(job, report)
}

/// The root with the access that it has while it is read. A new copy of a collection is no wider than any earlier one.
fn with_access(root: &Root, is_new: bool, places: &Places, wanted: Option<&Access>) -> Result<Root> {
    let copies = places.0.iter().filter(|place| is_new && place.path.starts_with(&root.path));
    let now = places.access_at(&place_of(root)).or_else(|| root.access.clone());
    let now = now.or_else(|| copies.map(|place| place.access.clone()).fold(None, narrowest));
    wanted.map_or(Ok(()), |wanted| visibility::check_owner(&root.path, now.as_ref(), wanted))?;
    let access = narrowest(wanted.and_then(visibility::restriction), now);
    Ok(Root { is_changing_access: root.is_changing_access || !is_new && access != root.access, access, ..root.clone() })
}

/// One reading of the collection.
struct Pass<'a> {
    root: &'a Root,
    import: &'a Import,
    points: usize,
    /// The digests of the sources of the points that were usable.
    kept: HashSet<u128>,
    has_code: bool,
    left_out: usize,
    unusable: usize,
    first_unusable: Vec<Problem>,
    /// The fields that the flags name, and that no point has had.
    unmet: BTreeSet<&'a String>,
    /// How many points lost each field.
    lost: BTreeMap<String, usize>,
    /// How many points have a path that is not one in a repository, and the first of those.
    foreign_paths: Option<(usize, String)>,
}

impl<'a> Pass<'a> {
    fn new(root: &'a Root, import: &'a Import) -> Self {
        Self {
            root,
            import,
            points: 0,
            kept: HashSet::new(),
            has_code: false,
            left_out: 0,
            unusable: 0,
            first_unusable: Vec::new(),
            unmet: import.fields.values().flatten().chain(import.leave_out.iter().map(|(field, _)| field)).collect(),
            lost: BTreeMap::new(),
            foreign_paths: None,
        }
    }

    /// Refuses a collection or a mapping that gives no document, before anything is written or remembered.
    fn check(mut self, server: &Server) -> Result<()> {
        for page in server.pages() {
            if page?.into_iter().any(|point| self.convert(point).is_some()) {
                return Ok(());
            }
        }
        Err(self.nothing_usable())
    }

    fn nothing_usable(&self) -> Error {
        let cause = match self.first_unusable.first() {
            Some(Problem { source, reason }) => format!("has no point that can be used. Of {source}: {reason}"),
            None if self.left_out > 0 => "has only points that --leave-out names".into(),
            None => "is empty, so any copy of it is kept until `pincite ingest --forget` removes it".into(),
        };
        Error::invalid(format!("`{}` {cause}. Nothing was changed", self.import.collection))
    }

    fn convert(&mut self, point: Point) -> Option<Converted> {
        let (id, payload) = (point.id(), Payload::new(point.payload.unwrap_or_default()));
        self.points += 1;
        let is_within = |field: &String, outer: &str| field == outer || field.starts_with(&format!("{outer}."));
        self.unmet.retain(|unmet| !payload.0.keys().any(|field| is_within(field, unmet)));
        let has = |(field, value): &(String, String)| {
            payload.0.get(field).into_iter().flatten().any(|own| own.trim().eq_ignore_ascii_case(value))
        };
        if self.import.leave_out.iter().any(has) {
            self.left_out += 1;
            return None;
        }
        let converted = point::convert(self.root, self.import, &id, &payload).map_err(|reason| {
            self.unusable += 1;
            if self.unusable <= MAX_LISTED_POINTS {
                self.first_unusable.push(Problem::new(format!("{}#{id}", self.root.name), reason));
            }
        });
        let converted = converted.ok()?;
        self.kept.insert(digest(&[&converted.head.source]));
        self.has_code |= converted.body.sections.iter().any(|section| section.symbol.is_some());
        for field in &converted.lost {
            if self.lost.len() < MAX_LISTED_FIELDS || self.lost.contains_key(field) {
                *self.lost.entry(field.clone()).or_default() += 1;
            }
        }
        if let Some(path) = &converted.foreign_path {
            self.foreign_paths.get_or_insert_with(|| (0, path.clone())).0 += 1;
        }
        Some(converted)
    }

    fn store(&mut self, job: &Job, feed: &mut Feed, page: Vec<Point>) -> Result<()> {
        let told = self.points / TELL_EVERY_POINTS;
        let documents: Vec<Converted> = page.into_iter().filter_map(|point| self.convert(point)).collect();
        let stored = job.read(|catalog| catalog.heads_at(documents.iter().map(|it| &it.head.source)))?;
        let stored: HashMap<&String, &Head> = stored.iter().map(|head| (&head.source, head)).collect();
        for Converted { head, body, .. } in documents {
            if stored.get(&head.source).is_some_and(|old| old.digest == head.digest && old.access == head.access) {
                feed.report.unchanged += 1;
            } else {
                feed.document(head, body, 0)?;
            }
        }
        if job.options.progress && self.points / TELL_EVERY_POINTS > told {
            eprint(format!("Read {} points", self.points));
        }
        Ok(())
    }

    fn tell(self, report: &mut Report) {
        let unmet = self.unmet.iter().map(|field| format!("no point has the field `{field}`; check its spelling"));
        let lost = self.lost.iter().map(|(field, count)| {
            format!(
                "`{field}` is too long for metadata, and was left out (points: {count}); --field can give it a role"
            )
        });
        let foreign = self.foreign_paths.map(|(count, path)| {
            format!(
                "paths such as `{path:.200}` are in no repository (points: {count}); --strip-prefix names its folder"
            )
        });
        let left_out = (self.left_out > 0).then(|| format!("--leave-out left out points ({})", self.left_out));
        let warnings = unmet.chain(lost).chain(foreign).chain(left_out);
        report.warnings.extend(warnings.map(|reason| Problem::new(&self.root.name, reason)));
        report.more_skipped = self.unusable - self.first_unusable.len();
        report.skipped = self.first_unusable;
    }
}
