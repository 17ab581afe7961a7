//! Recognizes files and text that were once restricted.
//!
//! A trace must not hide what a wider audience had before it. So each new trace is *checked* against the stored text,
//! which takes a pass over all of it. That pass waits until a wider root is about to change, so that saves in a private
//! folder do not pay for it.

use std::collections::{HashMap, HashSet};

use pincite_shared::Result;
use pincite_shared::access::{Access, Visibility};
use pincite_shared::catalog::{Documents, FileRecord, Head, Root, Trace};
use pincite_shared::document::Body;
use pincite_shared::hash::hex_digest;

use crate::pipeline::stored;
use crate::privacy::places::{id_at, short_digest, visibility_of};
use crate::privacy::sentences::sentences;
use crate::run::job::Job;

/// A trace keeps this many sentences of a file, or one in `SAMPLE_ONE_IN` if that is more.
const MIN_SAMPLE: usize = 64;
const SAMPLE_ONE_IN: usize = 8;

/// Versions of a file whose lowest digests agree this far are nearly the same, and share a trace.
const KEY_SENTENCES: usize = 4;

/// Fewer sentences than this are a quotation, and not an excerpt.
const MIN_EXCERPT: usize = 3;

/// The trace of a file with these `sentences`.
pub(crate) fn trace(file: &FileRecord, access: Access, folders: Vec<u64>, sentences: &[u64]) -> Trace {
    let sample = &sentences[..sentences.len().min(MIN_SAMPLE.max(sentences.len() / SAMPLE_ONE_IN))];
    let start = format!("{:?}", &sample[..sample.len().min(KEY_SENTENCES)]);
    Trace {
        key: hex_digest(&[&access.agent, access.visibility.as_str(), &file.source, &start]),
        access,
        file: file.id,
        folders,
        text: Some(short_digest(&[&format!("{sentences:?}")])),
        sentences: sample.to_vec(),
        common: Vec::new(),
        limit: sentences.get(sample.len()).map_or(u64::MAX >> 12, |next| next - 1),
        is_checked: false,
    }
}

/// How much of a traced file another file has.
#[derive(PartialEq, Eq)]
pub(crate) enum Likeness {
    /// Nine tenths of either file is in the other.
    Copy,
    /// Half of each is in the other, as after an edit, and as in two files of one template.
    Similar,
}

pub(crate) struct Traces {
    all: Vec<Trace>,
    /// The traces that have each id or sentence.
    by_digest: HashMap<u64, Vec<usize>>,
    by_key: HashMap<String, usize>,
}

