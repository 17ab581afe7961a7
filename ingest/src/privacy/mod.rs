//! Who sees each file, and how that survives moves, copies and restores.

pub(crate) mod guard;
pub(crate) mod places;
pub(crate) mod protect;
pub(crate) mod restore;
pub(crate) mod sentences;
pub(crate) mod traces;
pub(crate) mod visibility;
