//! Says whether a hit answers its question, or is only on the subject. Like `similarity`, it rests on no other hit.

use super::calibration;
use super::request::{Explanation, Support};
use super::retrieve::Question;
use crate::Result;
use crate::catalog::{Calibration, Chunk};
use crate::embed::{Tuning, Verifier};
use crate::lexical::Sparse;

/// The verifier is slow, and nothing that it says would make an answer of a passage that is further off than this.
const MIN_CLOSENESS_TO_READ: f32 = 0.45;

/// A hit must be this close to a question about the asker's own case, or to one of which it has under half. There a
/// single condition that it lacks, such as an illness, can turn its advice round.
const MIN_CLOSENESS_WHEN_WARY: f32 = 0.55;

pub(super) struct Judge<'a> {
    pub calibration: Calibration,
    pub tuning: Tuning,
    /// Present if the search is verified.
    pub verifier: Option<&'a Verifier>,
}

impl Judge<'_> {
    /// The hit's label. Its `evidence` gets what only this looks at.
    pub fn label(&self, asked: &Question, chunk: &Chunk, evidence: &mut Explanation) -> Result<Support> {
        [evidence.in_title, evidence.beyond_title] = shares(&asked.weights, chunk);
        let mut identifiers = asked.words.iter().filter(|word| word.is_identifier);
        if identifiers.any(|word| word.terms.iter().any(|term| chunk.terms.weight(*term) == 0.0)) {
            return Ok(Support::Related);
        }
        if evidence.exact && evidence.coverage > 0.999 {
            return Ok(Support::Answers);
        }
        // The weights were fitted on prose. In code, a caller or a sibling is as close as the answer.
        if chunk.symbol.is_some() {
            return Ok(Support::Related);
        }
        let is_within = |least: f32| evidence.cosine.is_none_or(|cosine| self.tuning.closeness(cosine) >= least);
        let is_wary = self.verifier.is_none() && (is_personal(&asked.text) || evidence.coverage < 0.5);
        if is_wary && !is_within(MIN_CLOSENESS_WHEN_WARY)
            || self.verifier.is_some() && !is_within(MIN_CLOSENESS_TO_READ)
        {
            return Ok(Support::Related);
        }
        if let Some(verifier) = self.verifier {
            let context = chunk.context.as_deref().unwrap_or_default();
            evidence.reader =
                Some(verifier.odds(&asked.text, &format!("{}\n{context}\n{}", chunk.title, chunk.content))?);
        }
        Ok(calibration::support(&self.calibration, evidence))
    }
}

fn is_personal(query: &str) -> bool {
    let mut words = query.split(|c: char| !c.is_alphanumeric());
    words.any(|word| ["i", "im", "ive", "me", "my", "we", "our"].iter().any(|own| own.eq_ignore_ascii_case(word)))
}

/// The share of a query that a chunk's title has, and the share of the rest that its text has.
///
/// A title names the subject. A passage that has the subject and not what was asked about it is the usual near miss.
fn shares(weights: &Sparse, chunk: &Chunk) -> [f32; 2] {
    let context = chunk.context.as_deref().unwrap_or_default();
    let [title, text] =
        [chunk.title.clone(), format!("{context}\n{}", chunk.content)].map(|it| Sparse::of_passage(&it));
    let sum = |counts: &dyn Fn(u32) -> bool| -> f32 {
        weights.0.iter().filter(|(term, _)| counts(*term)).fold(0.0, |sum, (_, weight)| sum + weight)
    };
    let (all, in_title) = (sum(&|_| true), sum(&|term| title.weight(term) > 0.0));
    let in_text = sum(&|term| title.weight(term) == 0.0 && text.weight(term) > 0.0);
    // With little of the query left, the second tends to a half.
    [in_title / all.max(f32::EPSILON), (in_text + 1.0) / (all - in_title + 2.0)]
}
