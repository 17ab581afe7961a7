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

/// Words that people ask with, and that say little of what they ask about. Documents seldom have them, so their rarity
/// misleads.
pub(super) const FILLERS: &str = "
    actually almost already always another anyone anything anyway apparently around away bad basically best
    better bit came cant come comes coming definitely didnt doesnt dont done else even ever every everyone
    everything feel feeling feels fine get gets getting give go goes going gone gonna good got gotta guy guys
    happen happens hello help hey hi honestly idea idk im isnt ive keep keeps kept kind kinda know legit let
    like literally lol look looking lot lots made make makes making many maybe mean means much need needed needs
    never now off ok okay one out over people please pls pretty put quite really right said say says see seem
    seems someone something sort still stuff super supposed sure take taking tell thanks thing things think tips
    told totally try trying up use used using wanna want wants way ways well went whats whether wont worth yeah
    yet";

/// Words that frame a question, which its answer need not repeat.
pub(super) const FRAMES: &str = "
    according advice advisable advise affect amount answer appropriate approximately available average basic benefit
    cause common compare comparison consider correct current define definition describe detail difference different
    effect effective evidence exactly example expert explain explanation fact far find general give guidance helpful
    ideal impact important improve info information kind latest list literature long main matter meaning more most
    necessary normal normally often optimal overview point possible proper properly purpose question reason
    recommend recommendation research researcher role roughly science scientific scientist show study suggest
    summarise summarize summary tend time type typical typically understand useful usual usually versus vs work";
