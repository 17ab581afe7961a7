//! Records what citations need to know of documents that are about to be replaced or removed.

use std::collections::{BTreeMap, HashMap};

use pincite_shared::Result;
use pincite_shared::catalog::{Anchor, Draft, Head, Loss, Note};
use pincite_shared::shelf::{Lines, Text};
use pincite_shared::store::Catalog;

/// `forgotten` are the files that go with `removals`, and `run_ms` is when the run started.
pub(super) fn record(
    catalog: Catalog,
    drafts: &[Draft],
    removals: &[Head],
    forgotten: &[String],
    run_ms: i64,
) -> Result<()> {
    let drafts: HashMap<&str, &Draft> = drafts.iter().map(|draft| (&*draft.head.source, draft)).collect();
    let mut replaced = catalog.heads_at(drafts.keys())?;
    replaced.retain(|old| old.digest != drafts[&*old.source].head.digest);
    if replaced.is_empty() && removals.is_empty() {
        return Ok(());
    }
    anchor(catalog, &replaced.iter().chain(removals).map(|head| (&*head.source, head)).collect())?;

    let is_whole_file = |head: &Head| head.source == head.file && head.imported.is_none();
    let (deleted, removed): (Vec<&Head>, Vec<&Head>) = removals.iter().partition(|head| head.put.is_some());
    catalog.delete::<Loss>(deleted.iter().map(|head| Loss::key_of(&head.file)))?;
    let removed = removed.into_iter().filter(|head| is_whole_file(head) || forgotten.contains(&head.file));
    let removed: BTreeMap<&String, &Head> = removed.map(|head| (&head.file, head)).collect();
    replaced.retain(is_whole_file);

    let keys = replaced.iter().chain(removed.values().copied()).map(|head| Loss::key_of(&head.file));
    let mut earlier: HashMap<_, _> = catalog.get_many(keys)?.into_iter().map(|it: Loss| (it.key.clone(), it)).collect();
    let mut loss_of = |head: &Head| {
        let (key, audience) = (Loss::key_of(&head.file), Loss::audience_of(head.access.as_ref()));
        let before = earlier.remove(&key).unwrap_or_default();
        Loss { key, root: Loss::key_of(&head.root), audience, ..before }
    };
    let tombstone = |loss: Loss| Loss { removed_ms: Some(run_ms), doubled: Vec::new(), thinned: Vec::new(), ..loss };
    let mut losses: Vec<Loss> = removed.values().map(|head| tombstone(loss_of(head))).collect();
    for (head, body) in catalog.documents(replaced.iter().map(|head| &head.source))? {
        let draft = drafts[&*head.source];
        if body.text != draft.body.text {
            let (old, new) = (Text::new(head, body), Text::new(draft.head.clone(), draft.body.clone()));
            let loss = Loss { edited_ms: Some(run_ms), removed_ms: None, ..loss_of(&old.head) };
            losses.push(with_twins(loss, old.lines(), new.lines()));
        }
    }
    catalog.put(&losses)
}

fn with_twins(mut loss: Loss, old: &Lines, new: &Lines) -> Loss {
    let mut counts = BTreeMap::<u32, [usize; 2]>::new();
    for (version, lines) in [old, new].into_iter().enumerate() {
        (0..lines.hashes.len()).for_each(|at| counts.entry(lines.in_scope(at)).or_default()[version] += 1);
    }
    let extended = |known: &[u32], is_new: fn([usize; 2]) -> bool| {
        let left = counts.iter().filter(|(_, [_, now])| *now > 0);
        left.filter(|(line, count)| is_new(**count) || known.binary_search(line).is_ok()).map(|it| *it.0).collect()
    };
    loss.thinned = extended(&loss.thinned, |[then, now]| now < then);
    loss.doubled = if loss.thinned.is_empty() { Vec::new() } else { extended(&loss.doubled, |[then, _]| then > 1) };
    loss
}

/// Takes the settings that citations by an earlier release lack, while the cited version is still there.
fn anchor(catalog: Catalog, going: &HashMap<&str, &Head>) -> Result<()> {
    let notes: Vec<Note> = catalog.notes_citing(going.keys().copied())?;
    let mut by_source = BTreeMap::<&str, Vec<_>>::new();
    for citation in notes.iter().flat_map(|note| &note.sources).filter(|citation| citation.setting.is_none()) {
        if going.get(&*citation.source).is_some_and(|head| head.digest == citation.document) {
            by_source.entry(&citation.source).or_default().push(citation);
        }
    }
    for (source, citations) in by_source {
        let Some(text) = catalog.document(source)?.map(|(head, body)| Text::new(head, body)) else { continue };
        let anchors = citations.iter().map(|it| Anchor { key: Anchor::key_of(it), setting: text.setting_of(it) });
        catalog.put(&anchors.collect::<Vec<_>>())?;
    }
    Ok(())
}
