//! Finds a paper's authors. A list that may lack some ends in "et al.".

use unicode_normalization::UnicodeNormalization;

use crate::body::words::one_line;
use crate::pattern;

const OTHERS: &str = "et al.";

/// The authors of the paper that has this `opening` and `title`, and these `lists` in its file's properties.
pub(super) fn of(opening: &str, title: &str, lists: &[Vec<String>]) -> Vec<String> {
    let (stored, printed) =
        (stored(lists, opening), cited(opening).or_else(|| byline(opening, title)).unwrap_or_default());
    // Some publishers store only the first author.
    match &stored[..] {
        _ if printed.iter().filter(|name| *name != OTHERS).count() > stored.len() => printed,
        [only] if printed.len() != 1 => {
            let alone =
                |line: &str| names_in(line).is_some_and(|names| names.len() == 1 && key(&names[0]) == key(only));
            let is_sole = printed.is_empty() && opening.lines().any(alone) && !opening.contains(OTHERS);
            stored.iter().cloned().chain((!is_sole).then(|| OTHERS.to_owned())).collect()
        }
        _ => stored,
    }
}

/// The longest of `lists` whose people are all named in `opening`, as the owner of an account need not be.
pub(super) fn stored(lists: &[Vec<String>], opening: &str) -> Vec<String> {
    let lists = lists.iter().filter_map(|list| {
        let names: Vec<String> = list.iter().map(|item| names_in(item)).collect::<Option<Vec<_>>>()?.concat();
        let page = key(opening);
        let is_printed = |name: &String| name.rsplit(' ').next().is_some_and(|surname| page.contains(&key(surname)));
        // An editor or a cited author shares a surname at most.
        let has_whole = names.iter().any(|name| page.contains(&key(name)));
        (has_whole && names.iter().all(is_printed)).then_some(names)
    });
    lists.max_by_key(Vec::len).unwrap_or_default()
}

/// `name` on one line, without unseen characters.
pub(super) fn tidy(name: &str) -> String {
    one_line(&name.replace(['\u{feff}', '\u{200b}'], "")).nfkc().collect()
}

/// The authors in the paper's own "Citation: Ames, B.; Cole, D. Title".
fn cited(opening: &str) -> Option<Vec<String>> {
    let start = pattern!(r"(?m)^\W*Citation\W*:\W*").find(opening)?.end();
    let citation = one_line(&opening[start..]);
    let (mut names, mut rest) = (Vec::new(), citation.as_str());
    while let Some(found) = pattern!(r"^([^,;:.0-9]{2,40}, (?:-?\p{L}{1,3}\.)+(?:, Jr\.)?)(;?) ").captures(rest) {
        names.push(tidy_accents(&found[1]));
        rest = &rest[found.get_match().end()..];
        if found[2].is_empty() {
            return Some(names);
        }
    }
    (!names.is_empty()).then(|| names.into_iter().chain([OTHERS.to_owned()]).collect())
}

/// A text that was taken from a PDF may have an accent in front of its letter.
fn tidy_accents(name: &str) -> String {
    let moved = |found: &regex::Captures| found[2].chars().chain(found[1].nfkd().last()).collect::<String>();
    tidy(&pattern!(r" ?([´¨˘˙˚˛˜˝¸])(\p{L})").replace_all(name, moved))
}

/// The names in the lines under the title.
fn byline(opening: &str, title: &str) -> Option<Vec<String>> {
    let (lines, title): (Vec<&str>, _) =
        (opening.lines().filter(|it| it.contains(char::is_alphabetic)).collect(), key(title));
    let title_end = |start: usize| {
        let mut rest = title.as_str();
        (start..lines.len())
            .map_while(|at| {
                Some((at, {
                    rest = rest.strip_prefix(&key(lines[at]))?;
                    rest
                }))
            })
            .find(|it| it.1.is_empty())
    };
    let under = &lines[(0..lines.len()).find_map(title_end)?.0 + 1..];
    let mut names: Vec<String> = under.iter().map_while(|line| names_in(line)).flatten().collect();
    let (byline, rest) = under.split_at(under.iter().take_while(|line| names_in(line).is_some()).count());
    // A subtitle in capitals has neither marks nor an address under it.
    let is_marked = |line: &&str| {
        pattern!(r"\p{L}[ ,]*(?:<sup>|\^)?[0-9¹²³*†]|(?:^|\p{Ll} )\p{Lu}\. |\p{Ll} \p{Lu} ").is_match(line)
    };
    let has_marks = byline.iter().any(is_marked);
    let has_address =
        rest.first().is_some_and(|line| pattern!(r"(?i)univers|department|institut|school|@").is_match(line));
    if names.is_empty() || !(has_marks || has_address) {
        return None;
    }
    // Names that a converter has parted at their icons are out of order, and more may stand over further addresses.
    let mut front =
        rest.iter().take_while(|line| !pattern!(r"(?i)^\W*(?:abstract|summary)").is_match(line) && line.len() < 400);
    let is_open = byline.last().is_some_and(|line| pattern!(r"(?:[,·&]|\band)\s*$").is_match(line));
    let has_more = front.any(|line| {
        (!has_marks || is_marked(line)) && line.starts_with(char::is_alphabetic) && names_in(line).is_some()
    });
    if is_open || has_more || byline.iter().any(|line| line.starts_with(',')) {
        names.truncate(1);
        names.push(OTHERS.to_owned());
    }
    Some(names)
}

/// The people that `line` lists, if it has nothing else but their marks and degrees.
fn names_in(line: &str) -> Option<Vec<String>> {
    let marks = pattern!(
        r"^[Bb]y |\b(?:on behalf of|for the) .*|</?sup>|\([^()]*\)|[0-9*∗†‡§¶#^_✉⁎☯\u{fffd}]|\b(?:Ph\.?D|M\.?D|MPH|MSc?|BSc?|ScD|DrPH|DSc|RDN?|RN|MA|MBBS|CSCS|Dr|Prof)\b\.?"
    );
    let line = tidy_accents(line);
    let line = marks.replace_all(&line, " ");
    let name = pattern!(
        r"^\p{Lu}[\p{L}.'’-]*(?: (?:\p{Lu}[\p{L}.'’-]*|d[aeiou]s?|del|de[nr]|v[ao]n|te[nr]|l[ae]|bin|[ae]l)){0,4} (?:\p{Ll}['’])?\p{Lu}[\p{L}'’-]+$"
    );
    let other = pattern!(
        r"(?i)\b(?:univers\w+|department|institut\w+|school|college|faculty|cent(?:er|re)|hospital|laborator\w+|association|society|group|research|review|study|trial|analysis|article|access|abstract|introduction|sciences?|journal|user|office|inc|the|of|for)\b"
    );
    let parts = pattern!(r"[,;·•|&]|\band\b").split(&line).map(|part| {
        // A letter after a name points to an address, and capitals are a degree.
        let part = one_line(&pattern!(r"(?:^| )[a-z](?: |$)").replace_all(part.trim(), " "));
        pattern!(r"^(?:\p{Lu}{2}\p{L}{0,4}|EdD|PsyD)$|^(.+ .*\p{Ll}) \p{Lu}{2}\p{L}{1,3}$")
            .replace(&part, "$1")
            .into_owned()
    });
    let names: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
    (!names.is_empty() && names.iter().all(|it| name.is_match(it) && !other.is_match(it))).then_some(names)
}

/// A text's letters alone, without case or accents.
pub(super) fn key(text: &str) -> String {
    text.nfkd().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
