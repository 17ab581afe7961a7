//! Transcripts, Org, LaTeX, Quarto and R Markdown.

use std::fmt::Write;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{document, refusal, sections, try_read};

pub const CALL: &str = "WEBVTT - Call\nKind: captions\n\nNOTE made by\na program\n\nSTYLE\n::cue { color: red }\n\n\
    intro/1-0\n0:0:1.0 --> 0:0:4.49 align:start\n<v.loud Coach Ann>We move the <b>long</b> ride</v>\n\n\
    00:04.500 --> 00:07.500\n<v Coach Ann>to Sunday &amp; keep it &lt; 3 h.</v>\n\n\
    00:08.000 --> 00:09.000\n<v Bo>How cold?</v> <v Coach Ann>-5 <laughs></v>\n\n\
    01:02:03.000 --> 01:02:04.000\n<v Bo>42\n";

pub const ORG: &str = ":PROPERTIES:\n:ID: 7f3a\n:END:\n#+TITLE: Climbing log\n#+date: <2026-03-02 Mon>\n\
    #+FILETAGS: :sport:rock:\n\n* TODO [#A] Fingerboard :hands:\nSeven seconds.\n*Bold* is no headline.\n\
    ** [[https://example.org][Small edge]]\nThree off.\n* Rest\nSleep.\n";

