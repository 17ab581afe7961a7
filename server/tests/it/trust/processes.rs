//! Several servers and an ingest on one collection.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::contents::records;
use crate::harness::{Sandbox, Server, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(four_servers_answer_during_an_ingest_and_see_its_documents);

const OTTERS: &str = "# Otters\n\nOtters hold hands while they sleep.\n";

/// What the index's keeper has published. Each new keeper's differs.
pub fn keeper(sandbox: &Sandbox) -> Option<Vec<u8>> {
    std::fs::read(sandbox.path("data/knowledge/run/address")).ok()
}

/// A server that keeps the index of a collection with one document.
fn first_server(sandbox: &Sandbox) -> (Server, Vec<u8>) {
    sandbox.write("docs/otters.md", OTTERS);
    sandbox.ingest(&["docs"]);
    let before = keeper(sandbox);
    let server = sandbox.serve(&[]);
    (server, eventually("the server keeps the index", || keeper(sandbox).filter(|now| before.as_ref() != Some(now))))
}

fn assert_finds_otters(server: &mut Server) {
    let answer = server.search("do otters hold hands");
    assert_eq!(sources(&answer), ["docs/otters.md"], "{answer}");
}

/// Has every server search without a pause until `work` is done.
pub fn while_searching(servers: &mut [Server], search: fn(&mut Server), work: impl FnOnce()) {
    struct Finish<'a>(&'a AtomicBool);
    impl Drop for Finish<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let is_done = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        for server in servers {
            scope.spawn(move || {
                while !is_done.load(Ordering::SeqCst) {
                    search(server);
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
                search(server);
            });
        }
        let _finish = Finish(is_done);
        work();
    });
}

/// Ingests 600 records and a last document. `meanwhile` runs once the first records are stored.
fn ingest_beside(sandbox: &Sandbox, servers: &mut [Server], meanwhile: impl FnOnce()) {
    sandbox.write("docs/many.jsonl", records(600, "filler"));
    sandbox.write("docs/zebras.md", "# Zebras\n\nStripes keep biting flies away from zebras.\n");
    while_searching(servers, assert_finds_otters, || {
        let mut ingest = sandbox.start_ingest(&["docs"]);
        let first = json!({"source": "docs/many.jsonl#0"});
        eventually("a batch is stored", || (sandbox.call("get_document", &first)["success"] == true).then_some(()));
        meanwhile();
        assert!(ingest.0.wait().unwrap().success());
    });
    for server in servers {
        assert_eq!(sources(&server.search("why do zebras have stripes")), ["docs/zebras.md"]);
        assert_eq!(server.call("list_sources", &json!({}))["document_count"], 602);
    }
}

fn four_servers_answer_during_an_ingest_and_see_its_documents(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/otters.md", OTTERS);
    sandbox.ingest(&["docs"]);
    ingest_beside(&sandbox, &mut [(); 4].map(|()| sandbox.serve(&[])), || {});
}

#[test]
fn four_servers_answer_when_the_keeper_is_killed_during_an_ingest() {
    let sandbox = Sandbox::new();
    let (owner, address) = first_server(&sandbox);
    let mut servers = [(); 4].map(|()| sandbox.serve(&[]));
    ingest_beside(&sandbox, &mut servers, || {
        assert_eq!(keeper(&sandbox).as_ref(), Some(&address));
        drop(owner);
    });
    eventually("another process keeps the index", || keeper(&sandbox).filter(|now| *now != address));
}

#[test]
#[cfg(unix)]
fn a_keeper_that_sleeps_for_hours_keeps_its_lock_until_it_dies() {
    let sandbox = Sandbox::new();
    let (owner, address) = first_server(&sandbox);
    owner.process.signal("STOP");
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_hours(5);
    for name in ["keeper.lock", "address"] {
        let file = std::fs::File::open(sandbox.path(&format!("data/knowledge/run/{name}"))).unwrap();
        file.set_modified(long_ago).unwrap();
    }
    let mut other = sandbox.serve(&[]);
    assert_finds_otters(&mut other);
    sandbox.write("docs/zebras.md", "# Zebras\n\nStripes keep biting flies away from zebras.\n");
    sandbox.ingest(&["docs"]);
    assert_eq!(sources(&other.search("why do zebras have stripes")), ["docs/zebras.md"]);
    assert_eq!(keeper(&sandbox).as_ref(), Some(&address));

    drop(owner);
    eventually("the other server keeps the index", || keeper(&sandbox).filter(|now| *now != address));
    assert_finds_otters(&mut other);
}

#[test]
fn servers_that_start_on_an_empty_folder_with_a_long_path_see_the_first_ingest() {
    let mut sandbox = Sandbox::new();
    // Longer than a socket's path may be.
    let data = sandbox.path(&"folder/".repeat(18));
    sandbox.set("PINCITE_DATA", data.to_str().unwrap());
    let mut servers = [(); 2].map(|()| sandbox.serve(&[]));
    assert_eq!(servers[0].search("otters")["result_count"], 0);
    sandbox.write("docs/otters.md", OTTERS);
    sandbox.ingest(&["docs"]);
    eventually("a server listens", || data.join("knowledge/run/address").exists().then_some(()));
    servers.iter_mut().for_each(assert_finds_otters);
}
