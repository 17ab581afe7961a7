//! Finds the paths that a change names in its free text, and tells whether one of them means a given file.

use std::ops::Range;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use pincite_read::pattern;
use schemars::JsonSchema;
use serde::Serialize;

use super::change::Change;
use crate::folder::Folder;
use crate::markdown;
use crate::paths;

/// How a mention means a file, surest first. `delta`: the file is a spec that the change has a delta for. `inside`: the
/// change names something in the folder that was asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "MentionKind")]
pub(crate) enum Kind {
    Delta,
    File,
    Suffix,
    Glob,
    Folder,
    Name,
    Inside,
}

/// Where a mention stands, most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    /// Under a heading such as Impact, whose purpose is to list what changes.
    Impact,
    Tasks,
    /// In a sentence that speaks of changing something, or at the start of a list item.
    Prose,
    /// In any other sentence.
    Cited,
    /// In a code example.
    Example,
    /// Under Non-goals, or after words such as "no changes to".
    RuledOut,
}

#[derive(Debug)]
pub(crate) struct Mention {
    /// As written, without quotes, line numbers and a leading `./`.
    pub text: String,
    pub place: Place,
    pub(super) line: usize,
    pub(super) folded: String,
    glob: Option<GlobMatcher>,
}

#[derive(Debug)]
pub(crate) struct Mentions {
    pub(super) lines: Vec<String>,
    pub all: Vec<Mention>,
}

impl Change<'_> {
    /// What each of its documents names, with the document's path.
    pub fn mentions(&self) -> Vec<(String, Arc<Mentions>)> {
        let documents = [("proposal.md", Place::Prose), ("tasks.md", Place::Tasks), ("design.md", Place::Prose)];
        let read = |(name, place)| {
            let path = self.file(name);
            self.openspec.view.load(&path, |text| Ok(Mentions::parse(&text, place))).map(|mentions| (path, mentions))
        };
        documents.into_iter().filter_map(read).collect()
    }
}

/// The file or folder that a caller asks about.
pub(crate) struct Target<'a> {
    folder: &'a Folder,
    pub(super) path: &'a str,
    pub(super) folded: String,
}

impl<'a> Target<'a> {
    pub fn new(folder: &'a Folder, path: &'a str) -> Self {
        Self { folder, path, folded: path.to_lowercase() }
    }
}

impl Mentions {
    fn parse(text: &str, usual_place: Place) -> Self {
        let impact =
            pattern!(r"(?i)\bimpact|\baffected\b|\bfiles? (to|changed?|modified)|(new|modified|changed) files");
        let out_of_scope = pattern!(
            r"(?i)non-?goals?|out[ -]of[ -]scope|not in scope|unaffected|not affected|(does ?n.t|does not) change"
        );
        let lines = markdown::lines(text);
        let mut all = Vec::new();
        // The places that the enclosing headings set, with their levels. A bold label is the innermost level.
        let mut scopes: Vec<(usize, Place)> = Vec::new();
        for line in &lines {
            let label = line
                .text
                .trim_end()
                .strip_prefix("**")
                .filter(|rest| !line.fenced && rest.trim_end_matches(':').ends_with("**"));
            if let Some((level, title)) = line.heading().or(label.map(|label| (7, label))) {
                scopes.retain(|(outer, _)| *outer < level);
                // "Goals / Non-Goals" holds both, under labels of their own.
                if out_of_scope.is_match(title) && !title.to_lowercase().starts_with("goals") {
                    scopes.push((level, Place::RuledOut));
                } else if impact.is_match(title) && level > 1 {
                    scopes.push((level, Place::Impact));
                }
            }
            let place = scopes.last().map_or(if line.fenced { Place::Example } else { usual_place }, |scope| scope.1);
            for (found, is_denied) in candidates(line.text) {
                let place = match place {
                    _ if is_denied => Place::RuledOut,
                    Place::Prose if !tells_of_work(line.text, found.range()) => Place::Cited,
                    _ => place,
                };
                all.extend(Mention::new(found.as_str(), line.number, place));
            }
        }
        Self { lines: lines.iter().map(|line| line.text.to_owned()).collect(), all }
    }
}

