//! What the glyphs of publishers' maths fonts show, where their names and Unicode tables do not say.

use std::collections::HashMap;

use ttf_parser::cff;

use super::shapes::Outline;
use crate::pattern;

/// Linotype's fonts number their glyphs alike, as `H11002`.
const LINOTYPE: &str = "11001+ 11002− 11003× 11005= 11006± 11011∼ 11021< 11022> 11032′ 11034° 11349≤ 11350≥ 11545+ \
    11546− 9004Δ 9251α 9252β 9253γ 9262μ 9273χ";

/// Advent's copy of TeX's font of symbols names a glyph by its place there, as `C0`, or after the letter in that place.
const ADVENT_SYMBOLS: &str = "C0:− C1:· C2:× C3:∗ C4:÷ C6:± C14:° C15:• C20:≤ C21:≥ C24:∼ C25:≈ C138:] onequarter:= \
    thorn:+ eth:( Thorn:) onehalf:[ zero:′ one:∞";

/// The same for its italic font, which has the decimal point.
const ADVENT_ITALICS: &str = "colon:. semicolon:, equal:/";

/// Corrects `texts`, those of the font `face`, whose glyphs have these `names` and are drawn by `program`.
pub(super) fn correct(
    texts: &mut HashMap<u32, String>,
    face: &str,
    names: &HashMap<u8, String>,
    program: Option<&cff::Table>,
) {
    let is_advent = pattern!("AdvP4C4E74|Adv.*(?:M(?:a)?th|MT_?)S[yY]|TeX_?CM_?Maths_?Symbols").is_match(face);
    let is_italics = pattern!("AdvP4C4E51|Adv.*M(?:a)?thIt").is_match(face);
    let is_symbols = pattern!("Mth|Math|S[yY]").is_match(face);
    let by_name = |glyph: &str| {
        let listed = |list: &str, name: &str| list.split(' ').find_map(|entry| entry.strip_prefix(name)?.parse().ok());
        match glyph.split_at_checked(1)? {
            ("H", number) if number.len() > 3 => listed(LINOTYPE, number),
            _ if is_advent || is_symbols && glyph == "C0" => listed(ADVENT_SYMBOLS, &format!("{glyph}:")),
            _ if is_italics => listed(ADVENT_ITALICS, &format!("{glyph}:")),
            _ if pattern!("AdvPSSym|AdvT377").is_match(face) => {
                listed("C176:° C210:® C211:© C223:©", &format!("{glyph}:"))
            }
            _ => None,
        }
    };
    for (code, glyph) in names {
        let drawn = || {
            let claimed = texts.get(&u32::from(*code)).map(String::as_str);
            // A font that gives a sign as such knows what it draws.
            let is_doubtful = claimed.is_none_or(|text| text.is_ascii() || "¼½þÞð".contains(text));
            let program = program.filter(|_| is_doubtful)?;
            Outline::of(program, program.glyph_index_by_name(glyph)?)?.sign(claimed)
        };
        if let Some(sign) = by_name(glyph).or_else(drawn) {
            texts.insert(u32::from(*code), sign.into());
        }
    }
}
