//! The notes' tools, called directly, with the real model and the real store.
//!
//! The server's tests take in all these modules but `replies`, and run the same scenarios on Qdrant.

mod replies;
mod support;
mod tools;
mod upkeep;
mod visibility;

use pincite_shared::{Collection, Settings};
use support::Place;

/// Makes a test of each `fn NAME(&Place)`.
macro_rules! scenarios {
    ($($name:ident),+ $(,)?) => {
        mod embedded {$(
            #[test]
            fn $name() {
                $crate::in_new_place(super::$name);
            }
        )+}
    };
}
use scenarios;

fn in_new_place(scenario: impl FnOnce(&Place)) {
    let (dir, mut settings) = (tempfile::tempdir().unwrap(), Settings::default());
    settings.data = dir.path().to_str().map(str::to_owned);
    scenario(&Place::new(Collection::open(settings).unwrap()));
}
