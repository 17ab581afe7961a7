//! The binary as the child process in which files are parsed.

use std::io::Write;
use std::process::{Command, Stdio};

use pincite_read::{Contents, READER_VERSION, ReadError};

#[test]
fn the_child_hands_back_record_ids_and_bad_records() {
    let mut child = Command::new(env!("CARGO_BIN_EXE_pincite-ingest"))
        .args(["--internal-read", &READER_VERSION.to_string(), "a.jsonl"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"{\"id\": 7, \"text\": \"Otters float.\"}\n{\"id\":\n").unwrap();
    let answer: Result<Contents, ReadError> =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let contents = answer.unwrap();
    assert_eq!(contents.documents[0].record_id.as_deref(), Some("7"));
    assert!(contents.bad_records[0].starts_with("line 2"));
}
