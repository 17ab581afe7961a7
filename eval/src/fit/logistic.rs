//! Weighted logistic regression over a handful of features, by Newton's method.

/// Keeps the weights finite when the two classes do not overlap at all.
const RIDGE: f64 = 1e-4;
const STEPS: usize = 30;

pub struct Example<const N: usize> {
    pub features: [f64; N],
    pub is_positive: bool,
    pub weight: f64,
}

pub fn dot<const N: usize>(left: &[f64; N], right: &[f64; N]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The weights whose dot product with an example's features best predicts its log-odds.
pub fn fit<const N: usize>(examples: &[Example<N>]) -> [f64; N] {
    let mut weights = [0.0; N];
    for _ in 0..STEPS {
        let mut slope = weights.map(|weight| RIDGE * weight);
        let mut curvature: [[f64; N]; N] =
            std::array::from_fn(|row| std::array::from_fn(|column| if row == column { RIDGE } else { 0.0 }));
        for Example { features, is_positive, weight } in examples {
            let chance = 1.0 / (1.0 + (-dot(&weights, features)).exp());
            for (row, feature) in features.iter().enumerate() {
                slope[row] += weight * (chance - f64::from(*is_positive)) * feature;
                for (cell, other) in curvature[row].iter_mut().zip(features) {
                    *cell += weight * chance * (1.0 - chance) * feature * other;
                }
            }
        }
        weights.iter_mut().zip(solve(curvature, slope)).for_each(|(weight, step)| *weight -= step);
    }
    weights
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut values: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        let pivot_row = matrix[pivot];
        for row in (0..N).filter(|row| *row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row].iter_mut().zip(pivot_row).for_each(|(cell, above)| *cell -= factor * above);
            values[row] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|row| values[row] / matrix[row][row])
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_recovers_the_weights_that_made_the_labels() {
        let mut random = StdRng::seed_from_u64(9);
        for _ in 0..3 {
            let truth: [f64; 3] = std::array::from_fn(|_| random.random_range(-3.0..3.0));
            let example = |_| {
                let features = [1.0, random.random_range(-1.0..1.0), random.random_range(-1.0..1.0)];
                let is_positive = random.random_bool(1.0 / (1.0 + (-dot(&truth, &features)).exp()));
                Example { features, is_positive, weight: 1.0 }
            };
            let fitted = fit(&(0..4000).map(example).collect::<Vec<_>>());
            assert!(fitted.iter().zip(truth).all(|(a, b)| (a - b).abs() < 0.4), "{fitted:?} for {truth:?}");
        }
    }

    #[test]
    fn classes_that_do_not_overlap_get_finite_weights() {
        let example = |x: f64| Example { features: [1.0, x], is_positive: x > 0.5, weight: 0.25 };
        let fitted = fit(&[0.1, 0.2, 0.8, 0.9].map(example));
        assert!(dot(&fitted, &[1.0, 0.2]) < -2.0 && (2.0..50.0).contains(&dot(&fitted, &[1.0, 0.8])), "{fitted:?}");
    }
}
