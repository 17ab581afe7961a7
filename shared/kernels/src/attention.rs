//! Self-attention over texts that lie end to end. A token sees only its own text.
//!
//! A few queries at a time are scored, weighed and summed, so their scores never leave the first-level cache, and keys
//! outside their window are never scored.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::WIDTH_STEP;
use crate::exp::exp2;

/// The queries that are taken at once. Their sums, two vectors each, still fit AVX2's 16 registers.
const TILE: usize = 6;

/// Two vectors, side by side: a row of a panel. Keys and values are copied into panels, which are read in order.
type Strip<S> = [<S as Simd>::f32s; 2];

/// A row for each token, which may be some columns of a wider matrix.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// From the first row's first value on.
    pub values: &'a [f32],
    /// How far apart the rows start.
    pub stride: usize,
}

/// One layer's attention.
#[derive(Debug, Clone, Copy)]
pub struct Attention<'a> {
    /// How many heads a row has.
    pub heads: usize,
    /// How many values a head has.
    pub head_width: usize,
    /// How far a token sees to each side.
    pub reach: usize,
    /// Whether only each text's first token attends, which gives an output row for each text.
    pub first_only: bool,
    /// The cosines and the sines of rotary positions, half a head wide for each position.
    pub rotation: Option<[&'a [f32]; 2]>,
    /// What is added to the scores: for each head, a square of all the tokens.
    pub bias: Option<&'a [f32]>,
}

impl Attention<'_> {
    /// `parts` are the queries, the keys and the values. `texts` are their rows, in order and without gaps.
    pub fn run(&self, level: Level, parts: [Rows; 3], texts: &[Range<usize>], output: &mut [f32]) {
        dispatch!(level, simd => self.attend(simd, parts, texts, output));
    }

    #[inline(always)]
    fn attend<S: Simd>(&self, simd: S, parts: [Rows; 3], texts: &[Range<usize>], output: &mut [f32]) {
        let (lanes, width, tokens) = (S::f32s::LEN, self.head_width, texts.last().map_or(0, |text| text.end));
        let (strip, scale) = (2 * lanes, LOG2_E / (width as f32).sqrt());
        let longest = texts.iter().map(Range::len).max().unwrap_or(0).next_multiple_of(strip);
        let panels = vec![[S::f32s::splat(simd, 0.0); 2]; longest * width / strip];
        // A panel of keys has a strip of tokens for each of a head's values. A panel of values is the other way round.
        let (mut keys, mut values) = (panels.clone(), panels);
        let (mut queries, mut group, mut scores) = (Vec::new(), Vec::new(), Vec::new());
        let (queries, group) = (aligned(&mut queries, TILE * width), aligned(&mut group, lanes * width));
        let scores = aligned(&mut scores, TILE * longest);

        for (number, text) in texts.iter().enumerate() {
            let (length, attending) = (text.len(), if self.first_only { 1 } else { text.len() });
            let window =
                |at: usize| at.saturating_sub(self.reach)..length.min(at.saturating_add(self.reach).saturating_add(1));
            for head in 0..self.heads {
                let row = |part: usize, at: usize| {
                    &parts[part].values[(text.start + at) * parts[part].stride + head * width..][..width]
                };
                for first in (0..length).step_by(lanes) {
                    for (at, key) in (first..length).zip(group.chunks_exact_mut(width)) {
                        self.rotate(simd, row(1, at), at, 1.0, key);
                    }
                    transpose(simd, group, &mut keys[first / strip * width..][..width], first % strip / lanes);
                }
                for at in 0..length {
                    for (panel, part) in row(2, at).chunks_exact(strip).enumerate() {
                        values[panel * longest + at] =
                            [S::f32s::from_slice(simd, &part[..lanes]), S::f32s::from_slice(simd, &part[lanes..])];
                    }
                }

                for first in (0..attending).step_by(TILE) {
                    let tile = first..attending.min(first + TILE);
                    let seen = window(first).start..window(tile.end - 1).end;
                    for (at, query) in tile.clone().zip(queries.chunks_exact_mut(width)) {
                        self.rotate(simd, row(0, at), at, scale, query);
                    }
                    for panel in seen.start / strip..seen.end.div_ceil(strip) {
                        let sums = product(simd, queries, width, &keys[panel * width..][..width]);
                        for (index, sum) in sums.iter().enumerate() {
                            store::<S>(*sum, &mut scores[index * longest + panel * strip..]);
                        }
                    }

                    let weighed = seen.start / lanes * lanes..seen.end.next_multiple_of(lanes);
                    for (at, scores) in tile.clone().zip(scores.chunks_exact_mut(longest)) {
                        if let Some(bias) = self.bias {
                            let bias = &bias[(head * tokens + text.start + at) * tokens..][text.clone()];
                            scores.iter_mut().zip(bias).for_each(|(score, bias)| *score += bias * LOG2_E);
                        }
                        scores[weighed.start..window(at).start].fill(f32::MIN);
                        scores[window(at).end..weighed.end].fill(f32::MIN);
                    }
                    let mut shares = [0.0; TILE];
                    for (share, scores) in shares[..tile.len()].iter_mut().zip(scores.chunks_exact_mut(longest)) {
                        *share = weigh(simd, &mut scores[weighed.clone()]).recip();
                    }

                    for panel in 0..width / strip {
                        let sums =
                            product(simd, &scores[seen.start..], longest, &values[panel * longest..][seen.clone()]);
                        for ((at, [left, right]), share) in tile.clone().zip(sums).zip(shares) {
                            let row = if self.first_only { number } else { text.start + at };
                            store::<S>(
                                [left * share, right * share],
                                &mut output[(row * self.heads + head) * width + panel * strip..],
                            );
                        }
                    }
                }
            }
        }
    }

    /// Writes one head of a token, turned for its position and scaled.
    #[inline(always)]
    fn rotate<S: Simd>(&self, simd: S, head: &[f32], position: usize, scale: f32, output: &mut [f32]) {
        let (lanes, half) = (S::f32s::LEN, head.len() / 2);
        for at in (0..half).step_by(lanes) {
            let mut x = S::f32s::from_slice(simd, &head[at..][..lanes]) * scale;
            let mut y = S::f32s::from_slice(simd, &head[half + at..][..lanes]) * scale;
            if let Some([cosines, sines]) = self.rotation {
                let cosine = S::f32s::from_slice(simd, &cosines[position * half + at..][..lanes]);
                let sine = S::f32s::from_slice(simd, &sines[position * half + at..][..lanes]);
                (x, y) = (x * cosine - y * sine, y * cosine + x * sine);
            }
            x.store_slice(&mut output[at..][..lanes]);
            y.store_slice(&mut output[half + at..][..lanes]);
        }
    }
}

