//! Finds a model's files and ONNX Runtime on this machine, or downloads them.

pub(crate) mod cache;
pub(crate) mod files;
mod folder;
pub(crate) mod hub;
mod resolve;
pub(crate) mod runtime;
