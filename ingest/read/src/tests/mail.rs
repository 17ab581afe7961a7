//! Mail: attachments, mailboxes, Outlook's files, signatures and quotations.

use std::io::{Cursor, Write};

use pincite_core::document::Document;

use super::samples::{column, mail, pdf};
use super::{document, refusal, sections, try_read};

const HEADERS: &str = "From: Ilse <ilse@example.com>\nSubject: Plan\nDate: Mon, 2 Mar 2026 23:30:00 -0500";

pub const MAILBOX: &str = "From ilse@example.com Mon Mar  2 10:00:00 2026\nSubject: Pool\nMessage-ID: <1@example.com>\n\
    Date: Mon, 2 Mar 2026 10:00:00 +0000\n\nIt is shut.\n\nFrom Monday it opens at 6:30.\n>From then on, swim.\n\n\
    From - Tue Mar  3 10:00:00 2026\nX-Mozilla-Status: 0009\nSubject: Deleted\n\nGone.\n\n\
    From - Tue Mar  3 11:00:00 2026\nSubject: Track\n\nIt is open.\n";

fn ids(documents: &[Document]) -> Vec<&str> {
    documents.iter().map(|document| document.record_id.as_deref().unwrap_or_default()).collect()
}

/// The text after the headers.
fn body(name: &str, bytes: impl AsRef<[u8]>) -> String {
    document(name, bytes).body.text.split_once("\n\n").unwrap().1.trim_end().to_owned()
}

/// A message in a code page, with one in Unicode and a file attached.
pub fn outlook() -> Vec<u8> {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let number = |tag: u32, value: u64| [&tag.to_le_bytes()[..], &[0; 4], &value.to_le_bytes()].concat();
    let (recipient, file) = ("/__recip_version1.0_#00000000", "/__attach_version1.0_#00000000");
    let inner = "/__attach_version1.0_#00000001/__substg1.0_3701000D";
    let numbers = [vec![0; 32], number(0x3ffd_0003, 1251), number(0x0039_0040, 134_169_192_000_000_000)].concat();
    let mut saved = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (storage, property, bytes) in [
        ("", "", numbers),
        ("", "0037001E", b"Plan\0".to_vec()),
        ("", "1000001E", b"\xc1\xe5\xe3: 5 km\r\n".to_vec()),
        ("", "0C1A001F", wide("Ilse")),
        ("", "0C1F001F", wide("/O=CLUB/CN=ILSE")),
        ("", "5D01001F", wide("ilse@example.com")),
        (recipient, "", [vec![0; 8], number(0x0c15_0003, 2)].concat()),
        (recipient, "3003001F", wide("bo@example.com")),
        (file, "3707001F", wide("zones.md")),
        (file, "37010102", b"Zone two is easy.".to_vec()),
        (inner, "", vec![0; 24]),
        (inner, "0037001F", wide("Keys")),
        (inner, "10130102", b"<p>Under the <s>mat</s>pot.".to_vec()),
    ] {
        let name =
            if property.is_empty() { "__properties_version1.0".into() } else { format!("__substg1.0_{property}") };
        saved.create_storage_all(format!("{storage}/")).unwrap();
        saved.create_stream(format!("{storage}/{name}")).unwrap().write_all(&bytes).unwrap();
    }
    saved.into_inner().into_inner()
}

