//! The scenarios of the notes' own crate, on a Qdrant server.

#[path = "../../../notes/tests/notes/support.rs"]
pub(super) mod support;
#[path = "../../../notes/tests/notes/tools.rs"]
mod tools;
#[path = "../../../notes/tests/notes/upkeep.rs"]
mod upkeep;
#[path = "../../../notes/tests/notes/visibility.rs"]
mod visibility;

/// Makes a test of each `fn NAME(&Place)`.
macro_rules! scenarios {
    ($($name:ident),+ $(,)?) => {
        mod qdrant {$(
            #[test]
            #[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
            fn $name() {
                let backend = $crate::qdrant_support::Backend::qdrant();
                let sandbox = backend.sandbox();
                super::$name(&super::Place::new(sandbox.collection()));
            }
        )+}
    };
}
use scenarios;
