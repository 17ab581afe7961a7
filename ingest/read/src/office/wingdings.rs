//! The ticks, boxes and arrows of the Wingdings fonts, which Office stores as private codes or as unrelated letters.

pub(crate) fn character(font: &str, code: u8) -> Option<char> {
    Some(match (font, code) {
        ("Wingdings", 0x78 | 0xfd | 0xfe) | ("Wingdings 2", 0x51..=0x54) => '☒',
        ("Wingdings", 0x6f..=0x72 | 0xa8) | ("Wingdings 2", 0x2a | 0x30 | 0x35 | 0xa3) => '☐',
        ("Wingdings", 0xfc) | ("Wingdings 2", 0x50) => '✓',
        ("Wingdings", 0xfb) | ("Wingdings 2", 0x4f) => '✗',
        ("Wingdings", 0x6c | 0xa4) => '●',
        ("Wingdings", 0x6d | 0xa1) => '○',
        ("Wingdings", 0x6e) => '■',
        ("Wingdings", 0xdf | 0xe7) => '←',
        ("Wingdings", 0xe0 | 0xe8) => '→',
        ("Wingdings", 0xe1 | 0xe9) => '↑',
        ("Wingdings", 0xe2 | 0xea) => '↓',
        _ => return None,
    })
}
