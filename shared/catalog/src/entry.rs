//! The small things that a collection keeps beside its documents and notes, such as its roots and files.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Something that is stored whole, and found by its key or by a group that it is in.
pub trait Entry: Serialize + DeserializeOwned {
    /// The name of its type. It is stored data.
    const KIND: &'static str;

    /// What tells it from the other entries of its type.
    fn key(&self) -> String;

    /// The groups by which it is listed and deleted.
    fn groups(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A number that is new with every write, by which a later write knows that nobody else has written since.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Revision(pub i64);
