//! The keywords and measures that chunks are indexed by, and the tests on those that a filter becomes.
//!
//! Both are stored data: a change to either needs a migration.

use std::cmp::Ordering;

use chrono::NaiveDateTime;
use pincite_catalog::access::{Access, Audience, Sort, Viewer};
use pincite_catalog::{
    Chunk, Condition, Filter, Head, NoteField, Reading, file_name_key, folded, matching_values, shown_source,
};
use pincite_core::value::{Period, Value};

use crate::session::{Keyword, Selection, Test};

const TEXT_ONLY: Reading = Reading { as_number: false, as_date: false };

/// The scale of a measure. Two dates with zones compare as instants, and any others each on its own clock.
#[derive(Clone, Copy)]
enum Scale {
    Number,
    Zoneless,
    ZonedClock,
    ZonedInstant,
}

fn audience(audience: &Audience) -> Keyword {
    match *audience {
        Audience::Everyone => Keyword::of(&["for everyone"]),
        Audience::Team(None) => Keyword::of(&["for no team"]),
        Audience::Team(Some(team)) => Keyword::of(&["for team", team]),
        Audience::Bound(agent) => Keyword::of(&["for bound", agent]),
        Audience::Named(agent) => Keyword::of(&["for named", agent]),
    }
}

/// The audiences that something is for. Without an access it is public.
pub(crate) fn audiences_of(access: Option<&Access>) -> Vec<Keyword> {
    access.map_or_else(|| vec![Audience::Everyone], Access::audiences).iter().map(audience).collect()
}

/// The audiences that a caller is in, or `None` if it sees everything.
pub(crate) fn audiences_with(viewer: &Viewer, sort: Sort) -> Option<Vec<Keyword>> {
    (!viewer.sees_all()).then(|| viewer.audiences(sort).iter().map(audience).collect())
}

pub(crate) fn in_root(name: &str) -> Keyword {
    Keyword::of(&["in root", name])
}

fn equals(key: &str, text: &str) -> Keyword {
    Keyword::of(&["equals", &folded(key), &folded(text)])
}

pub(crate) fn opens() -> Keyword {
    Keyword::of(&["opens"])
}

fn below(source: &str) -> Keyword {
    Keyword::of(&["below", &folded(source.trim_matches('/'))])
}

fn has(key: &str, Reading { as_number, as_date }: Reading) -> Keyword {
    Keyword::of(&["has", &folded(key), if as_number { "number" } else { "" }, if as_date { "date" } else { "" }])
}

fn defines(name: &str) -> Keyword {
    Keyword::of(&["defines", &folded(name)])
}

fn opens_file(key: &str) -> Keyword {
    Keyword::of(&["opens file", key])
}

fn measure(key: &str, scale: Scale) -> Keyword {
    Keyword::of(&["measure", &folded(key), ["number", "zoneless", "clock", "instant"][scale as usize]])
}

fn seconds(time: NaiveDateTime) -> f64 {
    time.and_utc().timestamp() as f64
}

fn offset(period: &Period) -> f64 {
    period.zone.map_or(0.0, |zone| zone.local_minus_utc().into())
}

/// What all the chunks of a document have.
pub(crate) fn of_document(head: &Head) -> (Vec<Keyword>, Vec<(Keyword, f64)>) {
    let (file, fields) = (shown_source(&head.file), &head.fields);
    let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
    let mut keywords: Vec<Keyword> = folders.chain([file, shown_source(&head.source)]).map(below).collect();
    keywords.extend(head.put.is_none().then(|| in_root(&head.root)));

    let (date, mut measures) = (fields.date(), Vec::new());
    let mut add_values = |key: &str, values: &[Value]| {
        for value in values {
            match value {
                Value::Number(number) => measures.push((measure(key, Scale::Number), *number)),
                Value::Date(Period { start, zone: None, .. }) => {
                    measures.push((measure(key, Scale::Zoneless), seconds(*start)));
                }
                Value::Date(date) => measures.extend([
                    (measure(key, Scale::ZonedClock), seconds(date.start)),
                    (measure(key, Scale::ZonedInstant), seconds(date.start) - offset(date)),
                ]),
            }
        }
        has(key, Reading::of(values))
    };
    let own = fields.tags.iter().map(|tag| ("tags", tag)).chain(fields.category.iter().map(|it| ("category", it)));
    for (key, text, values) in own.map(|(key, text)| (key, text.as_str(), Vec::new())).chain(fields.values()) {
        keywords.extend(matching_values(key, text).into_iter().map(|text| equals(key, text)));
        if date.is_none() || folded(key) != "date" {
            keywords.push(add_values(key, &values));
        }
    }
    keywords.extend(date.map(|date| add_values("date", &[Value::Date(date)])));

    measures.extend(head.time().map(|time| (Keyword::newest(), time as f64)));
    (keywords, measures)
}

