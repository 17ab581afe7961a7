//! What a text denies, and what a question wants left out.

use super::{QueryTerms, Sparse};
use crate::pattern;

/// The terms that `text` denies: those just after a word such as `not` or `without`, and those before `-free`.
pub fn denied(text: &str) -> Vec<u32> {
    let denial = pattern!(
        r"(?ix) (?-u:\b) (?: not|no|non|never|neither|nor|none|without|cannot|zero|excluding|except|other\ than|free\ (?:of|from)
            | [a-z]+n['’]t | (?:do|does|did|is|ca|wo|should)nt ) (?-u:\b) ( (?: [\ \n/-]+ [^\s.,;:!?|]+ ){1,4} )
          | ( [^\s.,;:!?|-]+ ) [\ -] free (?-u:\b)"
    );
    let scopes = denial.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    scopes.flat_map(|scope| QueryTerms::parse(scope.as_str()).all).collect()
}

/// Things that a question wants left out, as in `gels without caffeine` or `gluten-free bars`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exclusion {
    /// The terms of each thing.
    things: Vec<Vec<u32>>,
    /// The question without them.
    pub rest: String,
}

impl Exclusion {
    pub fn in_question(question: &str) -> Option<Self> {
        let phrase = pattern!(
            r"(?ix) (?-u:\b) (?: without | with\ no | (?:has|contains?|containing)\ no | free\ (?:of|from) | excluding
                | except(?:\ for)? | other\ than | (?:do|does)(?:n['’]?t|\ not)\ (?:contain|have|include|use|need) )
                \ ( [^.,;:!?]+ )
              | ( [^\s.,;:!?-]+ ) -free (?-u:\b)"
        );
        let found = phrase.captures(question)?;
        // `Can I run without a warm-up?` is a question about that very thing.
        let is_about_it =
            pattern!(r"(?i-u)^(?:(?:can|could|should|do|will|would) (?:i|we)|is it|does|why|what (?:happens|if))\b");
        if is_about_it.is_match(question) {
            return None;
        }
        let (whole, named) = (found.get_match(), found.get(1).or(found.get(2))?);
        let end =
            pattern!(r"(?i) (?:for|in|on|at|to|that|which|when|while|during|before|after|is|are|but|if|do|does) ");
        let named_end = end.find(named.as_str()).map_or(named.end(), |end| named.start() + end.start());
        let text = &question[named.start()..named_end];
        // `Without pain` and `without losing muscle` name an outcome, which the best passage is all about.
        let outcome = pattern!(
            r"(?i)^[a-z]{2,}ing |(?-u:\b)(?:pain|injur|sore|ache|hurt|cramp|fatigue|risk|harm|damage|loss|problem|error|side.effect)"
        );
        if outcome.is_match(text) {
            return None;
        }
        let thing = |text: &str| {
            let words: Vec<_> =
                text.split(' ').map(|word| QueryTerms::parse(word).all).filter(|it| !it.is_empty()).collect();
            // More than two words are a thing and what is said of it.
            Some(words[..if words.len() > 2 { 1 } else { words.len() }].concat()).filter(|terms| !terms.is_empty())
        };
        let things: Vec<_> = pattern!(r"(?i) (?:or|and|nor) ").split(text).filter_map(thing).collect();
        let after = if found.get(1).is_some() { named_end } else { whole.end() };
        let rest = format!("{} {}", question[..whole.start()].trim(), question[after..].trim()).trim().to_owned();
        (!things.is_empty() && !QueryTerms::parse(&rest).all.is_empty()).then_some(Self { things, rest })
    }

    /// Whether a passage with these terms has one of the things, and does not deny it.
    pub fn is_broken_by(&self, terms: &Sparse, text: &str) -> bool {
        let mut had = self.things.iter().filter(|thing| thing.iter().all(|term| terms.has(*term))).peekable();
        had.peek().is_some() && {
            let denied = denied(text);
            had.any(|thing| !thing.iter().any(|term| denied.contains(term)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_breaks_an_exclusion_only_by_having_the_thing() {
        for (question, rest, has, lacks) in [
            ("race fuel without caffeine", "race fuel", "A gel with caffeine.", "A caffeine-free gel."),
            ("gluten-free bars for a ride", "bars for a ride", "Oat bars have gluten.", "Bars with no gluten."),
            ("legs with no barbell or rack at home?", "legs at home?", "Set the rack.", "Lunges need no rack."),
            ("rehab without a knee brace", "rehab", "Wear a knee brace.", "Bend the knee."),
        ] {
            let exclusion = Exclusion::in_question(question).unwrap();
            let breaks = |text| exclusion.is_broken_by(&Sparse::of_passage(text), text);
            assert_eq!((&*exclusion.rest, breaks(has), breaks(lacks)), (rest, true, false), "{question}");
        }
    }

    #[test]
    fn an_outcome_or_a_complaint_is_no_exclusion() {
        for question in [
            "squat without knee pain",
            "cut without losing muscle",
            "I have no energy",
            "Can I run without a warm-up?",
            "without caffeine",
        ] {
            assert_eq!(Exclusion::in_question(question), None, "{question}");
        }
    }
}
