//! Layer normalization.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// Gives each row a mean of 0 and a variance of 1, and then its learnt gain and bias.
#[derive(Debug, Clone, Copy)]
pub struct Normalization<'a> {
    /// As wide as a row.
    pub gain: &'a [f32],
    /// As wide as a row.
    pub bias: Option<&'a [f32]>,
    /// What is added to the variance.
    pub epsilon: f32,
}

impl Normalization<'_> {
    /// `output` is as long as `input`.
    pub fn run(&self, level: Level, input: &[f32], output: &mut [f32]) {
        dispatch!(level, simd => self.rows(simd, input, output));
    }

    #[inline(always)]
    fn rows<S: Simd>(&self, simd: S, input: &[f32], output: &mut [f32]) {
        let (lanes, width, zero) = (S::f32s::LEN, self.gain.len(), S::f32s::splat(simd, 0.0));
        for (input, output) in input.chunks_exact(width).zip(output.chunks_exact_mut(width)) {
            let (mut sum, mut squares) = (zero, zero);
            for part in input.chunks_exact(lanes) {
                sum += S::f32s::from_slice(simd, part);
            }
            let mean = sum.reduce_sum() / width as f32;
            for part in input.chunks_exact(lanes) {
                let centred = S::f32s::from_slice(simd, part) - mean;
                squares = centred.mul_add(centred, squares);
            }
            let scale = (squares.reduce_sum() / width as f32 + self.epsilon).sqrt().recip();
            for at in (0..width).step_by(lanes) {
                let part = at..at + lanes;
                let standard = (S::f32s::from_slice(simd, &input[part.clone()]) - mean) * scale;
                let mut value = standard * S::f32s::from_slice(simd, &self.gain[part.clone()]);
                if let Some(bias) = self.bias {
                    value += S::f32s::from_slice(simd, &bias[part.clone()]);
                }
                value.store_slice(&mut output[part]);
            }
        }
    }
}
