//! How notes are kept: long histories, pending passages, and collections of format 1.

use std::collections::HashSet;

use pincite_shared::backfill::Backfill;
use pincite_shared::catalog::Stamp;
use pincite_shared::store::{FORMAT, Filter, Kind, Listing, Point, Points, Space};
use serde_json::{Value, json};

use super::support::{Agent, Place, create, draft, dump_line, found, ids};

super::scenarios!(
    the_cost_of_an_update_does_not_grow_with_the_history,
    a_long_history_is_dumped_and_restored_whole,
    format_1_is_raised_by_the_first_page_of_events_and_by_no_read,
    pending_notes_are_found_by_keywords_and_counted_for_those_who_see_them,
);

const LOGIN: &str = "Users cannot log in once their password has expired.";

/// It has no word of [`LOGIN`].
const PARAPHRASE: &str = "authentication problem";

fn write<T>(place: &Place, work: impl FnOnce(&dyn Points) -> pincite_shared::Result<T>) -> T {
    place.collection.store().write(work).unwrap()
}

fn stamp(place: &Place) -> Stamp {
    write(place, Stamp::require)
}

fn all(place: &Place, space: Space) -> Vec<Point> {
    write(place, |points| points.list(space, &Filter::default(), &Listing { page: None, vectors: true }))
}

fn passages(place: &Place) -> Vec<Point> {
    all(place, stamp(place).space(Kind::Notes))
}

fn lose_passages(place: &Place) {
    let (space, lost) = (stamp(place).space(Kind::Notes), passages(place));
    write(place, |points| points.delete_ids(space, &lost.iter().map(|point| point.id).collect::<Vec<_>>()));
}

fn retitle(agent: &Agent, id: i64, round: usize) {
    agent.call("update_knowledge", &json!({"knowledge_id": id, "title": format!("Round {round:03}")}));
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

fn the_cost_of_an_update_does_not_grow_with_the_history(place: &Place) {
    let ada = place.agent("ada", "");
    let id = create(&ada, json!({}));
    let mut seen: HashSet<i64> = all(place, Space::Records).iter().map(|record| record.revision).collect();
    let bytes_written = |round| {
        retitle(&ada, id, round);
        let written = all(place, Space::Records).into_iter().filter(|record| seen.insert(record.revision));
        written.map(|record| record.payload.len()).sum::<usize>()
    };
    let bytes: Vec<usize> = (0..64).map(bytes_written).collect();
    assert_eq!(bytes[16..32], bytes[48..]);
    assert_eq!(place.events("T-1").len(), 65);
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
    assert!(refusal.to_string().contains("`events`"), "{refusal}");
}

fn format_1_is_raised_by_the_first_page_of_events_and_by_no_read(place: &Place) {
    place.restore([dump_line(1, None)]);
    let long = long_line(1, 30);
    write(place, |points| {
        let mut record = points.list(Space::Records, &Filter::label("#note"), &Listing::default())?.remove(0);
        record.payload = long.to_string();
        points.put(Space::Records, &[record])?;
        Stamp { format: 1, ..Stamp::require(points)? }.replace(points)
    });
    let ada = place.agent("ada", "");
    let login = create(&ada, json!({"title": "Sign-in fails", "body": LOGIN}));
    ada.call("update_knowledge_tags", &json!({"knowledge_id": login, "tags": "users"}));
    lose_passages(place);
    assert_eq!(found(&ada, PARAPHRASE), [login]);
    assert!(passages(place).len() == 2 && !passages(place).iter().any(Point::is_pending));
    assert!(place.dump()[0] == long && stamp(place).format == 1);

    retitle(&ada, 1, 0);
    assert_eq!(stamp(place).format, FORMAT);
    let dump = place.dump();
    let events = dump[0]["events"].as_array().unwrap();
    assert!(events.len() == 31 && events[..30] == long["events"].as_array().unwrap()[..]);
}

fn pending_notes_are_found_by_keywords_and_counted_for_those_who_see_them(place: &Place) {
    let (ada, bo) = (place.agent("ada", ""), place.agent("bo", ""));
    let search = |agent: &Agent, query: &str| agent.call("search_knowledge_objects", &json!({"query": query}));
    place.restore((1..=40).map(|id| dump_line(id, None)));
    let login = create(&ada, json!({"title": "Sign-in fails", "body": LOGIN, "task_code": "T-2"}));
    create(&ada, json!({"visibility": "private"}));
    lose_passages(place);

    // Too many for a call to wait for.
    let answer = search(&bo, "expired passwords");
    assert!(ids(&answer["results"]) == [login] && answer["pending"] == 41 && answer["degraded"] == true, "{answer}");
    assert!(passages(place).len() == 42 && passages(place).iter().all(Point::is_pending));
    assert!(search(&ada, "step")["pending"] == 42 && found(&bo, PARAPHRASE).is_empty());
    assert_eq!(bo.call("search_knowledge_objects", &json!({"query": "step", "task_codes": "T-2"}))["pending"], 1);
    assert_eq!(bo.call("get_related_knowledge", &json!({"knowledge_id": 1}))["degraded"], true);

    let copy =
        bo.call("create_knowledge", &draft(json!({"title": "Sign-in fails", "body": LOGIN, "task_code": "T-2"})));
    assert!(ids(&copy["near_duplicates"]) == [login] && copy.get("degraded").is_none(), "{copy}");
    let weak = create(&bo, json!({"title": "Fridge", "body": "The milk has expired."}));
    let order = found(&bo, "expired passwords");
    assert!(order.len() == 3 && order[2] == weak, "a pending note that matches better comes first");

    // What a kill between a note's write and the deletion of its old passages leaves.
    let (space, before) = (stamp(place).space(Kind::Notes), passages(place));
    ada.call("update_knowledge", &json!({"knowledge_id": 1, "visibility": "private"}));
    write(place, |points| points.put(space, &before));
    assert_eq!(search(&bo, "step")["pending"], 40);

    place.collection.backfill(&Backfill::default()).unwrap();
    let answer = search(&bo, PARAPHRASE);
    assert!(ids(&answer["results"]).contains(&login), "{answer}");
    assert!(answer.get("pending").is_none() && answer.get("degraded").is_none(), "{answer}");
}
