//! The released tools, with their arguments.

use serde_json::Value;

use crate::harness::definitions;

fn elements(list: &Value) -> Vec<&Value> {
    list.as_array().into_iter().flatten().collect()
}

/// The same type and default, and no fewer choices.
#[track_caller]
fn assert_takes_as_much(now: &Value, released: &Value, place: &str) {
    assert_eq!((&now["type"], &now["default"]), (&released["type"], &released["default"]), "{place}");
    if let Some(choices) = now["enum"].as_array() {
        let kept = released["enum"].as_array().is_some_and(|old| old.iter().all(|choice| choices.contains(choice)));
        assert!(kept, "{place} takes fewer values");
    }
    if released["type"] == "array" {
        assert_takes_as_much(&now["items"], &released["items"], place);
    }
}

#[test]
fn every_released_tool_takes_its_arguments_and_requires_no_more() {
    let released: Vec<Value> = serde_json::from_str(include_str!("tools.json")).unwrap();
    assert_eq!(released.len(), 25);
    for old in &released {
        let name = old["name"].as_str().unwrap();
        let new = definitions().iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("{name} is gone"));
        assert_eq!(new["annotations"], old["annotations"], "{name}");
        let (new, old) = (&new["inputSchema"], &old["inputSchema"]);
        for (argument, schema) in old["properties"].as_object().unwrap() {
            assert_takes_as_much(&new["properties"][argument], schema, &format!("{name}.{argument}"));
        }
        for argument in elements(&new["required"]) {
            assert!(elements(&old["required"]).contains(&argument), "{name} now requires {argument}");
        }
    }
}
