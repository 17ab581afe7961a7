//! Reads LaTeX line for line: without comments and type styles, with its accents, and cut at its sections.
//!
//! Formulas and unknown commands stay as they are typed. No other file is read.

use std::collections::HashMap;

use pincite_core::document::{Body, Fields};
use unicode_normalization::UnicodeNormalization;

use crate::body::outline::Outline;
use crate::body::words::one_line;
use crate::contents::Contents;
use crate::pattern;

/// The commands that make headings, outermost first.
const HEADINGS: [&str; 8] =
    ["part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph", "frametitle"];
const SECTION: usize = 3;
const FRAME: usize = 8;

/// Each accent's command, and below it the mark that combines with a letter.
const ACCENTS: &str = "`'^~=u.\"rHvck";
const MARKS: &str = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}\u{328}";

#[rustfmt::skip]
const SIGNS: [(&str, &str); 27] = [
    ("%", "%"), ("&", "&"), ("_", "_"), ("#", "#"), (",", " "), (" ", " "), ("-", ""), ("xspace", ""), ("noindent", ""),
    ("maketitle", ""), ("item", "-"), ("ss", "ß"), ("o", "ø"), ("O", "Ø"), ("l", "ł"), ("L", "Ł"), ("aa", "å"),
    ("AA", "Å"), ("ae", "æ"), ("oe", "œ"), ("pounds", "£"), ("euro", "€"), ("textdegree", "°"), ("textminus", "−"),
    ("ldots", "…"), ("LaTeX", "LaTeX"), ("TeX", "TeX"),
];

/// What an open brace began.
enum Group {
    /// Text that goes on after this mark.
    Text(&'static str),
    Heading {
        level: usize,
        start: usize,
    },
    Title {
        start: usize,
    },
    /// Text of the preamble that is printed.
    Printed {
        start: usize,
    },
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    text: String,
    outline: Outline,
    title: String,
    groups: Vec<Group>,
    /// The author's commands without arguments, which often stand for a name or a result.
    macros: HashMap<&'a str, &'a str>,
    /// Where the open table starts.
    table: Option<usize>,
    in_preamble: bool,
    /// Where the preamble's text that is not yet left out starts.
    skipped_to: usize,
}

pub(crate) fn read(source: &str) -> Contents {
    let in_preamble = pattern!(r"(?m)^[^%\n]*\\begin\s*\{document\}").is_match(source);
    let mut reader = Reader { rest: source, in_preamble, ..Reader::default() };
    reader.run();
    let Reader { text, outline, title, .. } = reader;
    let (_, sections) = outline.finish(&text);
    let fields = Fields { title, ..Fields::default() };
    Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, Vec::new())
}

impl<'a> Reader<'a> {
    fn run(&mut self) {
        while let Some(at) = self.rest.find(['\\', '%', '{', '}', '~']) {
            self.copy(at);
            match self.take(1) {
                "%" => drop(self.take(self.rest.find('\n').unwrap_or(self.rest.len()))),
                "~" => self.text.push(' '),
                // Braces around one letter only protect its accent.
                "{" if pattern!(r#"^\\(?:[`'^~=."]\w|[uvcHrk] \w|ss|[oOlL]|aa|AA|ae|oe)\}"#).is_match(self.rest) => {
                    self.groups.push(Group::Text(""));
                }
                "{" => {
                    self.text.push('{');
                    self.groups.push(Group::Text("}"));
                }
                "}" => self.close(),
                _ => self.command(),
            }
        }
        self.copy(self.rest.len());
    }

    fn command(&mut self) {
        let name = self.take(pattern!(r"^(?:[a-zA-Z@]+|[^\n])?").find(self.rest).map_or(0, |found| found.end()));
        let start = self.text.len();
        if let Some(level) = HEADINGS.iter().position(|heading| *heading == name).filter(|_| !self.in_preamble)
            && self.open()
        {
            return self.groups.push(Group::Heading { level: level + 1, start });
        }
        if let Some(at) = ACCENTS.find(name).filter(|_| name.len() == 1)
            && let Some(found) = self.matched(pattern!(r"^(?:\{\\?([a-zA-Z])\}|\\(i)\b ?| ?([a-zA-Z]))"))
        {
            let letter = found.iter().skip(1).flatten().flat_map(|letter| letter.as_str().chars());
            return self.text.extend(letter.chain(MARKS.chars().nth(at)).nfc());
        }
        match name {
            "begin" | "end" if let Some(found) = self.matched(pattern!(r"^ *\{([\w*]+)\}")) => {
                let environment = found.get(1).map_or("", |it| it.as_str());
                if name == "begin" { self.begin(environment) } else { self.end(environment) }
            }
            "title" if self.open() => self.groups.push(Group::Title { start }),
            "author" | "subtitle" | "abstract" | "keywords" if self.in_preamble && self.open() => {
                self.groups.push(Group::Printed { start });
            }
            "textbf" | "textit" | "emph" | "texttt" | "textsc" | "textrm" | "textsf" | "underline" | "mbox"
                if self.open() =>
            {
                self.groups.push(Group::Text(""));
            }
            "sout" | "st" | "xout" | "cancel" if self.open() => {
                self.text.push_str("~~");
                self.groups.push(Group::Text("~~"));
            }
            "label" | "index" | "vspace" if self.matched(pattern!(r"^\*?\{[^{}\n]*\}")).is_some() => {}
            "newcommand" | "renewcommand" | "def" if self.define() => {}
            "iffalse" if self.rest.contains("\\fi") => {
                let end = pattern!(r"\\(?:fi|else)\b").find(self.rest).map_or(self.rest.len(), |found| found.end());
                self.drop_lines(end);
            }
            // A `%` in these is no comment.
            "url" | "href" | "verb" => {
                self.text.extend(["\\", name]);
                let fence = self.rest.chars().next().filter(char::is_ascii_punctuation);
                let end = fence.and_then(|c| self.rest[1..].find([if c == '{' { '}' } else { c }, '\n']));
                self.copy(end.map_or(0, |end| end + 2));
            }
            _ => self.word(name),
        }
    }

