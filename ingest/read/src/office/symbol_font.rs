//! The signs and Greek letters of the Symbol font, which Word and the PDFs that it makes store as private codes.

pub(crate) fn character(code: u8) -> Option<char> {
    let nth = |letters: &str, first: u8| letters.chars().nth(usize::from(code - first));
    match code {
        b'A'..=b'Z' => nth("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", b'A'),
        b'a'..=b'z' => nth("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", b'a'),
        0xab..=0xbb => nth("↔←↑→↓°±″≥×∝∂•÷≠≡≈", 0xab),
        0xa2 => Some('′'),
        0xa3 => Some('≤'),
        0xa5 => Some('∞'),
        0xd7 => Some('·'),
        b'-' => Some('−'),
        b' ' | b'%' | b'(' | b')' | b'+'..=b'?' | b'[' | b']' | b'~' => Some(char::from(code)),
        _ => None,
    }
}
