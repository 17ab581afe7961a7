//! How notes are kept: long histories, and chunks that are missing or pending.

use pincite_shared::access::Viewer;
use pincite_shared::backfill::Backfill;
use pincite_shared::catalog::{Kind, Note};
use pincite_shared::store::NoteWrite;
use serde_json::{Value, json};

use super::support::{Agent, Place, create, draft, dump_line, found, ids};

super::scenarios!(
    a_long_history_is_dumped_and_restored_whole,
    pending_notes_are_found_by_keywords_and_counted_for_those_who_see_them,
);

const LOGIN: &str = "Users cannot log in once their password has expired.";

/// It has no word of [`LOGIN`].
const PARAPHRASE: &str = "authentication problem";

/// How many chunks of notes there are, and how many of them are pending.
fn chunks(place: &Place) -> (usize, usize) {
    let read = place
        .collection
        .store()
        .read(|catalog| catalog.census(&catalog.require_stamp()?, Kind::Notes, &Viewer::everything(), &[], &[]));
    read.map(|census| (census.chunks, census.pending)).unwrap()
}

/// Leaves every note as a restore without the model does, and with no vector to reuse.
fn lose_chunks(place: &Place) {
    let lost = place.collection.store().write(|catalog| {
        let ids: Vec<i64> = catalog.all_notes()?.iter().map(|note: &Note| note.id).collect();
        let stored = catalog.notes_at(&ids)?;
        let writes =
            stored.iter().map(|old| NoteWrite { note: &old.0, replaces: Some(old), events: &[], chunks: None });
        catalog.save_notes(catalog.require_stamp()?.present(), &writes.collect::<Vec<_>>())
    });
    assert!(!lost.unwrap().contains(&false));
}

/// A line of a dump with this many events.
fn long_line(id: i64, events: usize) -> Value {
    let mut line = dump_line(id, None);
    let event = |number: usize| {
        let mut event = line["events"][0].clone();
        event["id"] = format!("event-{id}-{number}").into();
        event
    };
    line["events"] = (0..events).map(event).collect();
    line
}

fn a_long_history_is_dumped_and_restored_whole(place: &Place) {
    let lines = [1, 8, 9, 16, 17, 40].map(|events| long_line(events as i64, events));
    assert_eq!(place.restore(lines.clone())["restored"], lines.len());
    assert_eq!(place.dump(), lines);

    let mut forked = long_line(17, 3);
    forked["events"][2]["id"] = "another".into();
    let report = place.restore([long_line(40, 2), long_line(16, 30), forked]);
    assert_eq!(report, json!({"restored": 1, "unchanged": 1, "conflicts": [17]}));
    assert_eq!(place.dump()[3..], [long_line(16, 30), long_line(17, 17), long_line(40, 40)]);

    let mut partial = long_line(50, 1);
    partial["events"] = json!({"earlier": "a page", "latest": partial["events"]});
    let refusal = pincite_notes::restore(&place.collection, partial.to_string().as_bytes(), &|_| {}).err().unwrap();
    assert!(refusal.to_string().contains("Nothing was stored"), "{refusal}");
}

fn pending_notes_are_found_by_keywords_and_counted_for_those_who_see_them(place: &Place) {
    let (ada, bo) = (place.agent("ada", ""), place.agent("bo", ""));
    let search = |agent: &Agent, query: &str| agent.call("search_knowledge_objects", &json!({"query": query}));
    place.restore((1..=40).map(|id| dump_line(id, None)));
    let login = create(&ada, json!({"title": "Sign-in fails", "body": LOGIN, "task_code": "T-2"}));
    create(&ada, json!({"visibility": "private"}));
    lose_chunks(place);

    // Too many for a call to wait for.
    let answer = search(&bo, "expired passwords");
    assert!(ids(&answer["results"]) == [login] && answer["pending"] == 41 && answer["degraded"] == true, "{answer}");
    assert_eq!(chunks(place), (42, 42));
    assert!(search(&ada, "step")["pending"] == 42 && found(&bo, PARAPHRASE).is_empty());
    assert_eq!(bo.call("search_knowledge_objects", &json!({"query": "step", "task_codes": "T-2"}))["pending"], 1);
    assert_eq!(bo.call("get_related_knowledge", &json!({"knowledge_id": 1}))["degraded"], true);

    let copy =
        bo.call("create_knowledge", &draft(json!({"title": "Sign-in fails", "body": LOGIN, "task_code": "T-2"})));
    assert!(ids(&copy["near_duplicates"]) == [login] && copy.get("degraded").is_none(), "{copy}");
    let weak = create(&bo, json!({"title": "Fridge", "body": "The milk has expired."}));
    let order = found(&bo, "expired passwords");
    assert!(order.len() == 3 && order[2] == weak, "a pending note that matches better comes first");

    ada.call("update_knowledge", &json!({"knowledge_id": 1, "visibility": "private"}));
    assert_eq!(search(&bo, "step")["pending"], 40);

    place.collection.backfill(&Backfill::default()).unwrap();
    let answer = search(&bo, PARAPHRASE);
    assert!(ids(&answer["results"]).contains(&login), "{answer}");
    assert!(answer.get("pending").is_none() && answer.get("degraded").is_none(), "{answer}");
}
