//! A damaged index or record, a full disk, a newer format, and backups.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pincite_shared::catalog::Stamp;
use pincite_shared::embed::ModelSpec;
use pincite_shared::search::calibration;
use pincite_shared::store::{Catalog, FORMAT};
use serde_json::json;

use super::contents::{rankings, records};
use super::processes::keeper;
use crate::harness::{Run, Sandbox, Server, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};
use crate::stored;

on_both_back_ends!(a_newer_format_is_refused_and_left_alone);

const RECORD: &str = "data/knowledge/record.sqlite";
const SHARD: &str = "data/knowledge/shard/11";

fn seeded() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    sandbox
}

fn files_below(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn shard_folders(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path(SHARD)).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The checkpoint of each shard of the documents that has points.
pub fn checkpoints(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    let read = |dir: &PathBuf| serde_json::from_slice(&fs::read(dir.join("checkpoint.json")).ok()?).ok();
    let has_points = |saved: &serde_json::Value| saved["contents"]["points"].as_u64() > Some(0);
    shard_folders(sandbox).iter().filter_map(read).filter(has_points).collect()
}

/// What tells those shards from any that are made later.
fn checkpoint(sandbox: &Sandbox) -> Option<Vec<PathBuf>> {
    Some(shard_folders(sandbox)).filter(|_| !checkpoints(sandbox).is_empty())
}

#[test]
fn a_damaged_or_deleted_shard_is_rebuilt_without_embedding() {
    let sandbox = seeded();
    let expected = rankings(&mut sandbox.serve(&[]));
    let segments =
        || shard_folders(&sandbox).iter().flat_map(|dir| files_below(&dir.join("segments"))).collect::<Vec<_>>();
    let harms: [&dyn Fn(); 4] = [
        &|| fs::remove_dir_all(sandbox.path("data/knowledge/shard")).unwrap(),
        &|| segments().iter().for_each(|file| fs::write(file, "garbage").unwrap()),
        &|| segments().iter().step_by(3).for_each(|file| fs::remove_file(file).unwrap()),
        &|| shard_folders(&sandbox).iter().for_each(|dir| fs::write(dir.join("checkpoint.json"), "{").unwrap()),
    ];
    for harm in harms {
        harm();
        let before = checkpoint(&sandbox);
        let mut server = sandbox.serve(&[]);
        assert_eq!(rankings(&mut server), expected);
        eventually("the shard is rebuilt", || checkpoint(&sandbox).filter(|now| before.as_ref() != Some(now)));
        assert_eq!(rankings(&mut server), expected);
    }
    assert_eq!(sandbox.ingest(&["kb"])["embedded"], 0);
}

#[test]
#[cfg(unix)]
fn a_shard_that_is_deleted_under_a_server_is_rebuilt_quietly() {
    let sandbox = seeded();
    let mut command = sandbox.command("pincite", &["serve"]);
    command.stderr(fs::File::create(sandbox.path("log")).unwrap());
    let mut server = Server::start(command);
    let expected = rankings(&mut server);
    eventually("the server keeps the index", || keeper(&sandbox).and(checkpoint(&sandbox)));
    fs::rename(sandbox.path("data/knowledge/shard"), sandbox.path("bin")).unwrap();
    assert_eq!(rankings(&mut server), expected);
    eventually("the shard is rebuilt", || checkpoint(&sandbox));
    assert_eq!(rankings(&mut server), expected);
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "");
}

#[test]
fn a_damaged_record_is_an_error_with_its_cure_and_is_not_overwritten() {
    let sandbox = seeded();
    let damaged = b"This was a database once. ".repeat(1000);
    fs::write(sandbox.path(RECORD), &damaged).unwrap();
    let _ = fs::remove_file(sandbox.path(&format!("{RECORD}-wal")));
    let message = sandbox.serve(&[]).refused("search_knowledge", &json!({"query": "protein"}), "SEARCH_ERROR");
    assert!(message.contains("restore a backup"), "{message}");
    assert!(sandbox.run("pincite-ingest", &["kb"]).expect_status(2).stderr.contains("restore a backup"));
    assert!(fs::read(sandbox.path(RECORD)).unwrap() == damaged);
}

/// A limit on the size of files, in blocks, stands in for the end of the disk, since a test cannot mount one.
#[cfg(unix)]
fn on_a_full_disk(command: &Command, blocks: u32) -> Command {
    through_shell(command, &format!("ulimit -f {blocks}; exec"))
}

