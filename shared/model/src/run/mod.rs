//! Runs models, on this machine or at an endpoint.

pub(crate) mod background;
pub(crate) mod embedder;
pub(crate) mod endpoint;
pub(crate) mod onnx;
mod packed;
pub mod pair;
mod pool;
pub(crate) mod verifier;
