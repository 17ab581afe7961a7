//! What a page's own styles make of an element: whether it shows, and whether it is struck out or raised.
//!
//! `cssparser` reads the rules and `scraper` matches them. Linked style sheets are not read.

use std::collections::HashMap;

use cssparser::{Delimiter, ParseError, Parser, Token};
use scraper::{ElementRef, Html, Selector};

use crate::pattern;

/// The width of the window, in pixels, for which a page's `@media` rules are judged.
const WINDOW_WIDTH: f32 = 1280.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Look {
    /// Nothing in it shows.
    pub is_gone: bool,
    /// It does not show, but an element in it may.
    pub is_invisible: bool,
    /// Its letters have no size. Mail puts that on wrappers, whose children have a size of their own.
    is_sizeless: bool,
    pub is_struck: bool,
    pub is_raised: bool,
}

impl Look {
    pub fn hides_text(self) -> bool {
        self.is_invisible || self.is_sizeless
    }

    pub fn revealed(self) -> Self {
        Self { is_gone: false, is_invisible: false, is_sizeless: false, ..self }
    }
}

/// What a declaration switches on or off.
#[derive(Clone, Copy)]
enum Switch {
    Undisplayed,
    Invisible,
    Sizeless,
    /// It has no height, which hides only what is also clipped.
    Flat,
    Clipped,
    OffScreen,
    Struck,
    Raised,
}

#[derive(Clone, Copy)]
struct Setting {
    switch: Switch,
    is_on: bool,
    is_important: bool,
}

struct Rule {
    selector: Selector,
    /// How many ids, classes and names the selector has, and then the rule's place. The highest wins.
    rank: [usize; 4],
    settings: Vec<Setting>,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// By a name, class or id that an element must have to match, so that few are tried on each.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
    /// Whether there are linked rules too, which may give any class a size.
    is_partial: bool,
}

impl Sheet {
    pub fn of(page: &Html) -> Self {
        let mut sheet = Self::default();
        for element in page.root_element().descendent_elements() {
            match element.value().name() {
                "link" => sheet.is_partial |= element.attr("rel").is_some_and(|kind| kind.contains("stylesheet")),
                "style" if is_for_screen(element.attr("media").unwrap_or_default()) => {
                    sheet.add_rules(&mut Parser::new(&element.text().collect::<String>()));
                }
                _ => {}
            }
        }
        sheet
    }

    pub fn hides(&self, element: ElementRef) -> bool {
        self.look(element, Look::default()).is_gone
    }

    /// The look of `element`, whose parent has the look `above`.
    pub fn look(&self, element: ElementRef, above: Look) -> Look {
        let (own, name) = (element.value(), element.value().name());
        let keys = ["", name].into_iter().chain(own.id()).chain(own.classes());
        let rules = keys.filter_map(|key| self.rules.get(key)).flatten().filter(|it| it.selector.matches(&element));
        let mut settings: Vec<_> = rules.flat_map(|rule| rule.settings.iter().map(|it| (*it, rule.rank))).collect();
        if let Some(style) = own.attr("style") {
            settings.extend(declarations(&mut Parser::new(style)).into_iter().map(|it| (it, [usize::MAX; 4])));
        }
        settings.sort_by_key(|(setting, rank)| (setting.is_important, *rank));
        let mut switches = [None; 8];
        for (setting, _) in settings {
            switches[setting.switch as usize] = Some(setting.is_on);
        }
        let is = |switch: Switch, otherwise: bool| switches[switch as usize].unwrap_or(otherwise);

        // A page often hides a check box and draws its own, which shows the same state.
        if name == "input" && own.attr("hidden").is_none() && own.attr("type") != Some("text") {
            return Look { is_invisible: above.is_invisible, ..Look::default() };
        }
        let has_own_size =
            matches!(name, "table" | "font" | "button") || self.is_partial && own.attr("class").is_some();
        let is_struck = matches!(name, "s" | "del" | "strike")
            || own.classes().any(|class| matches!(class, "line-through" | "text-decoration-line-through"));
        Look {
            is_gone: own.attr("hidden").is_some()
                || is(Switch::Undisplayed, false)
                || is(Switch::OffScreen, false)
                || is(Switch::Flat, false) && is(Switch::Clipped, false),
            is_invisible: is(Switch::Invisible, above.is_invisible),
            is_sizeless: is(Switch::Sizeless, above.is_sizeless && !has_own_size),
            is_struck: is_struck || is(Switch::Struck, false),
            is_raised: name == "sup" || is(Switch::Raised, false),
        }
    }

    fn add_rules(&mut self, input: &mut Parser) {
        let mut start = input.position();
        loop {
            let end = input.position();
            match input.next_including_whitespace_and_comments() {
                Ok(Token::CurlyBracketBlock) => {}
                Ok(Token::Semicolon | Token::CDO | Token::CDC) => {
                    start = input.position();
                    continue;
                }
                Ok(Token::ParenthesisBlock | Token::SquareBracketBlock | Token::Function(_)) => {
                    block(input, |_| {});
                    continue;
                }
                Ok(_) => continue,
                Err(_) => return,
            }
            let head = pattern!(r"(?s)/\*.*?\*/").replace_all(input.slice(start..end), "");
            block(input, |inner| match head.trim().strip_prefix('@').map(str::to_lowercase) {
                None => self.add_rule(&head, &declarations(inner)),
                Some(kind) if kind.strip_prefix("media").map_or(kind.starts_with("layer"), is_for_screen) => {
                    self.add_rules(inner);
                }
                Some(_) => {}
            });
            start = input.position();
        }
    }