/// Writes the columns of `rows`, which are as many as a vector has lanes, into one side of a panel's strips.
#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &[f32], panel: &mut [Strip<S>], side: usize) {
    let (lanes, width) = (S::f32s::LEN, panel.len());
    for (block, strips) in panel.chunks_exact_mut(lanes).enumerate() {
        let mut square = [S::f32s::splat(simd, 0.0); WIDTH_STEP / 2];
        for row in 0..lanes {
            square[row] = S::f32s::from_slice(simd, &rows[row * width + block * lanes..][..lanes]);
        }
        for _ in 0..lanes.ilog2() {
            let before = square;
            for row in 0..lanes / 2 {
                (square[2 * row], square[2 * row + 1]) = before[row].interleave(before[row + lanes / 2]);
            }
        }
        for (strip, column) in strips.iter_mut().zip(&square) {
            strip[side] = *column;
        }
    }
}

/// The matrix product of a tile's rows, which start `stride` apart, and a panel.
#[inline(always)]
fn product<S: Simd>(simd: S, tile: &[f32], stride: usize, panel: &[Strip<S>]) -> [Strip<S>; TILE] {
    // Cut to one length here, they need no checks in the loop.
    let mut rows: [&[f32]; TILE] = [&[]; TILE];
    for (at, row) in rows.iter_mut().enumerate() {
        *row = &tile[at * stride..][..panel.len()];
    }
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE];
    for at in 0..panel.len() {
        let [left, right] = panel[at];
        for (sum, row) in sums.iter_mut().zip(&rows) {
            let factor = S::f32s::splat(simd, row[at]);
            *sum = [left.mul_add(factor, sum[0]), right.mul_add(factor, sum[1])];
        }
    }
    sums
}

/// Turns scores, as powers of 2, into weights, and gives their sum.
#[inline(always)]
fn weigh<S: Simd>(simd: S, scores: &mut [f32]) -> f32 {
    let (mut highest, mut sum) = (S::f32s::splat(simd, f32::MIN), S::f32s::splat(simd, 0.0));
    for part in scores.chunks_exact(S::f32s::LEN) {
        highest = highest.max(S::f32s::from_slice(simd, part));
    }
    let highest = highest.reduce_max();
    for part in scores.chunks_exact_mut(S::f32s::LEN) {
        let weights = exp2(simd, S::f32s::from_slice(simd, part) - highest);
        sum += weights;
        weights.store_slice(part);
    }
    sum.reduce_sum()
}

#[inline(always)]
fn store<S: Simd>([left, right]: Strip<S>, output: &mut [f32]) {
    left.store_slice(&mut output[..S::f32s::LEN]);
    right.store_slice(&mut output[S::f32s::LEN..][..S::f32s::LEN]);
}

/// Zeros in `room` that start on a cache line.
fn aligned(room: &mut Vec<f32>, length: usize) -> &mut [f32] {
    room.resize(length + 15, 0.0);
    let start = room.as_ptr().addr().wrapping_neg() % 64 / size_of::<f32>();
    &mut room[start..][..length]
}