#[test]
fn each_attachment_is_read_by_its_own_reader_under_its_name() {
    let pages = pdf(&[column(72, 500, &["Run on Monday."]), column(72, 500, &["Rest on Friday."])]);
    let files: [(&str, &str, &[u8]); 8] = [
        ("march.pdf", "application/pdf", &pages),
        ("../a#b.txt", "text/plain", b"Le caf\xe9 ferme \xe0 midi, m\xeame en \xe9t\xe9."),
        ("march.pdf", "text/plain", &pages),
        ("loads.csv", "text/csv", b"id;lift;kg\n7;Squat;1,250\n8;Row;2,500\n"),
        ("rides.csv", "text/csv", b"id,ride,m\n1,Hills,\"1,250\"\n2,Flat,\"12,500,000\"\n"),
        ("logo.png", "image/png", b"PNG"),
        ("cut.docx", "application/octet-stream", b"PK\x03\x04"),
        ("id_rsa", "text/plain", b"key"),
    ];
    let mut contents = try_read("a.eml", mail(HEADERS, "See these.", &files)).unwrap();
    contents.settle("a.eml".as_ref(), None);
    let all = &contents.documents;
    assert_eq!(ids(all)[..6], ["", "march.pdf", ".._a_b.txt", "march (2).pdf", "loads.csv#7", "loads.csv#8"]);
    assert_eq!((all[1].fields.title.as_str(), all[1].body.page_starts.len()), ("Plan > march.pdf", 2));
    assert_eq!(all[1].fields.date().unwrap().to_string(), "2026-03-02");
    assert_eq!(all[1].fields.metadata["from"], ["ilse@example.com", "Ilse"]);
    assert_eq!((all[2].body.text.as_str(), &all[3].body), ("Le café ferme à midi, même en été.", &all[1].body));
    let last_value = |at: usize| all[at].fields.record.as_ref().unwrap().cells[2].value.unwrap().number();
    assert_eq!((last_value(4), last_value(6)), (Some(1.25), Some(1250.0)));
    let warnings = contents.warnings.join("\n");
    assert!(warnings.contains("`cut.docx` was not read: it is cut off"), "{warnings}");
    assert!(warnings.contains("`id_rsa` was not read: it is likely a secret") && !warnings.contains("logo"));
}

#[test]
fn messages_inside_messages_are_read_to_a_stated_depth() {
    let mut message = mail("Subject: 0", "Core.", &[("note.txt", "text/plain", b"Innermost.")]);
    for depth in 1..=9 {
        message = mail(&format!("Subject: {depth}"), "", &[("in.eml", "application/octet-stream", message.as_bytes())]);
        let contents = try_read("a.eml", &message).unwrap();
        let is_read = depth <= 8;
        assert_eq!(contents.documents[0].body.text.contains("Core."), is_read);
        assert_eq!((ids(&contents.documents).contains(&"note.txt"), contents.warnings.is_empty()), (is_read, is_read));
    }
}

#[test]
fn a_mailbox_is_a_document_for_each_message_with_ids_that_last() {
    let all = try_read("a.mbox", MAILBOX).unwrap().documents;
    assert_eq!(all.iter().map(|it| &it.fields.title).collect::<Vec<_>>(), ["Pool", "Track"]);
    assert!(all[0].body.text.ends_with("It is shut.\n\nFrom Monday it opens at 6:30.\nFrom then on, swim.\n"));
    assert!(ids(&all)[0].starts_with("2026-03-02-"));
    let locked = "From a Sun Mar  1 10:00:00 2026\nSubject: a\nContent-Type: multipart/encrypted\n\nQUJD\n\n";
    let grown = try_read("Inbox.mbox/mbox", format!("{locked}{MAILBOX}").replace('\n', "\r\n")).unwrap();
    assert_eq!(grown.documents, all);
    assert!(grown.warnings.last().unwrap().starts_with("message 1 was not read: it is encrypted"));
    let wide: Vec<u8> =
        format!("\u{feff}{MAILBOX}").replace('\n', "\r").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(try_read("a.mbox", wide).unwrap().documents, all);
    assert!(refusal("a.mbox", "Just some words.").contains("no mail"));
}

#[test]
fn an_outlook_file_reads_like_any_message() {
    let all = try_read("a.msg", outlook()).unwrap().documents;
    assert_eq!(
        sections(&all[0]),
        [
            ": Subject: Plan\nFrom: Ilse <ilse@example.com>\nCc: bo@example.com\nDate: 2026-03-02T10:00:00Z\n\
             Attachments: zones.md\n\nБег: 5 km",
            "Attached message: Keys: Subject: Keys\n\nUnder the ~~mat~~pot."
        ]
    );
    assert_eq!((ids(&all)[1], all[1].body.text.as_str()), ("zones.md", "Zone two is easy."));
    assert!(refusal("Pose.msg", "float64 x\n").starts_with("Skipped"));
    assert!(refusal("a.msg", &outlook()[..700]).contains("cut off"));
}