    fn add_rule(&mut self, selectors: &str, settings: &[Setting]) {
        if settings.is_empty() {
            return;
        }
        // What shows once a tab or a fold is opened is content, so such a rule holds always, and only to show.
        let opened = pattern!(
            r#"(?x) ([\w\])]) (?: :(?:checked|target|focus-within|focus|hover)
              | \.(?:is-)?(?:active|open|opened|show|shown|selected|current|expanded|visible)
              | \[(?:open|aria-(?:expanded|selected)=["']?true["']?)\] ) ($|[^\w-])"#
        );
        for written in
            Parser::new(selectors).parse_comma_separated_ignoring_errors(|it| Ok::<_, ParseError<()>>(rest(it)))
        {
            let (key, [ids, classes, names]) = weigh(written);
            self.count += 1;
            let rank = [ids, classes, names, self.count];
            self.insert(key, written, rank, settings.to_vec());
            if opened.is_match(written) {
                let always = opened.replace_all(written, "$1$2");
                let shows = |it: &Setting| !it.is_on && !matches!(it.switch, Switch::Struck | Switch::Raised);
                self.insert(weigh(&always).0, &always, rank, settings.iter().copied().filter(shows).collect());
            }
        }
    }

    fn insert(&mut self, key: String, selector: &str, rank: [usize; 4], settings: Vec<Setting>) {
        if let Ok(selector) = Selector::parse(selector) {
            self.rules.entry(key).or_default().push(Rule { selector, rank, settings });
        }
    }
}

/// Hands the block that has just opened to `read`, and goes past its end.
fn block<'i>(input: &mut Parser<'i>, read: impl FnOnce(&mut Parser<'i>)) {
    let whole = |inner: &mut Parser<'i>| {
        read(inner);
        Ok::<_, ParseError<()>>(rest(inner))
    };
    // A block that nests too deep is passed over.
    input.parse_nested_block(whole).ok();
}

/// All that is left of `input`.
fn rest<'i>(input: &mut Parser<'i>) -> &'i str {
    let start = input.position();
    while input.next().is_ok() {}
    input.slice_from(start).trim()
}

/// The last name, class or id that a selector asks of the element itself, and how many ids, classes and names it has.
fn weigh(selector: &str) -> (String, [usize; 3]) {
    let (mut key, mut counts, mut sign) = (String::new(), [0; 3], None);
    let mut input = Parser::new(selector);
    while let Ok(token) = input.next_including_whitespace() {
        match (token, sign.take()) {
            (Token::IDHash(id), _) => (key, counts[0]) = (id.to_string(), counts[0] + 1),
            (Token::Ident(class), Some('.')) => (key, counts[1]) = (class.to_string(), counts[1] + 1),
            (Token::Ident(_) | Token::Function(_), Some(_)) | (Token::SquareBracketBlock, _) => counts[1] += 1,
            (Token::Ident(name), None) => (key, counts[2]) = (name.to_lowercase(), counts[2] + 1),
            (Token::Delim('.'), _) => sign = Some('.'),
            (Token::Colon, _) => sign = Some(':'),
            _ => key.clear(),
        }
    }
    (key, counts)
}

/// Whether a list of media queries holds in a desktop's window. One that asks about more than the width does not.
fn is_for_screen(queries: &str) -> bool {
    let holds = |condition: &str| match pattern!(r"^\(\s*(min|max)-(?:device-)?width\s*:\s*([0-9.]+)(px|r?em)?\s*\)$")
        .captures(condition)
    {
        Some(found) => {
            let unit = if condition.contains("em") { 16.0 } else { 1.0 };
            found[2].parse().is_ok_and(|width: f32| (width * unit <= WINDOW_WIDTH) == (&found[1] == "min"))
        }
        None => matches!(condition.trim_start_matches("only "), "" | "all" | "screen" | "not print"),
    };
    queries.to_lowercase().split(',').any(|query| pattern!(r"\band\b").split(query).map(str::trim).all(holds))
}

fn declarations(input: &mut Parser) -> Vec<Setting> {
    let mut settings = Vec::new();
    while !input.is_exhausted() {
        let declaration = input.parse_until_after(Delimiter::Semicolon, |input| {
            let name = input.expect_ident()?.to_lowercase();
            input.expect_colon()?;
            Ok::<_, ParseError<()>>((name, rest(input).to_lowercase()))
        });
        settings.extend(declaration.ok().and_then(|(name, value)| setting(&name, &value)));
    }
    settings
}

fn setting(name: &str, value: &str) -> Option<Setting> {
    let (value, is_important) = value.split_once('!').map_or((value, false), |(value, _)| (value.trim(), true));
    let is_zero = || pattern!(r"^(?:0+\.?0*|\.0+)(?:[a-z]*|%)(?:$|[\s/])").is_match(value);
    let (switch, is_on) = match name {
        _ if matches!(value, "" | "inherit") => return None,
        "display" => (Switch::Undisplayed, value == "none"),
        "visibility" => (Switch::Invisible, matches!(value, "hidden" | "collapse")),
        // A share of no size is no size.
        "font-size" if !is_zero() && pattern!(r"[0-9](?:em|%)$").is_match(value) => return None,
        "font-size" | "font" => (Switch::Sizeless, is_zero()),
        "height" | "max-height" => (Switch::Flat, is_zero()),
        "overflow" | "overflow-y" => (Switch::Clipped, value == "hidden"),
        "left" | "top" => (Switch::OffScreen, pattern!(r"^-(?:[0-9]{4,}px|[0-9]{3,}r?em)$").is_match(value)),
        "text-decoration" | "text-decoration-line" => (Switch::Struck, value.contains("line-through")),
        "vertical-align" => (Switch::Raised, value == "super"),
        _ => return None,
    };
    Some(Setting { switch, is_on, is_important })
}
