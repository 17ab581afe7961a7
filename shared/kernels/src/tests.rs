//! Each kernel against its definition, in 64 bits, with each instruction set that this processor has.

use std::ops::Range;

use crate::{Activation, Attention, Curve, Level, Normalization, Rows};

fn levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    let between = Level::new().as_avx2().map(Level::Avx2);
    #[cfg(not(target_arch = "x86_64"))]
    let between = None;
    [Level::baseline(), Level::new()].into_iter().chain(between).collect()
}

/// Seeded values from `-size` to `size`.
fn noise(seed: usize, count: usize, size: f64) -> Vec<f32> {
    (0..count).map(|at| (((at as f64 * 12.9898 + seed as f64).sin() * 43_758.5).fract() * size) as f32).collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f64], case: &dyn std::fmt::Debug) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (f64::from(*found) - expected).abs() < 1e-4 * expected.abs().max(1.0),
            "{found} for {expected} at {at} of {case:?}"
        );
    }
}

/// The normal distribution's, by the midpoint rule.
fn probability_below(x: f64) -> f64 {
    let step = x.clamp(-8.0, 8.0) / 2000.0;
    let area: f64 = (0..2000).map(|at| (-((f64::from(at) + 0.5) * step).powi(2) / 2.0).exp() * step).sum();
    0.5 + area / std::f64::consts::TAU.sqrt()
}

#[test]
fn activations_are_as_defined() {
    let input = [noise(1, 128, 7.0), noise(2, 128, 300.0), vec![0.0; 128]].concat();
    for (curve, is_gated, least_peak) in [
        (Curve::Gelu, false, None),
        (Curve::Gelu, true, Some(1e-6)),
        (Curve::Silu, false, None),
        (Curve::Silu, true, Some(1e-6)),
    ] {
        let (activation, width) = (Activation { curve, is_gated, least_peak }, if is_gated { 64 } else { 128 });
        let value = |row: &[f32], at: usize| {
            let x = f64::from(row[at]);
            let share = if curve == Curve::Gelu { probability_below(x) } else { 1.0 / (1.0 + (-x).exp()) };
            x * share * if is_gated { f64::from(row[width + at]) } else { 1.0 }
        };
        let rows: Vec<Vec<f64>> = input.chunks(128).map(|row| (0..width).map(|at| value(row, at)).collect()).collect();
        let peak = |row: &Vec<f64>| {
            least_peak.map_or(1.0, |least| row.iter().fold(least.into(), |most, it| it.abs().max(most)))
        };
        let levelled: Vec<f64> = rows.iter().flat_map(|row| row.iter().map(|value| value / peak(row))).collect();
        for level in levels() {
            let (mut output, mut peaks) = (vec![f32::NAN; 3 * width], [f32::NAN; 3]);
            activation.run(level, &input, &mut output, &mut peaks);
            assert_close(&output, &levelled, &(activation, level));
            assert_close(&peaks, &rows.iter().map(peak).collect::<Vec<_>>(), &(activation, level));
        }
    }
}

#[test]
fn normalization_is_as_defined() {
    let input =
        [noise(1, 96, 3.0), noise(2, 96, 1.0).iter().map(|value| value + 50.0).collect(), vec![0.0; 96]].concat();
    let (gain, bias) = (noise(3, 96, 2.0), noise(4, 96, 2.0));
    for (level, bias) in levels().into_iter().flat_map(|level| [(level, None), (level, Some(&*bias))]) {
        let mut expected = Vec::new();
        for row in input.chunks(96).map(|row| row.iter().copied().map(f64::from)) {
            let mean = row.clone().sum::<f64>() / 96.0;
            let spread = (row.clone().map(|value| (value - mean).powi(2)).sum::<f64>() / 96.0 + 1e-5).sqrt();
            let learnt = |at: usize| [gain[at], bias.map_or(0.0, |bias| bias[at])].map(f64::from);
            expected.extend(row.enumerate().map(|(at, value)| (value - mean) / spread * learnt(at)[0] + learnt(at)[1]));
        }
        let mut output = vec![f32::NAN; input.len()];
        Normalization { gain: &gain, bias, epsilon: 1e-5 }.run(level, &input, &mut output);
        assert_close(&output, &expected, &level);
    }
}

/// One head's output for the token at `from` of `text`.
fn attended(
    layer: &Attention,
    parts: [Rows; 3],
    text: &Range<usize>,
    tokens: usize,
    head: usize,
    from: usize,
) -> Vec<f64> {
    let (width, half) = (layer.head_width, layer.head_width / 2);
    let value = |part: usize, token: usize, at: usize| {
        f64::from(parts[part].values[token * parts[part].stride + head * width + at])
    };
    let turned = |part: usize, token: usize, at: usize| {
        let [cosine, sine] = layer
            .rotation
            .map_or([1.0, 0.0], |it| it.map(|table| table[(token - text.start) * half + at % half].into()));
        value(part, token, at) * cosine + value(part, token, (at + half) % width) * if at < half { -sine } else { sine }
    };
    let weight = |to: usize| {
        let score = (0..width).map(|at| turned(0, from, at) * turned(1, to, at)).sum::<f64>() / (width as f64).sqrt();
        (to, (score + layer.bias.map_or(0.0, |bias| bias[(head * tokens + from) * tokens + to].into())).exp())
    };
    let weights: Vec<_> = text.clone().filter(|to| to.abs_diff(from) <= layer.reach).map(weight).collect();
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    (0..width).map(|at| weights.iter().map(|(to, weight)| weight / total * value(2, *to, at)).sum()).collect()
}

#[test]
fn attention_is_as_defined_and_stays_within_each_text() {
    for seed in 0..64 {
        let has = |bit: usize| seed >> bit & 1 == 1;
        let mut tokens = 0;
        let lengths = [seed + 1, 70 - seed, 1].into_iter().take(1 + seed % 3);
        let texts: Vec<_> = lengths
            .map(|length| {
                tokens += length;
                tokens - length..tokens
            })
            .collect();
        let (heads, head_width) = (2, if has(0) { 32 } else { 64 });
        let (joined, bias) =
            (noise(seed, tokens * 3 * heads * head_width, 3.0), noise(1, heads * tokens * tokens, 4.0));
        let parts =
            [0, 1, 2].map(|part| Rows { values: &joined[part * heads * head_width..], stride: 3 * heads * head_width });
        let tables = [f32::cos, f32::sin]
            .map(|of| noise(2, tokens * head_width / 2, 3.0).into_iter().map(of).collect::<Vec<_>>());
        let layer = Attention {
            heads,
            head_width,
            reach: if has(1) { seed / 3 } else { usize::MAX },
            first_only: has(2),
            rotation: has(3).then_some([&tables[0], &tables[1]]),
            bias: has(4).then_some(&bias),
        };
        let mut expected = Vec::new();
        for text in &texts {
            for from in text.clone().take(if layer.first_only { 1 } else { tokens }) {
                expected.extend((0..heads).flat_map(|head| attended(&layer, parts, text, tokens, head, from)));
            }
        }
        for level in levels() {
            let mut output = vec![f32::NAN; expected.len()];
            layer.run(level, parts, &texts, &mut output);
            assert_close(&output, &expected, &(seed, level));
        }
    }
}