/// Whether the mention heads its line, or its sentence has a verb of change.
fn tells_of_work(line: &str, mention: Range<usize>) -> bool {
    let verb = pattern!(concat!(
        r"(?i)\b(?:(?:add|edit|extend|extract|implement|refactor|export|adjust|convert|insert|register)(?:s|ed|ing)?",
        r"|(?:updat|creat|mov|renam|remov|delet|replac|introduc|migrat|wir|defin|revis)(?:e|es|ed|ing)",
        r"|modif(?:y|ies|ied|ying)|rewrit(?:e|es|ten|ing)|splits?|puts?|drops?|gains?|new|lives? in|go(?:es)? in)\b",
        r"|^\W*(?:change|fix|write|make)\b|\b(?:changes?|fix) (?:is |are )?(?:in|to)\b|\bwill change\b",
    ));
    let code = pattern!(r"`[^`]*`|\S+/\S+");
    let (before, after) = (&line[..mention.start], &line[mention.end..]);
    let start = before.rfind(". ").map_or(0, |stop| stop + 1);
    let end = if line[..mention.end].ends_with('.') { Some(0) } else { after.find(". ") };
    let end = end.map_or(line.len(), |stop| mention.end + stop);
    let heads_item = !before.contains(char::is_alphabetic) && before.contains(['-', '*', '#', '|', '.']);
    heads_item || verb.is_match(&code.replace_all(&line[start..end], " "))
}

/// The stretches of a line that may be paths, each with whether its sentence denies changing it.
fn candidates(line: &str) -> Vec<(regex::Match<'_>, bool)> {
    let span = pattern!(r#"`[^`]+`|"[^"]+""#);
    let any_word = pattern!(r"(?:\{[^{}\s]*\}|[^\s`'\x22“”(),;|—–→\[\]])+");
    // A file whose folders have spaces in their names, without quotes: `Assets/Third Party/Thing.cs`.
    let spaced = pattern!(r"[\w.-]+/(?:[\w.-]+(?: [A-Z0-9][\w.-]*){0,3}/)+[\w.*-]*");
    let denial = pattern!(concat!(
        r"(?i)\b(?:no (?:code )?(?:changes?|edits?|modifications?)(?: (?:is|are))?(?: (?:needed|required))? (?:to|in)",
        r"|(?:do(?:es)? not|will not|must not|don't|doesn't|won't|never) (?:change|modify|touch|edit)",
        r"|without (?:changing|modifying|touching|editing))\b.*?(?:[.;:] |, but | — |$)",
        r"|[^\s]+ (?:is|are|stays?|remains?) (?:unchanged|untouched|not (?:changed|modified|touched))",
    ));
    // A command runs the files that it names, and changes none.
    let command = pattern!(r"(?i)\b(?:re-?)?run:? `[^` ]+ [^`]+`");
    let commands: Vec<_> = command.find_iter(line).map(|command| command.range()).collect();
    let denials: Vec<_> = denial.find_iter(line).map(|denial| denial.range()).collect();
    let with_spaces = span.find_iter(line).chain(spaced.find_iter(line)).filter(|span| span.as_str().contains(' '));
    // `pnpm test/unit` is a command, not a path with a space in it.
    let with_spaces =
        with_spaces.filter(|span| span.as_str().split(' ').next().is_some_and(|first| first.contains('/')));
    // Spans keep what words are split at, as in `app/(shop)/[id]/page.tsx`.
    let bracketed =
        span.find_iter(line).filter(|span| span.as_str().contains(['(', '[']) && !span.as_str().contains(' '));
    let wholes: Vec<_> = with_spaces.chain(bracketed.filter(|span| span.as_str().contains('/'))).collect();
    // The pieces of a whole path would match files that it does not mean.
    let is_piece = |word: &regex::Match| {
        wholes.iter().any(|whole| whole.range().contains(&word.start()) && word.as_str().ends_with('/'))
    };
    let words: Vec<_> = any_word.find_iter(line).filter(|word| !is_piece(word)).collect();
    let found = wholes.into_iter().chain(words);
    found
        .filter(|found| commands.iter().all(|command| !command.contains(&found.start())))
        .filter(|found| {
            let is_quoted = line[..found.start()].ends_with('`') && line[found.end()..].starts_with('`');
            is_quoted
                || found.as_str().trim_end_matches('.').contains(['/', '\\', '.'])
                || is_type_name(found.as_str().trim_matches(['*', '.', ':']))
        })
        .map(|found| (found, denials.iter().any(|denial| denial.contains(&found.start()))))
        .collect()
}

/// A name such as `InventoryGrid`, which in many languages is its file's name too.
fn is_type_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
        && word.chars().all(char::is_alphanumeric)
        && word.chars().zip(word.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase())
}