#[test]
fn the_page_that_outlook_wraps_in_rtf_comes_out_whole() {
    let rtf = br"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}{\*\htmltag64 <td>}
\htmlrtf {\f1 x\htmlrtf0 \'c1\'e5\'e3\htmlrtf\par}\htmlrtf0 {\*\mhtmltag84 <img>}{\*\htmltag64 <td>}\u8722?5 \'b0\{C\}}";
    assert_eq!(crate::office::rtf::wrapped::html(rtf).unwrap(), "<td>Бег<td>−5 °{C}");
    assert_eq!(crate::office::rtf::wrapped::html(br"{\rtf1\ansi{\fonttbl} Plain.}"), None);
}

#[test]
fn a_signed_message_is_unwrapped_and_an_encrypted_one_fails() {
    // As Outlook writes it, with every length left open and the content in pieces.
    let open = |tag: u8, inner: &[u8]| [&[tag, 0x80], inner, &[0, 0]].concat();
    let oid = |last: u8| vec![6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 7, last];
    let pieces =
        b"Content-Type: text/plain\r\n\r\nThe fee is 40.".chunks(9).map(|it| [&[4, it.len() as u8], it].concat());
    let content = open(0x30, &[oid(1), open(0xa0, &open(0x24, &pieces.flatten().collect::<Vec<_>>()))].concat());
    let signed = open(0xa0, &open(0x30, &[&[2, 1, 1, 0x31, 0], &content[..], &[0x31, 0]].concat()));
    let message = |kind: u8| {
        let headers = b"Subject: Fee\nContent-Type: application/x-pkcs7-mime; name=smime.p7m\n\n";
        [&headers[..], &open(0x30, &[oid(kind), signed.clone()].concat())].concat()
    };
    assert_eq!(document("a.eml", message(2)).body.text, "Subject: Fee\n\nThe fee is 40.\n");
    assert!(refusal("a.eml", message(3)).contains("encrypted"));
    assert!(refusal("a.eml", &message(3)[..100]).contains("encrypted"));
    assert!(try_read("a.eml", &message(2)[..100]).unwrap().warnings[0].contains("cut off"));
}

#[test]
fn quoted_text_is_marked_however_the_reply_quotes_it() {
    let reply =
        |kind: &str, text: &str| body("a.eml", format!("Subject: Re: Camp\nContent-Type: text/{kind}\n\n{text}"));
    assert_eq!(
        reply("html", "<p>Yes.<blockquote><h1>Camp</h1>In April?<blockquote>When?</blockquote></blockquote>Or May."),
        "Yes.\n\n> Camp\n\n> In April?\n\n> > When?\n\nOr May."
    );
    assert_eq!(
        reply("html", "<p>Yes.<hr><div><b>From:</b> Ann<br><b>Sent:</b> Monday</div><p>In April?"),
        "Yes.\n\n> From: Ann\n> Sent: Monday\n\n> In April?"
    );
    for start in ["-----Original Message-----", "Von: Ann\nGesendet: Montag", "On 2 March, Ann wrote:"] {
        let quoted = start.replace('\n', "\n> ");
        assert_eq!(reply("plain", &format!("Yes.\n\n{start}\nIn April?")), format!("Yes.\n\n> {quoted}\n> In April?"));
    }
    for own in ["On 2 March, Ann wrote:\n> In April?\nYes.", "From: Oslo\nTo: Bergen\nDate: 2 March\nTake the train."] {
        assert_eq!(reply("plain", own), own);
    }
    let forwarded = "-----Original Message-----\nIn April?";
    assert_eq!(body("a.eml", format!("Subject: FW: Camp\n\n{forwarded}")), forwarded);
    assert_eq!(document("a.html", "<blockquote>Wise words.</blockquote>").body.text, "Wise words.\n");
}

#[test]
fn a_body_keeps_its_wrapped_words_its_undeclared_letters_and_its_struck_values() {
    let flowed =
        "Subject: a\nContent-Type: text/plain; format=flowed; delsp=yes\n\nIt is 12 \n00 m.\n> Is it  \n> far?";
    assert_eq!(body("a.eml", flowed), "It is 1200 m.\n> Is it far?");
    assert_eq!(body("a.eml", b"Subject: a\n\nLe caf\xe9 ferme \xe0 midi."), "Le café ferme à midi.");
    let both = "Subject: a\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nRent is 1012.\n\
                --b\nContent-Type: text/html\n\nRent is <s>10</s>12.\n--b--\n";
    assert_eq!(body("a.eml", both), "Rent is ~~10~~12.");
}
