//! Tests of the `pincite-eval` binary, with the real model and store.

mod bench;
mod harness;
mod run;
mod seeds;
