//! Tests of the real binaries, with the real model and the real store.

mod formats;
mod harness;
mod project;
