//! The figures that were fitted to each profile. docs/evaluation.md says how.

/// The figures that depend on the scale of a model's cosines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tuning {
    /// The bias of the curve of `similarity`, and its weights of cosine, coverage and size.
    pub calibration: Option<[f32; 4]>,
    /// The weights that decide `support`, without the reader and with it.
    pub support: Option<[f32; 5]>,
    pub verified: Option<[f32; 5]>,
    /// For a question in words of its own, and for one in the documents' terms. Most lie between.
    pub ranking: [Ranking; 2],
    /// What a word such as `really` or `get` counts for in a query, beside its rarity.
    pub filler: f32,
    /// The cosine of two texts that have nothing in common.
    pub unrelated: f32,
}

/// The weight of each part of a candidate's score. All but the cosines are of standard scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ranking {
    /// Of the raw cosines of a pair's two models, or twice of one model's. Without any, the cosine is standardised.
    pub cosines: Option<[f32; 2]>,
    pub rare_terms: f32,
    pub bm25: f32,
    pub vector_feedback: f32,
    pub word_feedback: f32,
    /// Negative: a passage that is like all the other candidates comes close to many questions that it does not answer.
    pub blandness: f32,
}

impl Ranking {
    const UNFITTED: Self =
        Self { cosines: None, rare_terms: 0.45, bm25: 0.1, vector_feedback: 0.5, word_feedback: 0.25, blandness: 0.0 };

    /// The weights at `share` of the way from these to `other`.
    #[must_use]
    pub fn towards(self, other: Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        Self {
            cosines: self.cosines.zip(other.cosines).map(|(from, to)| [0, 1].map(|at| mix(from[at], to[at]))),
            rare_terms: mix(self.rare_terms, other.rare_terms),
            bm25: mix(self.bm25, other.bm25),
            vector_feedback: mix(self.vector_feedback, other.vector_feedback),
            word_feedback: mix(self.word_feedback, other.word_feedback),
            blandness: mix(self.blandness, other.blandness),
        }
    }
}

impl Tuning {
    /// For a model without a profile.
    pub const UNFITTED: Self = Self {
        calibration: None,
        support: None,
        verified: None,
        ranking: [Ranking::UNFITTED; 2],
        filler: 1.0,
        unrelated: 0.0,
    };

    /// A cosine on a scale that all profiles share, where unrelated texts are near 0 and copies at 1.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated)
    }
}

const CASUAL: Ranking = Ranking {
    cosines: Some([10.5, 32.0]),
    rare_terms: 0.4,
    bm25: 0.0,
    vector_feedback: 0.0,
    word_feedback: 0.1,
    blandness: -0.35,
};

const TECHNICAL: Ranking = Ranking { cosines: Some([0.5, 38.0]), vector_feedback: 0.6, blandness: -0.15, ..CASUAL };

pub(crate) const PAIR: Tuning = Tuning {
    calibration: Some([-7.553, 17.353, 1.393, -1.319]),
    support: Some([-12.534, 15.845, -1.339, 1.699, 0.0]),
    verified: Some([-18.498, 23.835, -2.227, 1.272, 0.407]),
    ranking: [CASUAL, TECHNICAL],
    filler: 0.25,
    unrelated: 0.525,
};

pub(crate) const GRANITE: Tuning = Tuning {
    calibration: Some([-16.42, 26.172, 2.503, -1.568]),
    support: Some([-21.792, 25.285, -1.486, 1.768, 0.0]),
    verified: None,
    ranking: [
        Ranking { cosines: Some([0.0, 35.0]), word_feedback: 0.15, blandness: -0.25, ..CASUAL },
        Ranking { cosines: Some([0.0, 31.0]), word_feedback: 0.15, blandness: 0.0, vector_feedback: 0.5, ..CASUAL },
    ],
    filler: 0.25,
    unrelated: 0.7,
};

pub(crate) const MINI_LM: Tuning = Tuning {
    calibration: Some([1.881, 6.766, 2.067, -1.428]),
    support: Some([-4.034, 6.423, -0.473, 1.694, 0.0]),
    ranking: [Ranking { cosines: Some([8.0, 0.0]), ..Ranking::UNFITTED }; 2],
    ..Tuning::UNFITTED
};

pub(crate) const MULTILINGUAL: Tuning = Tuning {
    calibration: Some([-1.704, 10.856, 2.106, -0.603]),
    support: Some([-3.324, 4.138, 0.932, 2.185, 0.0]),
    // Across languages, a word in common is chance.
    ranking: [Ranking { cosines: Some([16.0, 0.0]), rare_terms: 0.1, ..CASUAL }, MINI_LM.ranking[1]],
    filler: 0.25,
    ..Tuning::UNFITTED
};
