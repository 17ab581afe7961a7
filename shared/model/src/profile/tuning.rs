//! The figures that were fitted to each profile. `pincite-eval fit` writes the files in `fitted/`.

use serde::{Deserialize, Deserializer, Serialize};

/// How many parts a candidate's score has, how many features its label, and how many its neighbourhood.
pub const PARTS: usize = 6;
pub const SUPPORT_FEATURES: usize = 9;
pub const TOPIC_FEATURES: usize = 6;

/// The figures that depend on the scale of a model's cosines.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// `None` for a model without a profile.
    pub calibration: Option<Calibration>,
    /// The weight of each part of a score: for a question in words of its own, and for one in the documents' terms.
    /// Most questions lie between. `search/fuse.rs` lists the parts.
    pub ranking: [[f32; PARTS]; 2],
    /// What a word such as `really` or `get` counts for in a query, beside its rarity.
    pub filler: f32,
    /// The cosine of two texts that have nothing in common.
    pub unrelated: f32,
}

/// The weights that turn a hit's evidence into its `similarity` and `support`. Users can store their own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The first four are of the logistic curve that says whether a passage is on a question's subject.
    pub bias: f32,
    pub cosine: f32,
    pub coverage: f32,
    /// Negative: the more passages there are, the closer the best of them comes to any question by chance.
    pub size: f32,
    /// A passage is worth showing, whatever that curve says, if these times its features of topic add up to more than 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<[f32; TOPIC_FEATURES]>,
    /// A hit answers if these times its features of support do.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "padded")]
    pub support: Option<[f32; SUPPORT_FEATURES]>,
    /// The same for a hit that the verifier has seen.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "padded")]
    pub verified: Option<[f32; SUPPORT_FEATURES]>,
}

/// Stored weights may be from before the later features, which then count for nothing.
fn padded<'de, D: Deserializer<'de>>(from: D) -> Result<Option<[f32; SUPPORT_FEATURES]>, D::Error> {
    let weights = Option::<Vec<f32>>::deserialize(from)?;
    Ok(weights.map(|weights| std::array::from_fn(|at| weights.get(at).copied().unwrap_or(0.0))))
}

impl Tuning {
    /// For a model without a profile. Its cosines have no known scale, so the first two parts are standard scores.
    pub const UNFITTED: Self =
        Self { calibration: None, ranking: [[0.65, 0.0, 0.55, 0.5, 0.0, 0.0]; 2], filler: 1.0, unrelated: 0.0 };

    /// A cosine on a scale that all profiles share, where unrelated texts are near 0 and copies at 1.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated)
    }
}

/// A function that gives the figures in `fitted/NAME.json`.
macro_rules! fitted {
    ($name:literal) => {
        || {
            static TUNING: std::sync::LazyLock<Tuning> = std::sync::LazyLock::new(|| {
                serde_json::from_str(include_str!(concat!("fitted/", $name, ".json"))).expect("the file is valid")
            });
            *TUNING
        }
    };
}
pub(super) use fitted;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profiles_figures_can_be_read() {
        for profile in crate::profile::PROFILES {
            assert!((profile.tuning)().calibration.is_none_or(|it| it.cosine > 0.0), "{}", profile.name);
        }
    }

    #[test]
    fn a_stored_calibration_with_fewer_features_opens() {
        let stored = r#"{"bias": 1, "cosine": 2, "coverage": 3, "size": 0, "support": [1, 2, 3, 4, 5]}"#;
        let calibration: Calibration = serde_json::from_str(stored).unwrap();
        assert_eq!(calibration.support, Some([1.0, 2.0, 3.0, 4.0, 5.0, 0.0, 0.0, 0.0, 0.0]));
    }
}