/// The same command, with `prefix` in front of it in a shell.
#[cfg(unix)]
fn through_shell(command: &Command, prefix: &str) -> Command {
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!(r#"{prefix} "$0" "$@""#)]).arg(command.get_program());
    limited.args(command.get_args()).current_dir(command.get_current_dir().unwrap()).stderr(Stdio::piped());
    for (name, value) in command.get_envs() {
        limited.env(name, value.unwrap_or_default());
    }
    limited
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_a_clear_error_and_what_was_stored_still_answers() {
    let sandbox = seeded();
    let expected = rankings(&mut sandbox.serve(&[]));
    sandbox.write("kb/many.jsonl", records(300, "filler"));
    // It fills during a write, and then has no room even to open the record as usual.
    for blocks in [128, 1] {
        let mut ingest = on_a_full_disk(&sandbox.command("pincite-ingest", &["kb"]), blocks);
        let run = Run::from(ingest.output().unwrap()).expect_status(2);
        assert!(run.stderr.contains("disk is") && run.stderr.contains("Nothing stored is lost"), "{}", run.stderr);
    }
    let mut servers = [(); 2].map(|()| Server::start(on_a_full_disk(&sandbox.command("pincite", &["serve"]), 1)));
    assert!(servers.iter_mut().all(|server| rankings(server) == expected));

    assert_eq!(sandbox.ingest(&["kb"])["indexed"], 300);
    assert_eq!(servers[0].call("list_sources", &json!({}))["document_count"], 303);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_data_folder_can_be_read_and_backed_up() {
    for is_log_left in [false, true] {
        let sandbox = seeded();
        let mut server = sandbox.serve(&[]);
        let expected = rankings(&mut server);
        server.call(
            "create_knowledge",
            &json!({"task_code": "A-1", "title": "Kept", "body": "Kept.", "requesting_agent": "me"}),
        );
        drop(server);
        if is_log_left {
            fs::remove_file(sandbox.path(&format!("{RECORD}-shm"))).unwrap();
        } else {
            sandbox.stamp();
        }
        while_read_only(&sandbox, |command| {
            let run = |name, args: &[&str]| Run::from(command(name, args).output().unwrap());
            assert_eq!(run("pincite", &["status", "--json"]).expect_status(0).json()["documents"], 3);
            assert!(run("pincite", &["notes", "dump"]).expect_status(0).stdout.contains("Kept"));
            run("pincite", &["backup", "copy.sqlite"]).expect_status(0);
            assert_eq!(rankings(&mut Server::start(command("pincite", &["serve", "--read-only"]))), expected);
            assert!(run("pincite-ingest", &["--forget", "kb"]).expect_status(2).stderr.contains("permissions"));
        });
    }
}

/// Gives `work` a way to make commands that cannot write to the data folder.
#[cfg(target_os = "linux")]
pub fn while_read_only<T>(sandbox: &Sandbox, work: impl FnOnce(&dyn Fn(&str, &[&str]) -> Command) -> T) -> T {
    let chmod = |mode| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(sandbox.path("data")).status().unwrap().success());
    };
    chmod("a-w");
    // Root may write anywhere until it gives that up.
    let prefix = r#"[ "$(id -u)" = 0 ] && set -- "$0" "$@" && exec setpriv --bounding-set=-dac_override "$@"; exec"#;
    let outcome = work(&|name, args| through_shell(&sandbox.command(name, args), prefix));
    chmod("u+w");
    outcome
}

#[test]
fn a_writer_that_has_stalled_is_named() {
    let sandbox = seeded();
    sandbox.write("kb/new.md", "Something new.");
    let run =
        sandbox.collection().store().write(|_| Ok(sandbox.run("pincite-ingest", &["kb"]))).unwrap().expect_status(2);
    assert!(run.stderr.contains(&format!("process {} ", std::process::id())), "{}", run.stderr);
}

#[test]
fn a_damaged_calibration_is_reported_and_the_built_in_one_is_used() {
    let sandbox = seeded();
    let query = json!({"query": "how much protein should I eat"});
    let before = sandbox.search(&query);
    let file = calibration::file(Path::new("data"), &ModelSpec::default());
    sandbox.write(file.to_str().unwrap(), "{");
    let after = sandbox.search(&query);
    assert!(after["results"] == before["results"] && after["message"].as_str().unwrap().contains("damaged"), "{after}");
    assert!(sandbox.run("pincite", &["status"]).stdout.contains("damaged"));
}

fn assert_refused_as_newer(sandbox: &Sandbox) {
    for args in [&["docs"][..], &["--rebuild"], &["--forget", "docs"]] {
        let run = sandbox.run("pincite-ingest", args).expect_status(2);
        assert!(run.stderr.contains("upgrade pincite"), "{}", run.stderr);
    }
    let message = sandbox.serve(&[]).refused("search_knowledge", &json!({"query": "sleep"}), "CONFLICT");
    assert!(message.contains(&format!("format {}", FORMAT + 1)) && message.contains("upgrade pincite"), "{message}");
}

fn a_newer_format_is_refused_and_left_alone(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_logs("docs", 2);
    sandbox.ingest(&["docs"]);
    let collection = sandbox.collection();
    let raise = |catalog: Catalog| catalog.put([&Stamp { format: FORMAT + 1, ..catalog.require_stamp()? }]);
    collection.store().write(raise).unwrap();
    let everything = || collection.store().read(stored::heads).map_err(|error| error.to_string());
    let before = everything();
    sandbox.write_logs("docs", 3);
    assert_refused_as_newer(&sandbox);
    assert_eq!(everything(), before);
}

#[test]
fn a_record_with_a_newer_schema_is_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write_logs("docs", 2);
    sandbox.ingest(&["docs"]);
    let record = rusqlite::Connection::open(sandbox.path(RECORD)).unwrap();
    record.pragma_update(None, "user_version", FORMAT + 1).unwrap();
    drop(record);
    let before = fs::read(sandbox.path(RECORD)).unwrap();
    assert_refused_as_newer(&sandbox);
    assert!(fs::read(sandbox.path(RECORD)).unwrap() == before);
}

