//! The activation of a feed-forward layer, with its gate and the scaling of each token that precedes int8.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::exp::{MAX_EXPONENT, exp2, polynomial};

/// GELU is `x / (1 + 2^(x p(x²)))`, to within 0.00001, for this least-squares polynomial.
const GELU: [f32; 5] = [-3.237_236_4e-6, 8.831_475e-5, 3.603_913e-4, -0.105_228_48, -2.302_043];

/// The end of that fit. From there on GELU is `x` or 0.
const MAX_SQUARE: f32 = 30.0;

/// The function that is applied to each value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Curve {
    /// The one of the error function, not its approximation by tanh.
    Gelu,
    /// Also known as swish.
    Silu,
}

/// An activation of rows.
#[derive(Debug, Clone, Copy)]
pub struct Activation {
    /// The function.
    pub curve: Curve,
    /// Whether the second half of an input row multiplies the first, which makes the output half as wide.
    pub is_gated: bool,
    /// If present, each output row is divided by its largest magnitude, or by this if that is smaller.
    pub least_peak: Option<f32>,
}

impl Activation {
    /// `peaks` has a place for each row, and gets what the row was divided by.
    pub fn run(&self, level: Level, input: &[f32], output: &mut [f32], peaks: &mut [f32]) {
        dispatch!(level, simd => self.rows(simd, input, output, peaks));
    }

    #[inline(always)]
    fn rows<S: Simd>(&self, simd: S, input: &[f32], output: &mut [f32], peaks: &mut [f32]) {
        let (lanes, width) = (S::f32s::LEN, output.len() / peaks.len());
        let rows = input.chunks_exact(input.len() / peaks.len()).zip(output.chunks_exact_mut(width));
        for ((input, output), peak) in rows.zip(peaks) {
            let parts = input.chunks_exact(lanes).zip(input[input.len() - width..].chunks_exact(lanes));
            let mut largest = S::f32s::splat(simd, 0.0);
            for ((signal, gate), output) in parts.zip(output.chunks_exact_mut(lanes)) {
                let mut value = self.curve.of(simd, S::f32s::from_slice(simd, signal));
                if self.is_gated {
                    value *= S::f32s::from_slice(simd, gate);
                }
                largest = largest.max(value.abs());
                value.store_slice(output);
            }
            *peak = 1.0;
            if let Some(least) = self.least_peak {
                *peak = largest.reduce_max().max(least);
                let scale = peak.recip();
                for output in output.chunks_exact_mut(lanes) {
                    (S::f32s::from_slice(simd, output) * scale).store_slice(output);
                }
            }
        }
    }
}

impl Curve {
    #[inline(always)]
    fn of<S: Simd>(self, simd: S, x: S::f32s) -> S::f32s {
        let exponent = match self {
            Self::Gelu => x * polynomial(simd, GELU, (x * x).min(MAX_SQUARE)),
            Self::Silu => x * -LOG2_E,
        };
        x / (exp2(simd, exponent.min(MAX_EXPONENT)) + 1.0)
    }
}