/// What a chunk has beside those.
pub(crate) fn of_chunk(chunk: &Chunk) -> Vec<Keyword> {
    let mut keywords = Vec::from_iter(chunk.file_name.as_deref().map(opens_file));
    let Some(symbol) = &chunk.symbol else { return keywords };
    let mut fields = vec![("kind", &*symbol.kind), ("language", &*symbol.language)];
    fields.extend(symbol.assembly.as_deref().map(|assembly| ("assembly", assembly)));
    if let Some(namespace) = &symbol.namespace {
        // A namespace includes those inside it.
        let ends = namespace.match_indices(['.', ':', '/']).map(|(end, _)| end).chain([namespace.len()]);
        fields.extend(ends.map(|end| ("namespace", namespace[..end].trim_end_matches(':'))));
    }
    keywords.extend(fields.into_iter().flat_map(|(key, text)| [equals(key, text), has(key, TEXT_ONLY)]));
    keywords.push(defines(&symbol.name));
    keywords
}

pub(crate) fn of_note_field(field: &NoteField) -> Keyword {
    let (name, text) = match field {
        NoteField::Id(id) => ("id", id.to_string()),
        NoteField::Task(task) => ("task", folded(task)),
        NoteField::Type(name) => ("type", folded(name)),
        NoteField::Author(agent) => ("author", folded(agent)),
        NoteField::Visibility(name) => ("visibility", folded(name)),
        NoteField::Tag(tag) => ("tag", folded(tag)),
        NoteField::Parent(id) => ("parent", id.to_string()),
        NoteField::Cites(source) => ("cites", folded(source.rsplit('/').next().unwrap_or_default())),
        NoteField::Keeps(line) => ("keeps", line.clone()),
    };
    Keyword::of(&["note", name, &text])
}

/// `filter` for a caller, who does not see the files of some roots.
pub(crate) fn selection(filter: &Filter, viewer: &Viewer) -> Selection {
    let any = |conditions: &Vec<Condition>| conditions.iter().flat_map(tests).collect::<Vec<_>>();
    let mut none_of = any(&filter.none_of);
    none_of.extend(viewer.unseen_roots.iter().map(|root| Test::Has(in_root(root))));
    Selection { all_of: filter.all_of.iter().map(any).collect(), none_of }
}

/// The tests of which a chunk that meets the condition passes one.
fn tests(condition: &Condition) -> Vec<Test> {
    let keyword = match condition {
        Condition::Below(source) => below(source),
        Condition::Equals { key, text } => equals(key, text),
        Condition::Has { key, reading } => has(key, *reading),
        Condition::Defines(name) => defines(name),
        Condition::OpensFile(name) => opens_file(&file_name_key(name)),
        Condition::Note(field) => of_note_field(field),
        Condition::Opens => opens(),
        Condition::Waits(wait) => return vec![Test::Waits(*wait)],
        Condition::Compares { key, from, to, bound } => {
            // `start..end` is what counts as equal to the bound.
            let between = |scale, start: f64, end: f64| {
                let least = [f64::MIN, start, end][position(*from)];
                Test::Between(measure(key, scale), least, [start.next_down(), end.next_down(), f64::MAX][position(*to)])
            };
            return match bound {
                Value::Number(number) => vec![between(Scale::Number, *number, number.next_up())],
                Value::Date(date) => {
                    let (start, end, offset) = (seconds(date.start), seconds(date.end), offset(date));
                    let zoned = if date.zone.is_some() { Scale::ZonedInstant } else { Scale::ZonedClock };
                    vec![between(Scale::Zoneless, start, end), between(zoned, start - offset, end - offset)]
                }
            };
        }
    };
    vec![Test::Has(keyword)]
}

fn position(ordering: Ordering) -> usize {
    (ordering as i8 + 1) as usize
}