#[test]
fn a_backup_taken_during_an_ingest_is_a_whole_store() {
    let sandbox = seeded();
    let _server = sandbox.serve(&[]);
    sandbox.write("kb/many.jsonl", records(300, "filler"));
    let count = || sandbox.count_documents();
    let before = count();
    let mut ingest = sandbox.start_ingest(&["kb"]);
    eventually("a batch is stored", || (count() > before).then_some(()));
    sandbox.run("pincite", &["backup", "copy.sqlite"]).expect_status(0);
    assert!(ingest.0.wait().unwrap().success());
    assert!(sandbox.run("pincite", &["backup", "copy.sqlite"]).expect_status(2).stderr.contains("exists already"));

    let restored = Sandbox::new();
    restored.write(RECORD, fs::read(sandbox.path("copy.sqlite")).unwrap());
    assert_eq!(sources(&restored.search(&json!({"query": "how much protein"})))[0], "kb/nutrition/protein.md");
    restored.ingest(&[sandbox.path("kb").to_str().unwrap()]);
    restored.assert_holds_the_same_as(&sandbox);
}

#[test]
fn an_older_backup_is_not_confused_by_the_newer_shard_beside_it() {
    let sandbox = seeded();
    sandbox.run("pincite", &["backup", "copy.sqlite"]).expect_status(0);
    sandbox.write("kb/many.jsonl", records(260, "filler"));
    sandbox.ingest(&["kb"]);
    fs::copy(sandbox.path("copy.sqlite"), sandbox.path(RECORD)).unwrap();

    // While the shard is out of the way, the record passes its place with other contents.
    fs::rename(sandbox.path(SHARD), sandbox.path("aside")).unwrap();
    for words in ["protein recovery", "achilles tendon"] {
        sandbox.write("kb/many.jsonl", records(200, words));
        sandbox.ingest(&["kb"]);
    }
    fs::remove_dir_all(sandbox.path(SHARD)).unwrap();
    fs::rename(sandbox.path("aside"), sandbox.path(SHARD)).unwrap();
    let expected = rankings(&mut sandbox.clean_build(&["kb"]).serve(&[]));
    let before = checkpoint(&sandbox);
    let mut server = sandbox.serve(&[]);
    eventually("the shard has caught up", || checkpoint(&sandbox).filter(|now| before.as_ref() != Some(now)));
    assert_eq!(rankings(&mut server), expected);
}
