//! A paper's own authors, year and DOI.

use super::document;
use super::samples::{column, line, pdf_with, stream};

/// The authors, the year and the DOI, with `;` between the values of each.
fn facts(name: &str, bytes: impl AsRef<[u8]>) -> [String; 3] {
    let metadata = document(name, bytes).fields.metadata;
    ["authors", "year", "doi"].map(|key| metadata.get(key).map(|values| values.join("; ")).unwrap_or_default())
}

const PAPER: &str = "Sleep and Sport (2021) 4:17
https://doi.org/10.5555/sas.2021.17

# Naps and sprint times

Ada Brook1,2*, Carl van Dijk2 and Émile Faure3

## Abstract

We timed twenty runners, as in https://doi.org/10.5555/other.3 and later work.

Gray H, Ito J. Rest. Sleep 2015;3:40. doi:10.5555/other.4

## References

doi:10.5555/other.5
";

#[test]
fn a_markdown_paper_gives_its_own_and_front_matter_stands() {
    let own = ["Ada Brook; Carl van Dijk; Émile Faure", "2021", "10.5555/sas.2021.17"];
    assert_eq!(facts("a.md", PAPER), own);
    assert_eq!(facts("a.md", format!("---\nAuthor: Me\nyear: 2022\n---\n{PAPER}")), ["", "2022", own[2]]);
    assert_eq!(facts("a.md", PAPER.split_once("\n\n").unwrap().1), ["", "", ""]);
    let cited =
        "# Naps\n\nAbstract: They help.\n\nCitation: Brook, A.; van\n\nDijk, C.-J. Naps.\n\n© 2020 by the authors.";
    assert_eq!(facts("a.md", cited), ["Brook, A.; van Dijk, C.-J.", "2020", ""]);
}

#[test]
fn a_note_that_cites_papers_has_none() {
    for note in [
        "# Reading\n\nhttps://doi.org/10.5555/other.3\n\n© 2024 My Blog",
        "# My take on naps\n\nCitation: Gray H (2015). Rest. doi:10.5555/other.4\n\nKeywords: sleep",
        "# Plan\n\nAda Brook1\n\nPublished: 4 May 2021",
    ] {
        assert_eq!(facts("a.md", note), ["", "", ""], "{note}");
    }
}

#[test]
fn a_pdf_gives_what_its_properties_and_its_first_page_agree_on() {
    let file = |lines: &[&str], info: &str, packet: &str| {
        let page = line("F2", 20, 72, 720, "Naps and sprint times")
            + &lines.iter().enumerate().map(|(at, text)| column(72, 680 - 30 * at, &[text])).collect::<String>();
        let objects = [format!("<< {info} /CreationDate (D:20250101) >>"), stream("", packet)];
        let file = String::from_utf8(pdf_with(&[page], &objects, "/Info 3 0 R")).unwrap();
        facts("a.pdf", file.replace("/Type /Catalog", "/Metadata 4 0 R"))
    };
    let paper = ["Ada Brook1, Carl Dijk2", "Abstract", "We timed twenty runners.", "Keywords: sleep"];
    assert_eq!(file(&paper, "/Author (Dana Typist)", ""), ["Ada Brook; Carl Dijk", "", ""]);
    let info = r"/Author (Ada Brook) /Subject (Sleep, 4 \(2021\) 17. doi:10.5555/sas.17)";
    assert_eq!(file(&paper, info, ""), ["Ada Brook; Carl Dijk", "2021", "10.5555/sas.17"]);
    let unlisted = ["With thanks from Ada Brook and Carl Dijk.", "We timed twenty runners."];
    assert_eq!(file(&unlisted, info, "")[0], "Ada Brook; et al.");
    let packet = "<RDF><Description doi='10.5555/sas.18'><coverDate>2022-01-01</coverDate>
        <creator><Seq><li>Ada Brook</li><li>Carl Dijk</li></Seq></creator></Description></RDF>";
    assert_eq!(file(&unlisted, "", packet), ["Ada Brook; Carl Dijk", "2022", "10.5555/sas.18"]);
    assert_eq!(file(&["Dear all, please sleep more.", "Ada Brook"], "/Author (Ada Brook)", ""), ["", "", ""]);
}

#[test]
fn a_web_page_gives_its_citation_tags() {
    let page = r#"<meta name="author" content="Web Team"><meta name="citation_author" content="Brook, Ada">
        <meta name="Citation_Author" content="Dijk, Carl"><meta name="citation_publication_date" content="2021/05/04">
        <meta name="citation_reference" content="citation_doi=10.5555/other.3">
        <meta name="citation_doi" content="doi:10.5555/sas.17"><p>Naps help."#;
    assert_eq!(facts("a.html", page), ["Brook, Ada; Dijk, Carl", "2021", "10.5555/sas.17"]);
    assert_eq!(facts("a.html", r#"<meta name="author" content="Web Team"><p>Naps help."#), ["", "", ""]);
}