pub const PAPER: &str = r#"\documentclass{article}
\newcommand{\rowers}{12} \title{Ramp tests\\ in \emph{rowers}\thanks{Funded.}}
\author{J. M{\"u}ller}
\usepackage{ulem}
\begin{document} \maketitle
\begin{abstract} Power rose by 5\%. % It was 9.
\end{abstract}
Rowing is old.
% \section{Dropped}
\section*[Short]{Methods and
  \textbf{tools}}\label{sec:m}
We had \rowers{} rowers at $-1.8^{2}$~\textdegree C for \sout{10}12 days, see \url{a%20b}.
\iffalse Secret draft. \fi
\subsection{Code}
\begin{verbatim}
\section{No} 7 % 2
\end{verbatim}
\end{document}
Scraps."#;

/// Each passage after its time.
fn timed(name: &str, text: &str) -> Vec<String> {
    let body = document(name, text).body;
    let passage = |it: &pincite_core::document::Section| {
        format!("{} {}", it.locator.clone().unwrap().time.unwrap(), &body.text[it.bytes.clone()])
    };
    body.sections.iter().map(passage).collect()
}

fn subtitles(cues: &[&str]) -> String {
    (1..)
        .zip(cues)
        .fold(String::new(), |all, (at, cue)| all + &format!("{at}\n0:0:{at},0 --> 0:0:{},0\n{cue}\n\n", at + 1))
}

#[test]
fn a_transcript_is_whole_sentences_with_their_speaker_and_time() {
    assert_eq!(
        timed("a.vtt", CALL),
        [
            "00:00:01 Coach Ann: We move the long ride to Sunday & keep it < 3 h.\nBo: How cold?\nCoach Ann: -5 <laughs>",
            "01:02:03 Bo: 42"
        ]
    );
    assert!(document("a.vtt", CALL).body.text.ends_with("\n\n[01:02:03]\nBo: 42\n"));
    assert!(refusal("a.srt", "Just some words.").contains("no timed captions"));
    let damaged = try_read("a.srt", subtitles(&["One.", "Two."]).replace("0:0:2,0 -->", "0:0:?2,0 -->")).unwrap();
    assert!(damaged.warnings[0].contains("line 6") && damaged.documents[0].body.text.contains("Two."));
}

#[test]
fn words_are_given_only_to_who_the_file_says_spoke_them() {
    let said = |cues: &[&str]| timed("a.srt", &subtitles(cues)).concat().replacen("00:00:01 ", "", 1);
    assert_eq!(
        said(&["ann's iPad: We go", "ann's iPad: at six", "No.", "Bo: Yes."]),
        "ann's iPad: We go at six\nNo.\nBo: Yes."
    );
    assert_eq!(
        said(&[
            "{\\an8}ANN: We go",
            "<i>at six.</i>",
            "Remember this: eat.",
            "- Why?\n- Because it is",
            "-5",
            "outside."
        ]),
        "ANN: We go at six. Remember this: eat.\nWhy?\nBecause it is -5 outside."
    );
    assert_eq!(
        said(&["we go<00:00:01.500><c> at</c>", "we go at\nsix", "six", "six\nno", "no\nno"]),
        "we go at six no no"
    );
    assert_eq!(said(&["Go!", "Go!", "Go!"]), "Go! Go! Go!");
    assert_eq!(said(&["我们六点", "出发。"]), "我们六点出发。");
}

#[test]
fn every_sentence_of_a_transcript_is_whole_under_its_own_speaker_and_near_its_time() {
    for seed in 0..20 {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut file, mut expected, mut second) = (String::new(), Vec::new(), 0);
        let (gap, speakers) = (["\n", "\n\n"][seed as usize % 2], ["Ann", "Bo Li"]);
        for number in 0..60 {
            let speaker = speakers[usize::from(random.random_ratio(1, 5))];
            let words: Vec<String> = (0..random.random_range(1..15)).map(|at| format!("W{number}x{at}")).collect();
            let sentence = words.join(" ") + ".";
            expected.push((speaker, sentence.clone(), second));
            for cue in sentence.split(' ').collect::<Vec<_>>().chunks(4) {
                let time = format!("00:{:02}:{:02},000", second / 60, second % 60);
                write!(file, "{}{gap}{time} --> {time}{gap}{speaker}: {}{gap}", second + 1, cue.join(" ")).unwrap();
                second += 1;
            }
        }
        let passages = timed("a.srt", &file);
        for (speaker, sentence, second) in expected {
            let passage = passages.iter().find(|passage| passage.contains(&sentence)).expect(&sentence);
            assert!(
                passage[9..].lines().any(|line| line.starts_with(speaker) && line.contains(&sentence)),
                "{passage}"
            );
            let start = 60 * passage[3..5].parse::<u32>().unwrap() + passage[6..8].parse::<u32>().unwrap();
            assert!((start..start + 40).contains(&second), "seed {seed}");
        }
    }
}

#[test]
fn an_org_file_has_its_headlines_title_date_and_tags() {
    let log = document("a.org", ORG);
    assert_eq!(
        sections(&log),
        [
            "TODO Fingerboard: Seven seconds.\n*Bold* is no headline.",
            "TODO Fingerboard > Small edge: Three off.",
            "Rest: Sleep."
        ]
    );
    assert_eq!((log.fields.title.as_str(), log.body.text.as_str()), ("Climbing log", ORG));
    assert_eq!(log.fields.tags, ["sport", "rock", "hands"]);
    assert_eq!(log.fields.metadata["date"], ["2026-03-02"]);
    let table = document("a.org", format!("* Loads\n| Lift | Kg |\n|--+--|\n{}", "| Squat | 100 |\n".repeat(40)));
    assert_eq!((table.fields.title.as_str(), table.body.sections[0].context.as_deref()), ("", Some("| Lift | Kg |")));
}

#[test]
fn latex_is_what_is_printed_on_the_lines_where_it_is_typed() {
    let paper = document("a.tex", PAPER);
    assert_eq!(
        sections(&paper),
        [
            ": J. Müller",
            "Abstract: Power rose by 5%.",
            ": Rowing is old.",
            r"Methods and tools: We had 12 rowers at $-1.8^{2}$ ° C for ~~10~~12 days, see \url{a%20b}.",
            "Methods and tools > Code: \\begin{verbatim}\n\\section{No} 7 % 2\n\\end{verbatim}"
        ]
    );
    assert_eq!(paper.fields.title, "Ramp tests in rowers");
    let line = |text: &str| text.lines().position(|line| line.contains("7 % 2"));
    assert_eq!(line(&paper.body.text), line(PAPER));
    let slides = r"\section{Knee} \begin{frame}{Limits} No jumps. \end{frame} \begin{frame} Walk. \end{frame}";
    assert_eq!(sections(&document("a.tex", slides)), ["Knee > Limits: No jumps.", "Knee: Walk."]);
}

#[test]
fn quarto_and_r_markdown_have_their_headings_and_a_chunks_comment_is_none() {
    let text = "---\ntitle: Fit\n---\n## Model {.unnumbered}\n```{r setup}\n# load\n```\n\
                ::: {.callout-note}\n## Careful\n:::\nIt fits.";
    for name in ["a.qmd", "a.Rmd"] {
        let report = document(name, text);
        assert_eq!((report.fields.title.as_str(), report.body.sections.len()), ("Fit", 1));
        assert_eq!(report.body.sections[0].headings, ["Model"]);
    }
}
