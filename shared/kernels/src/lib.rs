//! The steps of a transformer between its matrix products, each in one pass over memory.
//!
//! ONNX Runtime runs these steps as many small operators, which together take as long as the matrix products. Each
//! kernel is written once for any vector width, and the widest that the processor has is chosen when it runs.

#![allow(clippy::inline_always, reason = "code gets the chosen instruction set only by being inlined into `dispatch!`")]

mod activation;
mod attention;
mod exp;
mod normalize;
#[cfg(test)]
mod tests;

pub use activation::{Activation, Curve};
pub use attention::{Attention, Rows};
pub use fearless_simd::Level;
pub use normalize::Normalization;

/// Every row and every head must be a multiple of this many values wide: two of the widest vectors.
pub const WIDTH_STEP: usize = 32;
