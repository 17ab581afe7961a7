//! Gets back the HTML that Outlook wraps in RTF (MS-OXRTFEX). Read as RTF, its tables would be a line for each cell.

use std::collections::HashMap;

use encoding_rs::WINDOWS_1252;
use rtf_grimoire::tokenizer::{Token, read_token};

use super::words;

/// What holds until its group ends.
#[derive(Clone, Copy, Default)]
struct Group {
    font: Option<i32>,
    stand_ins: Option<usize>,
    /// Whether it is a table of fonts or the like.
    is_unread: bool,
    /// Whether it is there only for readers of RTF.
    is_rtf: bool,
}

/// `None` if it wraps none, or is cut off.
pub(crate) fn html(mut bytes: &[u8]) -> Option<String> {
    bytes[..bytes.len().min(200)].windows(9).find(|word| word == br"\fromhtml")?;
    let (mut group, mut outer, mut fonts) = (Group::default(), Vec::new(), HashMap::new());
    let (mut units, mut undecoded, mut usual, mut stand_ins_left) = (Vec::new(), Vec::new(), WINDOWS_1252, 0);
    loop {
        let token;
        (bytes, token) = read_token(bytes).ok()?;
        let text = match &token {
            Token::Text(text) => text.clone(),
            Token::ControlWord { name, arg: Some(byte) } if name == "'" => vec![*byte as u8],
            Token::ControlSymbol(sign @ ('\\' | '{' | '}')) => vec![*sign as u8],
            Token::Newline(_) => continue,
            _ => Vec::new(),
        };
        let is_shown = !group.is_unread && !group.is_rtf;
        if !text.is_empty() {
            undecoded.extend(text.iter().skip(stand_ins_left).filter(|_| is_shown));
            stand_ins_left = stand_ins_left.saturating_sub(text.len());
            continue;
        }
        let encoding = group.font.and_then(|font| fonts.get(&font).copied()).unwrap_or(usual);
        units.extend(encoding.decode_without_bom_handling(&std::mem::take(&mut undecoded)).0.encode_utf16());
        stand_ins_left = 0;
        match token {
            Token::StartGroup => outer.push(group),
            Token::EndGroup if outer.len() <= 1 => return Some(String::from_utf16_lossy(&units)),
            Token::EndGroup => group = outer.pop()?,
            Token::ControlSymbol('*') => group.is_unread = true,
            Token::ControlWord { name, arg } => match (name.as_str(), arg) {
                ("htmltag", _) => (group.is_unread, group.is_rtf, group.font) = (false, false, None),
                ("htmlrtf", _) => group.is_rtf = arg != Some(0),
                ("fonttbl" | "colortbl" | "stylesheet" | "info" | "pict" | "pntext", _) => group.is_unread = true,
                ("ansicpg", Some(page)) => usual = codepage::to_encoding(page as u16).unwrap_or(usual),
                ("f", _) => group.font = arg,
                ("fcharset", Some(set)) => fonts.extend(group.font.zip(words::encoding(set))),
                ("uc", Some(count)) => group.stand_ins = count.try_into().ok(),
                ("u", Some(unit)) => {
                    units.extend(is_shown.then_some(unit as u16));
                    stand_ins_left = group.stand_ins.unwrap_or(1);
                }
                ("par", _) => units.extend(is_shown.then_some(u16::from(b'\n'))),
                (word, _) => units.extend(words::character(word).filter(|_| is_shown).map(|it| it as u16)),
            },
            _ => {}
        }
    }
}
