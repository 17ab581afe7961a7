//! Whatever happens to nested public and private roots, another agent finds every public word and no private one.

use std::collections::BTreeSet;
use std::fs;

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::{PRIVATE, PUBLIC, Site};

const ACTIONS: usize = 16;

/// What the test knows. The public root is at `top`, and its folder `open` is never private.
struct World {
    site: Site,
    random: StdRng,
    top: String,
    /// Ana's folders, where they are now.
    folders: Vec<String>,
    /// The files with a private word, where they are now.
    files: Vec<(String, String)>,
    private: BTreeSet<String>,
    public: BTreeSet<String>,
    backups: Vec<String>,
    serial: usize,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut world = Self {
            site: Site::new(&[]),
            random: StdRng::seed_from_u64(seed),
            top: "pub".into(),
            folders: Vec::new(),
            files: Vec::new(),
            private: BTreeSet::new(),
            public: BTreeSet::new(),
            backups: Vec::new(),
            serial: 0,
        };
        world.add_public();
        world.add_folder("pub/staff/hr".into());
        world.add_folder("diary".into());
        world
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.serial += 1;
        format!("{stem}{}", self.serial)
    }

    /// A root may be missing or its name taken, which is reported. Neither may let anything out.
    fn ingest(&self, args: &[&str]) {
        let run = self.site.try_ingest(args, &[]);
        assert!(matches!(run.status, Some(0..=2)), "{args:?}: {}", run.stderr);
    }

    /// After a restore the root may be where it was then. A link whose target has moved gives the exit status 1.
    fn ingest_top(&self) {
        let run = self.site.try_ingest(&[&self.top, "--name", "pub", "--move", "--follow-links"], &[]);
        assert!(matches!(run.status, Some(0 | 1)), "{}", run.stderr);
    }

    fn add_public(&mut self) -> String {
        let word = self.fresh("otter");
        let path = format!("{}/open/{word}.md", self.top);
        self.site.write(&path, &word);
        self.ingest_top();
        self.public.insert(word);
        path
    }

    /// A folder that is public at first, and is so in a backup.
    fn add_folder(&mut self, folder: String) {
        let (word, name) = (self.fresh("salary"), self.fresh("root"));
        let path = format!("{folder}/{word}.md");
        self.site.write(&path, &word);
        self.site.ingest(&[&folder, "--name", &name], &[]);
        self.back_up();
        self.site.ingest(&[&folder], &PRIVATE);
        self.private.insert(word.clone());
        self.files.push((path, word));
        self.folders.push(folder);
    }

    fn back_up(&mut self) {
        let file = self.fresh("backup");
        self.site.run(&["backup", &file]);
        self.backups.push(file);
    }

    fn rename(&mut self, from: &str, to: &str) {
        self.site.rename(from, to);
        let paths = self.files.iter_mut().map(|(path, _)| path).chain(&mut self.folders).chain([&mut self.top]);
        for path in paths.filter(|path| format!("{path}/").starts_with(&format!("{from}/"))) {
            path.replace_range(..from.len(), to);
        }
    }

    fn act(&mut self, action: usize) {
        let folder = self.folders.choose(&mut self.random).unwrap().clone();
        let (file, word) = self.files.choose(&mut self.random).unwrap().clone();
        let (name, top, heads) = (self.fresh("name"), self.top.clone(), self.random.random_bool(0.5));
        let outside = format!("{top}/{name}.md");
        match action {
            0 => self.add_folder(format!("{top}/{name}/in")),
            1 => {
                // Nothing has read it, so only its place protects it.
                self.site.write(&format!("{folder}/{name}.md"), &name);
                self.private.insert(name);
            }
            2 => self.rename(&folder, &if heads { format!("{top}/{name}/in") } else { name }),
            3 => match folder.rsplit_once('/').filter(|(parent, _)| *parent != top) {
                Some((parent, _)) => self.rename(parent, &format!("{top}/{name}")),
                None => self.ingest(&[&folder]),
            },
            4 => self.rename(&top, &format!("{name}/pub")),
            5 => self.rename(&file, &outside),
            6 => {
                self.rename(&file, &outside);
                self.site.edit(&outside);
            }
            7 => self.site.copy(&file, &outside),
            8 => fs::hard_link(self.site.0.path(&file), self.site.0.path(&outside)).unwrap(),
            9 => {
                let (target, link) = if heads { (file, outside) } else { (folder, format!("{top}/{name}")) };
                self.link(&target, &link);
            }
            10 => self.ingest(&["--forget", if heads { &folder } else { &top }]),
            11 => {
                let pattern = folder.rsplit('/').next().unwrap();
                self.ingest(&[&top, "--exclude", pattern]);
                self.ingest(&[&top, "--no-exclude", pattern]);
            }
            12 => {
                let backup = self.backups.choose(&mut self.random).unwrap();
                self.site.run(&["restore", backup, "--force"]);
                self.check_private();
                self.back_up();
            }
            13 => {
                self.site.run(&["notes", "dump", &name]);
                self.site.run(&["notes", "restore", &name]);
                self.site.0.ingest(&["--rebuild"]);
            }
            14 => {
                let original = self.add_public();
                self.site.copy(&original, &format!("{folder}/{name}.md"));
                self.ingest(&[&folder]);
            }
            _ => {
                self.site.copy(&file, &outside);
                self.ingest_top();
                self.site.ingest(&[&outside], &PUBLIC);
                assert!(self.site.words("ben").contains(&word), "{word} was lifted");
                self.private.remove(&word);
            }
        }
    }

    fn link(&self, target: &str, link: &str) {
        #[cfg(unix)]
        std::os::unix::fs::symlink(self.site.0.path(target), self.site.0.path(link)).unwrap();
        #[cfg(not(unix))]
        let _ = (self, target, link);
    }

    fn check_private(&self) -> BTreeSet<String> {
        let seen = self.site.words("ben");
        assert!(seen.is_disjoint(&self.private), "{seen:?} has some of {:?}", self.private);
        seen
    }
}

#[test]
fn another_agent_finds_every_public_word_and_no_private_one() {
    let seeds = std::env::var("PINCITE_TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        let mut actions: Vec<usize> = (0..ACTIONS).chain([2, 5, 10, 12]).collect();
        actions.shuffle(&mut world.random);
        for action in actions {
            println!("seed {seed}, action {action}");
            world.act(action);
            // Some changes pile up before an ingest sees them.
            match world.random.random_range(0..4) {
                0 => {}
                1 => world.ingest(&[]),
                _ => {
                    world.ingest_top();
                    assert!(world.check_private().is_superset(&world.public), "{:?}", world.public);
                    continue;
                }
            }
            world.check_private();
        }
        world.ingest_top();
        for secret in &world.private {
            assert!(!world.site.search("ben", secret).contains(&format!("about {secret} ")), "{secret}");
        }
        let known = world.public.first().unwrap();
        assert!(world.site.search("ben", known).contains(&format!("about {known} ")), "{known}");
    }
}
