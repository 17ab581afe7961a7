//! What RTF's control words mean, where that needs no more than a table.

use encoding_rs::Encoding;

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Destination {
    #[default]
    Text,
    /// Pictures, comments, and what only a word processor needs.
    Unread,
    /// A group with no text of its own, but with groups in it that have some.
    Wrapper,
    Fonts,
    Styles,
    Title,
    /// The number or bullet that a paragraph shows.
    Marker,
    /// A field's instruction.
    Instruction,
}

/// A group whose paragraphs are no part of the text around it.
#[derive(Clone, Copy)]
pub(super) enum Aside {
    Note,
    Margin,
    TextBox,
}

pub(super) fn destination(word: &str) -> Option<Destination> {
    Some(match word {
        "fonttbl" => Destination::Fonts,
        "stylesheet" => Destination::Styles,
        "title" => Destination::Title,
        "listtext" | "pntext" => Destination::Marker,
        "fldinst" => Destination::Instruction,
        "info" | "shpinst" | "do" | "nesttableprops" | "formfield" => Destination::Wrapper,
        "colortbl" | "pict" | "nonshppict" | "objdata" | "sp" | "shprslt" | "nonesttables" | "xe" | "tc" | "pn"
        | "list" | "listtable" | "listoverridetable" | "revtbl" | "annotation" | "ftnsep" | "ftnsepc" | "mmath" => {
            Destination::Unread
        }
        _ => return None,
    })
}

pub(super) fn aside(word: &str) -> Option<Aside> {
    Some(match word {
        "footnote" => Aside::Note,
        "header" | "headerl" | "headerr" | "headerf" | "footer" | "footerl" | "footerr" | "footerf" => Aside::Margin,
        "shptxt" | "dptxbxtext" => Aside::TextBox,
        _ => return None,
    })
}

pub(super) fn character(word: &str) -> Option<char> {
    Some(match word {
        "tab" => '\t',
        "line" | "page" | "column" => '\n',
        "emdash" => '—',
        "endash" => '–',
        "emspace" | "enspace" | "qmspace" => ' ',
        "bullet" => '•',
        "lquote" => '‘',
        "rquote" => '’',
        "ldblquote" => '“',
        "rdblquote" => '”',
        _ => return None,
    })
}

/// The encoding of a font's character set. `None` for those that leave it to the document.
pub(super) fn encoding(character_set: i32) -> Option<&'static Encoding> {
    codepage::to_encoding(match character_set {
        2 => 1252,
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