impl Mention {
    fn new(written: &str, line: usize, place: Place) -> Option<Self> {
        let position = pattern!(r"(?::+[\w~-]+|#[\w-]+)+$");
        if written.contains("://") || written.len() > 400 {
            return None;
        }
        let mut text = written.trim_matches(['`', '"']).trim_end_matches(['.', ':', '!', '?']);
        // Emphasis, unless the stars belong to a glob.
        for stars in ["**", "*"] {
            if let Some(rest) = text.strip_prefix(stars).filter(|rest| rest.starts_with(char::is_alphanumeric)) {
                text = rest
                    .strip_suffix(stars)
                    .map_or(if stars == "**" { rest } else { text }, |inner| inner.trim_end_matches(':'));
            }
        }
        text = text.strip_suffix("**").filter(|rest| !rest.ends_with('/')).unwrap_or(text).trim_end_matches(':');
        let text = position.replace(text, "").replace('\\', "/");
        let mut text = text.as_str();
        while let Some(rest) = ["./", "../", "@/", "/", "@"].iter().find_map(|start| text.strip_prefix(start)) {
            text = rest;
        }
        if !text.contains(char::is_alphanumeric) {
            return None;
        }
        let folded = text.trim_end_matches('/').to_lowercase();
        let glob = text.contains(['*', '{']).then(|| GlobBuilder::new(&folded).literal_separator(true).build().ok());
        Some(Self {
            text: text.to_owned(),
            place,
            line,
            glob: glob.flatten().map(|glob| glob.compile_matcher()),
            folded,
        })
    }

    /// Whether it is a plain file path or file name, as opposed to a folder, a glob or a type.
    pub fn is_file(&self) -> bool {
        self.glob.is_none() && !self.text.ends_with('/') && paths::file_name(&self.text).contains('.')
    }

    pub fn means(&self, target: &Target) -> Option<Kind> {
        let (path, mention) = (target.folded.as_str(), self.folded.as_str());
        let is_listed = self.place == Place::Impact || self.place == Place::RuledOut;
        // Each way to read the path from one of its folders on, the whole path first.
        let tails = || std::iter::once(path).chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        // `README.md` means the project's own, if it has one, and not every file of that name.
        let is_anchored = || target.folder.exists(self.text.split(['*', '{']).next().unwrap_or_default());

        if let Some(glob) = &self.glob {
            // In prose, `*.md` describes a format and `src/**` an example, not files to be edited.
            let literal = mention.rsplit_once('.').map_or(mention, |(start, _)| start);
            let literal_parts = literal.split('/').filter(|part| part.contains(char::is_alphanumeric)).count();
            if !is_listed
                && (self.place == Place::Example || literal_parts < if self.place == Place::Tasks { 1 } else { 2 })
            {
                return None;
            }
            if !mention.contains('/') {
                return glob.is_match(paths::file_name(path)).then_some(Kind::Glob);
            }
            // People write `templates/*` for everything in the folder, at any depth.
            let fits =
                |tail: &str| glob.is_match(tail) || tail.match_indices('/').any(|(at, _)| glob.is_match(&tail[..at]));
            let floats = || mention.starts_with(['*', '{']) || !is_anchored();
            return (fits(path) || tails().any(fits) && floats()).then_some(Kind::Glob);
        }
        if mention == path {
            let is_word = !self.text.contains(['/', '.']) && target.folder.is_folder(target.path);
            return (is_listed || !is_word).then_some(Kind::File);
        }
        if tails().any(|tail| tail == mention) && !self.text.ends_with('/') {
            let kind = if mention.contains('/') { Kind::Suffix } else { Kind::Name };
            let is_telling = kind == Kind::Suffix || self.place != Place::Example && mention.contains('.');
            return (is_telling && !is_anchored()).then_some(kind);
        }
        if self.place == Place::Example {
            return None;
        }
        if self.text.contains('/') && tails().any(|tail| paths::is_within(tail, mention)) {
            let from_top = paths::is_within(path, mention);
            // A lone `src/` or `commands/` says too little, unless the change lists it.
            let is_telling = is_listed || mention.contains('/') || from_top && self.place == Place::Tasks;
            return (is_telling && (from_top || !is_anchored())).then_some(Kind::Folder);
        }
        let type_name = self.text.split('.').next().unwrap_or_default();
        if is_type_name(type_name) && type_name == paths::stem(target.path) {
            // `Grid.Add` names a member of the type, while `Grid.prefab` is another file.
            let is_member = self.text.split('.').nth(1).is_none_or(|rest| rest.starts_with(char::is_uppercase));
            return is_member.then_some(Kind::Name);
        }
        (path.is_empty() && mention.contains('/') || paths::is_within(mention, path)).then_some(Kind::Inside)
    }
}
