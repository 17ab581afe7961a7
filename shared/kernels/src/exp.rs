//! Polynomials, and the exponential that is made of one.

use fearless_simd::prelude::*;

/// The largest exponent. Its reciprocal vanishes in any sum, and is still far from the slow subnormal numbers.
pub(crate) const MAX_EXPONENT: f32 = 64.0;

/// A least-squares fit of 2^x from -0.5 to 0.5.
const FRACTION: [f32; 5] = [0.009_560_53, 0.055_917_206, 0.240_249_82, 0.693_121_95, 0.999_999_2];

/// Adding this rounds a number, and leaves the result plus a float's exponent bias in the lowest bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;

/// 2 to the power of `x`, to five digits. `x` must be at most [`MAX_EXPONENT`].
#[inline(always)]
pub(crate) fn exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let x = x.max(-MAX_EXPONENT);
    let rounded = x + ROUNDER;
    polynomial(simd, FRACTION, x - (rounded - ROUNDER)) * (rounded.bitcast::<S::u32s>() << 23).bitcast::<S::f32s>()
}

/// The highest power's coefficient is the first.
#[inline(always)]
pub(crate) fn polynomial<S: Simd, const N: usize>(simd: S, coefficients: [f32; N], x: S::f32s) -> S::f32s {
    let mut sum = S::f32s::splat(simd, coefficients[0]);
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}
