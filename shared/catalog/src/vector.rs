//! One model's vector of a chunk, at a little over one byte a value.

use half::f16;
use pincite_model::pair;

/// How many values share a scale. A model's few large values then coarsen only their neighbours.
const BLOCK: usize = 32;

/// A unit vector, as blocks of a 16-bit scale and signed bytes. Its cosine to the original is above 0.9999.
///
/// Both back ends keep vectors rounded in this way, so that they give the same scores. Rounding twice changes nothing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Vector(pub Vec<u8>);

impl Vector {
    pub fn of(values: &[f32]) -> Self {
        let mut bytes = Vec::with_capacity(values.len() + 2 * values.len().div_ceil(BLOCK));
        for block in values.chunks(BLOCK) {
            let scale = f16::from_f32(block.iter().fold(0.0_f32, |most, value| most.max(value.abs())) / 127.0);
            bytes.extend(scale.to_le_bytes());
            bytes.extend(block.iter().map(|value| (value / scale.to_f32()).round() as i8 as u8));
        }
        Self(bytes)
    }

    pub fn values(&self) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.0.len());
        for (scale, block) in self.0.chunks(BLOCK + 2).filter_map(<[u8]>::split_first_chunk) {
            let scale = f16::from_le_bytes(*scale).to_f32();
            values.extend(block.iter().map(|byte| f32::from(byte.cast_signed()) * scale));
        }
        values
    }

    /// Each model's own vector, from what a single model or a pair gave.
    pub fn split(joined: &[f32], models: usize) -> Vec<Self> {
        if models == 2 { pair::split(joined).map(|half| Self::of(&half)).into() } else { vec![Self::of(joined)] }
    }

    /// The one vector that an index compares, which is empty if there are none.
    ///
    /// An index needs whole unit vectors, so a pair's first vector stands in for its second until that has come.
    pub fn joined(vectors: &[Self], models: usize) -> Vec<f32> {
        match vectors {
            [] => Vec::new(),
            [only] if models == 1 => only.values(),
            [first, .., second] | [first @ second] => pair::join(&first.values(), &second.values()),
        }
    }
}

/// The dot product of two vectors, summed in lanes so that it compiles to SIMD.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..16 {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    lanes.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn rounding_keeps_the_direction_and_a_second_rounding_changes_nothing() {
        let mut random = StdRng::seed_from_u64(3);
        let mut unit = |width: usize| {
            let mut values: Vec<f32> = (0..width).map(|_| random.random_range(-1.0..1.0)).collect();
            values[width / 3] = 6.0;
            let length = dot(&values, &values).sqrt();
            values.into_iter().map(|value| value / length).collect::<Vec<_>>()
        };
        for width in [5, 32, 100, 384].repeat(20) {
            let joined = pair::join(&unit(width), &unit(width));
            let vectors = Vector::split(&joined, 2);
            let rounded = Vector::joined(&vectors, 2);
            assert!(dot(&joined, &rounded) / dot(&rounded, &rounded).sqrt() > 0.9999);
            assert_eq!(Vector::split(&rounded, 2), vectors);
        }
        assert_eq!(Vector::of(&[0.0; 40]).values(), [0.0; 40]);
    }
}
