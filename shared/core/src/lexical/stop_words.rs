//! English words too common to tell passages apart.

/// Whether the lower-case `word` is left out of the keyword index.
#[rustfmt::skip]
pub(super) fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "again" | "all" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be"
        | "because" | "been" | "being" | "both" | "but" | "by" | "can" | "could" | "did" | "do" | "does" | "doing"
        | "each" | "for" | "from" | "had" | "has" | "have" | "having" | "he" | "her" | "here" | "hers" | "him"
        | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "itself" | "just" | "may" | "me"
        | "might" | "must" | "my" | "myself" | "no" | "nor" | "not" | "of" | "on" | "only" | "or" | "other" | "our"
        | "ours" | "own" | "same" | "shall" | "she" | "should" | "so" | "some" | "such" | "than" | "that" | "the"
        | "their" | "theirs" | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "through" | "to"
        | "too" | "until" | "very" | "was" | "we" | "were" | "what" | "when" | "where" | "which" | "while" | "who"
        | "whom" | "why" | "will" | "with" | "would" | "you" | "your" | "yours"
    )
}