impl Traces {
    pub fn read(job: &Job) -> Result<Self> {
        let (all, mut by_digest) = (job.all::<Trace>()?, HashMap::<u64, Vec<usize>>::new());
        for (at, trace) in all.iter().enumerate() {
            for digest in trace.file.iter().chain(&trace.folders).chain(&trace.sentences) {
                by_digest.entry(*digest).or_default().push(at);
            }
        }
        let by_key = all.iter().enumerate().map(|(at, trace)| (trace.key.clone(), at)).collect();
        Ok(Self { all, by_digest, by_key })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A new trace without the sentences that were taken from an earlier one of the same text. What a wider audience had
    /// then may be out of the store just now, as after a restore.
    pub fn as_before(&self, trace: Trace) -> Trace {
        match self.by_key.get(&trace.key).map(|at| &self.all[*at]) {
            Some(before) if before.text == trace.text => {
                Trace { sentences: before.sentences.clone(), common: before.common.clone(), ..trace }
            }
            _ => trace,
        }
    }

    /// The traces that have the file or folder with this id.
    pub fn with_id(&self, id: Option<u64>) -> impl Iterator<Item = &Trace> {
        id.and_then(|id| self.by_digest.get(&id)).into_iter().flatten().map(|at| &self.all[*at])
    }

    /// The traces of files that are like one with these `sentences`. Text that a wider audience has too is not enough.
    pub fn like(&self, sentences: &[u64]) -> Vec<(&Trace, Likeness)> {
        let mut shared = HashMap::<usize, usize>::new();
        for at in sentences.iter().filter_map(|sentence| self.by_digest.get(sentence)).flatten() {
            *shared.entry(*at).or_default() += 1;
        }
        let likeness = |(at, shared): (usize, usize)| {
            let trace = &self.all[at];
            let own = sentences.partition_point(|sentence| *sentence <= trace.limit);
            let all = shared + trace.common.iter().filter(|common| sentences.binary_search(common).is_ok()).count();
            let (secret, whole) = (trace.sentences.len(), trace.sentences.len() + trace.common.len());
            let has_it = 10 * shared >= 9 * secret && 10 * all >= 9 * whole;
            if has_it || shared >= MIN_EXCERPT && 10 * all >= 9 * own {
                Some((trace, Likeness::Copy))
            } else {
                (2 * shared >= secret && 2 * all >= whole.max(own)).then_some((trace, Likeness::Similar))
            }
        };
        shared.into_iter().filter_map(likeness).collect()
    }
}

/// The stored documents of a root, by the source of their file.
pub(crate) fn heads_by_file(job: &Job, root: &Root) -> Result<HashMap<String, Vec<Head>>> {
    let mut by_file = HashMap::<String, Vec<Head>>::new();
    for head in job.heads(Documents::OfRoot(&root.name))? {
        by_file.entry(head.file.clone()).or_default().push(head);
    }
    Ok(by_file)
}

pub(crate) fn with_bodies(job: &Job, heads: &[Head]) -> Result<Vec<(Head, Body)>> {
    job.read(|catalog| catalog.documents(heads.iter().map(|head| &head.source)))
}

/// Takes from each new trace the files and sentences that a wider audience has already.
pub(crate) fn check(job: &Job) -> Result<()> {
    let mut traces = job.read(|catalog| catalog.in_groups::<Trace>([Trace::UNCHECKED]))?;
    if traces.is_empty() || job.options.dry_run {
        return Ok(());
    }
    let digests: HashSet<u64> = traces.iter().flat_map(|it| it.file.iter().chain(&it.sentences)).copied().collect();
    let mut widest = HashMap::<u64, Visibility>::new();
    let is_wider = |root: &Root| root.import.is_none() && visibility_of(root.access.as_ref()) < Visibility::Private;
    for root in job.all::<Root>()?.into_iter().filter(is_wider) {
        let mut heads = heads_by_file(job, &root)?;
        for file in stored::files(job, &root.name)? {
            let visibility = visibility_of(file.held.as_ref().or(root.access.as_ref()));
            let id = file.id.filter(|id| digests.contains(id));
            // A file that was moved to a private place is no copy, and its old documents are about to go.
            if visibility == Visibility::Private || id.is_some() && id != id_at(&file.path(&root.path)) {
                continue;
            }
            let documents = with_bodies(job, &heads.remove(&file.source).unwrap_or_default())?;
            for digest in sentences(&documents).into_iter().filter(|it| digests.contains(it)).chain(id) {
                widest.entry(digest).and_modify(|known| *known = visibility.min(*known)).or_insert(visibility);
            }
        }
    }
    for trace in &mut traces {
        let own = trace.access.visibility;
        take_out(trace, |digest| widest.get(digest).is_some_and(|widest| *widest < own));
        trace.is_checked = true;
    }
    store(job, &traces)
}

/// Takes these ids and sentences from an agent's traces.
pub(crate) fn release(job: &Job, agent: &str, digests: &HashSet<u64>) -> Result<()> {
    let mut traces = job.all::<Trace>()?;
    traces.retain_mut(|trace| trace.access.agent == agent && take_out(trace, |digest| digests.contains(digest)));
    for trace in &mut traces {
        trace.text = None;
    }
    store(job, &traces)
}

/// Stores the traces, and deletes those that have nothing left to recognize.
pub(crate) fn store(job: &Job, traces: &[Trace]) -> Result<()> {
    job.write(|catalog, _| {
        catalog.put(traces.iter().filter(|trace| !trace.is_empty()))?;
        catalog.delete::<Trace>(traces.iter().filter(|trace| trace.is_empty()).map(|trace| &trace.key))
    })
}

/// Says whether anything was taken out.
fn take_out(trace: &mut Trace, is_unwanted: impl Fn(&u64) -> bool) -> bool {
    let size = |trace: &Trace| trace.file.iter().len() + trace.folders.len() + trace.sentences.len();
    let before = size(trace);
    trace.file.take_if(|id| is_unwanted(id));
    trace.folders.retain(|id| !is_unwanted(id));
    trace.common.extend(trace.sentences.extract_if(.., |sentence| is_unwanted(sentence)));
    size(trace) < before
}
