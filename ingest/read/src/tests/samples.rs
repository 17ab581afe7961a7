//! Makes small PDF and DOCX files by hand, so that no reader is tested against its own library's writer.

use std::fmt::Write;

/// The instructions that show `text` at a place, in `F1` (regular) or `F2` (bold).
pub fn line(font: &str, size: u32, x: usize, y: usize, text: &str) -> String {
    format!("BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Regular lines, from `top` downward.
pub fn column(x: usize, top: usize, lines: &[&str]) -> String {
    lines.iter().enumerate().map(|(at, text)| line("F1", 10, x, top - 12 * at, text)).collect()
}

/// A stream object.
pub fn stream(entries: &str, content: &str) -> String {
    format!("<< {entries} /Length {} >>\nstream\n{content}\nendstream", content.len())
}

/// A PDF with these instructions on its pages. In `F1`, code 1 is the ligature `fi`.
pub fn pdf(pages: &[String]) -> Vec<u8> {
    pdf_with(pages, &[], "")
}

/// `objects` are numbered from 3. The first is both the font `F3` and the drawing `X`.
pub fn pdf_with(pages: &[String], objects: &[String], trailer: &str) -> Vec<u8> {
    let first_page = 3 + objects.len();
    let kids: Vec<String> = (0..pages.len()).map(|at| format!("{} 0 R", first_page + 2 * at)).collect();
    let mut all = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Kids [{}] /Count {} /MediaBox [0 0 612 792] /Resources << /XObject << /X 3 0 R >> /Font <<
               /F1 << /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [1 /fi] >> >>
               /F2 << /Subtype /Type1 /BaseFont /Helvetica-Bold >> /F3 3 0 R >> >> >>",
            kids.join(" "),
            pages.len()
        ),
    ];
    all.extend_from_slice(objects);
    for content in pages {
        all.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", all.len() + 2));
        all.push(stream("", content));
    }
    let (mut file, mut index) = ("%PDF-1.4\n".to_owned(), format!("xref\n0 {}\n0000000000 65535 f \n", all.len() + 1));
    for (number, object) in (1..).zip(&all) {
        writeln!(index, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let (size, start) = (all.len() + 1, file.len());
    format!("{file}{index}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n").into_bytes()
}

/// A page that is one picture.
pub fn scanned_pdf() -> Vec<u8> {
    let picture = stream("/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray", "x");
    pdf_with(&["612 0 0 792 0 0 cm /X Do".into()], &[picture], "")
}

/// A PDF whose password is not the empty one.
pub fn encrypted_pdf() -> Vec<u8> {
    let digest = "5a".repeat(32);
    let lock = format!("<< /Filter /Standard /V 1 /R 2 /P -4 /O <{digest}> /U <{digest}> >>");
    pdf_with(&[line("F1", 10, 72, 700, "hidden")], &[lock], "/Encrypt 3 0 R /ID [<0102> <0102>]")
}

/// A paragraph of a Word document, with these properties.
pub fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

/// A part of a Word document.
pub fn part(root: &str, content: &str) -> String {
    format!(r#"<w:{root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{content}</w:{root}>"#)
}

/// A Word document with this body, and with `others` as `word/<name>.xml`.
pub fn docx(body: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let body = format!("<w:body>{body}</w:body>");
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (root, content) in [("document", body.as_str())].iter().chain(others) {
        let (name, data) = (format!("word/{root}.xml"), part(root, content));
        let step = |sum: u32, _| sum >> 1 ^ ((sum & 1) * 0xedb8_8320);
        let checksum = !data.bytes().fold(!0, |sum, byte| (0..8).fold(sum ^ u32::from(byte), step));
        let sizes = [checksum, data.len() as u32, data.len() as u32, name.len() as u32].map(u32::to_le_bytes).concat();
        let header = [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0], &sizes[..]].concat();
        let offset = (file.len() as u32).to_le_bytes();
        directory.extend([&b"PK\x01\x02\x14\0"[..], &header, &[0; 10], &offset, name.as_bytes()].concat());
        file.extend([&b"PK\x03\x04"[..], &header, name.as_bytes(), data.as_bytes()].concat());
    }
    let count = others.len() as u8 + 1;
    let place = [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes).concat();
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &[count, 0, count, 0], &place, &[0, 0]].concat()
}

/// A message with these files attached, each as its name, its media type and its bytes.
pub fn mail(headers: &str, text: &str, files: &[(&str, &str, &[u8])]) -> String {
    let boundary = format!("part-{}", files.iter().map(|(.., bytes)| bytes.len()).sum::<usize>());
    let part = |(name, kind, bytes): &(&str, &str, &[u8])| {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric();
        let spelt = |byte: &u8| if is_plain(byte) { char::from(*byte).into() } else { format!("={byte:02X}") };
        format!(
            "--{boundary}\nContent-Type: {kind}\nContent-Disposition: attachment; filename=\"{name}\"\n\
             Content-Transfer-Encoding: quoted-printable\n\n{}\n",
            bytes.iter().map(spelt).collect::<String>()
        )
    };
    let parts: String = files.iter().map(part).collect();
    format!(
        "{headers}\nContent-Type: multipart/mixed; boundary={boundary}\n\n--{boundary}\n\n{text}\n{parts}--{boundary}--\n"
    )
}
