//! A store of the release before places, which has private roots and followed links, and nothing else about them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use super::{PRIVATE, Site};

#[test]
#[ignore = "needs the folder of the binaries of 59e359b in PINCITE_FORMAT_2_BINARIES"]
fn its_private_roots_become_places_and_its_links_are_kept() {
    let folder = PathBuf::from(std::env::var("PINCITE_FORMAT_2_BINARIES").unwrap());
    let site = Site::new(&[("pub/hr/a.md", "salary"), ("diary/a.md", "injury"), ("pub/plain.md", "draft")]);
    for word in ["otter", "heron", "key"] {
        site.write(&format!("outside/{word}.md"), word);
    }
    symlink("../outside/otter.md", site.0.path("pub/kept.md")).unwrap();
    symlink("../diary", site.0.path("pub/leak")).unwrap();
    for args in [[&["pub/hr", "diary"], &PRIVATE[..]].concat(), vec!["pub"]] {
        let (own, mut old) = (site.0.command("pincite-ingest", &[]), Command::new(folder.join("pincite-ingest")));
        old.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?)))).env_remove("QDRANT_URL");
        assert!(old.args(args).arg("--no-wait").current_dir(site.0.path("")).status().unwrap().success());
    }
    site.run(&["backup", "old.sqlite"]);
    site.expect("ben", &["draft", "injury", "otter"]);

    site.rename("pub/hr", "pub/people");
    site.write("outside/otter.md", "marmot");
    symlink("../outside/heron.md", site.0.path("pub/new.md")).unwrap();
    fs::remove_file(site.0.path("pub/plain.md")).unwrap();
    symlink("../outside/key.md", site.0.path("pub/plain.md")).unwrap();
    site.ingest(&["pub"], &[]);
    site.expect("ben", &["marmot"]);
    site.expect("ana", &["injury", "marmot", "salary"]);
    site.run(&["restore", "old.sqlite", "--force"]);
    site.expect("ben", &["draft", "otter"]);
}