    /// Writes what a command without arguments stands for, or else the command.
    fn word(&mut self, name: &str) {
        if let Some(source) = self.macros.get(name) {
            // It is read with no macros of its own, so that they cannot multiply.
            let mut inner = Reader { rest: source, ..Reader::default() };
            inner.run();
            self.text.push_str(&inner.text);
        } else if let Some((_, sign)) = SIGNS.iter().find(|(known, _)| *known == name) {
            self.text.push_str(sign);
            // The space after a letter's command only ends its name.
            if name.len() <= 2 && name.starts_with(char::is_alphabetic) {
                self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest);
            }
        } else {
            return self.text.extend(["\\", name]);
        }
        self.rest = self.rest.strip_prefix("{}").unwrap_or(self.rest);
    }

    fn define(&mut self) -> bool {
        let definition = pattern!(r"^\*?\{?\\([a-zA-Z]+)\}? *\{((?:[^{}\n#]|\{[^{}\n#]*\})*)\}");
        let Some(found) = definition.captures(&self.rest[..self.rest.floor_char_boundary(200)]) else { return false };
        let (whole, [name, source]) = found.extract();
        self.macros.insert(name, source);
        self.take(whole.len());
        true
    }

    fn begin(&mut self, environment: &str) {
        let start = self.text.len();
        let length = || self.rest.find(&format!("\\end{{{environment}}}")).unwrap_or(self.rest.len());
        match environment {
            "document" => self.end_preamble(),
            "comment" => self.drop_lines(length()),
            "abstract" | "thebibliography" => {
                self.end_preamble();
                self.matched(pattern!(r"^\{\w*\}"));
                let name = if environment == "abstract" { "Abstract" } else { "References" };
                self.text.push_str(name);
                self.outline.heading(&self.text, start..self.text.len(), SECTION, name);
            }
            "frame" if self.open() => self.groups.push(Group::Heading { level: FRAME, start }),
            "frame" | "itemize" | "center" => {}
            _ => {
                let is_code = pattern!(r"^(?:[vV]erbatim\*?|lstlisting|minted)$").is_match(environment);
                let code_bytes = if is_code { length() } else { 0 };
                self.text.extend(["\\begin{", environment, "}"]);
                self.copy(code_bytes);
                self.table = self.table.or(is_table(environment).then_some(start));
            }
        }
    }

    fn end(&mut self, environment: &str) {
        match environment {
            "document" => self.rest = "",
            "abstract" | "thebibliography" => self.outline.leave_level(&self.text, SECTION),
            "frame" => self.outline.leave_level(&self.text, FRAME),
            "comment" | "itemize" | "center" => {}
            _ => self.text.extend(["\\end{", environment, "}"]),
        }
        // Only a first row above a rule is a header.
        if let Some(start) = self.table.take_if(|_| is_table(environment))
            && let Some(found) =
                pattern!(r"^[^&]*\n([^\n&]*&[^\n]*?)\\\\\s*\\(?:hline|midrule)").captures(&self.text[start..])
        {
            self.outline.table(&self.text, start..self.text.len(), found[1].trim());
        }
    }

    fn end_preamble(&mut self) {
        if std::mem::take(&mut self.in_preamble) {
            self.outline.skip(&self.text, self.skipped_to..self.text.len());
        }
    }

    /// Takes what stands between a command and its text, such as `*[Short]{`, if there is a text.
    fn open(&mut self) -> bool {
        let found = self.matched(pattern!(r"^\*?(?:<[^<>\n]{0,20}>)? *(?:\[[^\[\]]*\])?\s?\{"));
        self.text.extend(found.iter().flat_map(|found| found[0].matches('\n')));
        found.is_some()
    }

    fn close(&mut self) {
        let name = |start: usize| {
            let text = &self.text[start..self.text.floor_char_boundary(start + 2000)];
            let unprinted =
                pattern!(r"\\(?:thanks|footnote)\{.*|\\\\(?:\[\w*\])?|\\(?:bf|it|bfseries|[lL]arge|LARGE|[hH]uge)\b");
            one_line(&unprinted.replace_all(&one_line(text), " "))
        };
        match self.groups.pop().unwrap_or(Group::Text("}")) {
            Group::Text(mark) => self.text.push_str(mark),
            Group::Heading { level, start } => {
                let name = name(start);
                self.outline.heading(&self.text, start..self.text.len(), level, &name);
            }
            Group::Title { start } => self.title = name(start),
            Group::Printed { start } => {
                self.outline.skip(&self.text, self.skipped_to.min(start)..start);
                self.skipped_to = self.text.len();
            }
        }
    }

    /// Takes the start of the source, if it matches.
    fn matched(&mut self, pattern: &regex::Regex) -> Option<regex::Captures<'a>> {
        let found = pattern.captures(self.rest)?;
        self.take(found.get_match().end());
        Some(found)
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn copy(&mut self, bytes: usize) {
        let taken = self.take(bytes);
        self.text.push_str(taken);
    }

    /// Leaves out text that is not printed, but for its line ends.
    fn drop_lines(&mut self, bytes: usize) {
        let taken = self.take(bytes);
        self.text.extend(taken.matches('\n'));
    }
}

fn is_table(environment: &str) -> bool {
    environment.starts_with("tabular") || environment == "longtable"
}
