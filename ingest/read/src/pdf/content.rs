//! Follows a page's drawing instructions to find where each glyph lands.
//!
//! `pdf_extract` has such a loop too, but it does not tell fonts apart, misplaces the text of forms, ignores two of the
//! four ways to show text, and panics on colours.

use std::collections::HashMap;
use std::rc::Rc;

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, decode_text_string};

use super::file::{dictionary, get, name, numbers, unpack};
use super::font::{Font, plain};
use super::fragments::{Fragment, Fragments, Glyph};
use crate::contents::ReadError;
use crate::limits;

const MAX_FORM_DEPTH: usize = 16;

#[derive(Default)]
pub(super) struct Page {
    /// In the order in which they are drawn.
    pub fragments: Vec<Fragment>,
    /// Width and height.
    pub size: [f32; 2],
    pub has_picture: bool,
    pub is_damaged: bool,
    /// Whether most of its glyphs have no known text.
    pub is_garbled: bool,
}

type Matrix = [f32; 6];

const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

/// `first`, and then `second`.
fn chain(first: Matrix, second: Matrix) -> Matrix {
    let row = |x: f32, y: f32| [x * second[0] + y * second[2], x * second[1] + y * second[3]];
    let (across, up, origin) = (row(first[0], first[1]), row(first[2], first[3]), row(first[4], first[5]));
    [across[0], across[1], up[0], up[1], origin[0] + second[4], origin[1] + second[5]]
}

fn shift(x: f32, y: f32) -> Matrix {
    [1.0, 0.0, 0.0, 1.0, x, y]
}

/// Left, bottom, right and top.
type Bounds = [f32; 4];

const NOWHERE: Bounds = [f32::MAX, f32::MAX, f32::MIN, f32::MIN];

/// `bounds`, grown to hold each pair of `coordinates`.
fn including(mut bounds: Bounds, coordinates: &[f32], to_page: Matrix) -> Bounds {
    for &[x, y] in coordinates.as_chunks().0 {
        let [.., x, y] = chain(shift(x, y), to_page);
        bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
    }
    bounds
}

fn corners([left, bottom, right, top]: Bounds) -> [f32; 8] {
    [left, bottom, right, bottom, right, top, left, top]
}

#[derive(Clone, Default)]
struct State {
    to_page: Matrix,
    /// Where the next glyph goes, and where its line began.
    pen: Matrix,
    line: Matrix,
    font: Option<Rc<Font>>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
    /// Text that is filled and stroked passes for bold.
    is_stroked: bool,
    /// Outside it nothing shows, such as the rest of a page that a figure was cropped from.
    clip: Bounds,
}

impl State {
    fn new_line(&mut self, x: f32, y: f32) {
        self.line = chain(shift(x, y), self.line);
        self.pen = self.line;
    }

    fn clip_to(&mut self, bounds: Bounds) {
        let old = self.clip;
        self.clip = [old[0].max(bounds[0]), old[1].max(bounds[1]), old[2].min(bounds[2]), old[3].min(bounds[3])];
    }

    fn advance(&mut self, distance: f32) {
        self.pen = chain(shift(distance * self.stretch, 0.0), self.pen);
    }
}

pub(super) struct Reader<'a> {
    document: &'a Document,
    fonts: HashMap<*const Dictionary, Rc<Font>>,
    /// Forms with no text, such as a logo on every page or each dot of a chart.
    wordless: HashMap<*const Dictionary, bool>,
    /// How many more bytes may be unpacked. A form counts each time that it is drawn.
    room: u64,
    page: Page,
    fragments: Fragments,
    /// The page's glyphs with and without a known text.
    known: usize,
    unknown: usize,
    /// What the file says that the glyphs being drawn stand for. The first of them takes it.
    actual_text: Option<String>,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            fonts: HashMap::new(),
            wordless: HashMap::new(),
            room: limits::MAX_UNPACKED_BYTES,
            page: Page::default(),
            fragments: Fragments::default(),
            known: 0,
            unknown: 0,
            actual_text: None,
        }
    }

    pub fn page(&mut self, id: ObjectId) -> Result<Page, ReadError> {
        let document = self.document;
        let inherited = |key: &[u8]| {
            let above =
                std::iter::successors(document.get_dictionary(id).ok(), |it| dictionary(document, it, b"Parent"));
            above.take(64).find_map(|node| get(document, node, key))
        };
        let edges = numbers(document, inherited(b"CropBox").or_else(|| inherited(b"MediaBox")));
        let [left, bottom, right, top] = edges.try_into().unwrap_or([0.0, 0.0, 612.0, 792.0]);
        self.page = Page { size: [(right - left).abs(), (top - bottom).abs()], ..Page::default() };
        (self.known, self.unknown, self.actual_text) = (0, 0, None);

        let mut content = Vec::new();
        for part in document.get_page_contents(id) {
            let stream = document.get_object(part).and_then(Object::as_stream).ok();
            let data = stream.map(|stream| unpack(stream, &mut self.room)).transpose()?.flatten();
            self.page.is_damaged |= data.is_none();
            content.extend(data.unwrap_or_default());
            content.push(b'\n');
        }
        let to_page = shift(-left.min(right), -bottom.min(top));
        let clip = [0.0, 0.0, self.page.size[0], self.page.size[1]];
        let state = State { to_page, clip, pen: IDENTITY, line: IDENTITY, stretch: 1.0, ..State::default() };
        self.draw(&content, inherited(b"Resources").and_then(|it| it.as_dict().ok()), state, 0)?;
        self.page.fragments = std::mem::take(&mut self.fragments).finish();
        self.page.is_garbled = self.unknown > self.known.max(10);
        Ok(std::mem::take(&mut self.page))
    }

    fn draw(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State,
        depth: usize,
    ) -> Result<(), ReadError> {
        let document = self.document;
        let resource = |kind: &[u8], key: &[u8]| get(document, dictionary(document, resources?, kind)?, key);
        let (mut saved, mut marks, mut path) = (Vec::new(), Vec::new(), NOWHERE);
        for Operation { operator, operands } in self.decode(content) {
            let values: Vec<f32> = operands.iter().filter_map(|operand| operand.as_float().ok()).collect();
            match (operator.as_str(), values.as_slice(), operands.as_slice()) {
                ("q", ..) => saved.push(state.clone()),
                ("Q", ..) => {
                    state = saved.pop().map_or(state.clone(), |old| State { pen: state.pen, line: state.line, ..old });
                }
                ("cm", six, _) => state.to_page = chain(six.try_into().unwrap_or(IDENTITY), state.to_page),
                ("re", &[x, y, width, height], _) => {
                    path = including(path, &corners([x, y, x + width, y + height]), state.to_page);
                }
                ("m" | "l" | "c" | "v" | "y", points, _) => path = including(path, points, state.to_page),
                ("W" | "W*", ..) if path[0] <= path[2] => state.clip_to(path),
                ("n" | "S" | "s" | "f" | "F" | "f*" | "B" | "B*" | "b" | "b*", ..) => path = NOWHERE,
                ("BT" | "Tm", six, _) => {
                    state.line = six.try_into().unwrap_or(IDENTITY);
                    state.pen = state.line;
                }
                ("Td", &[x, y], _) => state.new_line(x, y),
                ("TD", &[x, y], _) => {
                    state.leading = -y;
                    state.new_line(x, y);
                }
                ("Tc", &[spacing], _) => state.letter_spacing = spacing,
                ("Tw", &[spacing], _) => state.word_spacing = spacing,
                ("Tz", &[percent], _) => state.stretch = percent / 100.0,
                ("TL", &[leading], _) => state.leading = leading,
                ("Ts", &[rise], _) => state.rise = rise,
                ("Tr", &[mode], _) => state.is_stroked = mode as u8 == 2,
                ("Tf", &[size], [Object::Name(key), ..]) => {
                    state.font = Some(self.font(resource(b"Font", key).and_then(|font| font.as_dict().ok()))?);
                    state.size = size;
                }
                ("T*" | "'" | "\"", ..) => {
                    if let &[words, letters] = values.as_slice() {
                        (state.word_spacing, state.letter_spacing) = (words, letters);
                    }
                    state.new_line(0.0, -state.leading);
                    self.show(operands.last_chunk::<1>().map_or(&[], |last| last), &mut state);
                }
                ("TJ", _, [Object::Array(parts)]) => self.show(parts, &mut state),
                ("Tj", ..) => self.show(&operands, &mut state),
                ("BDC" | "BMC", ..) => {
                    let actual = operands.last().and_then(|it| it.as_dict().ok()?.get(b"ActualText").ok());
                    let actual = actual.and_then(|text| decode_text_string(text).ok());
                    marks.push(actual.is_some());
                    self.actual_text = actual.map(|text| plain(&text, false)).or(self.actual_text.take());
                }
                ("EMC", ..) if marks.pop() == Some(true) => self.actual_text = None,
                ("BI", ..) => self.page.has_picture = true,
                ("Do", _, [Object::Name(key)]) => {
                    self.draw_object(resource(b"XObject", key), resources, &state, depth)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn draw_object(
        &mut self,
        object: Option<&'a Object>,
        resources: Option<&'a Dictionary>,
        state: &State,
        depth: usize,
    ) -> Result<(), ReadError> {
        let Some(form) = object.and_then(|object| object.as_stream().ok()) else { return Ok(()) };
        let key = std::ptr::from_ref(&form.dict);
        if name(self.document, &form.dict, b"Subtype") != Some(b"Form") {
            self.page.has_picture = true;
            return Ok(());
        } else if let Some(has_picture) = self.wordless.get(&key) {
            self.page.has_picture |= has_picture;
            return Ok(());
        } else if depth >= MAX_FORM_DEPTH {
            return Err(ReadError::Failed(format!(
                "its drawings nest deeper than the limit of {MAX_FORM_DEPTH} levels; export it again"
            )));
        }
        let matrix = numbers(self.document, get(self.document, &form.dict, b"Matrix")).try_into().unwrap_or(IDENTITY);
        let mut state = State { to_page: chain(matrix, state.to_page), ..state.clone() };
        if let Ok(edges) = numbers(self.document, get(self.document, &form.dict, b"BBox")).try_into() {
            state.clip_to(including(NOWHERE, &corners(edges), state.to_page));
        }
        let content = unpack(form, &mut self.room)?.unwrap_or_default();
        let glyphs = self.known + self.unknown;
        self.draw(&content, dictionary(self.document, &form.dict, b"Resources").or(resources), state, depth + 1)?;
        if self.known + self.unknown == glyphs {
            self.wordless.insert(key, self.page.has_picture);
        }
        Ok(())
    }

    /// The library stops at the first thing that it cannot parse, so then each text object is tried alone.
    fn decode(&mut self, content: &[u8]) -> Vec<Operation> {
        if let Ok(content) = Content::decode_strict(content) {
            return content.operations;
        }
        let pattern = |source| regex::bytes::Regex::new(source).expect("the pattern is valid");
        let content = pattern(r"(?s-u)\bBI\s+/.*?\sID\s.*?\sEI\s|(?m:^[ \t]*%[^\r\n]*)").replace_all(content, b" ");
        if let Ok(content) = Content::decode_strict(&content) {
            return content.operations;
        }
        let mut starts: Vec<usize> = pattern(r"(?-u)\s(?:BT|q|Q)\s").find_iter(&content).map(|it| it.start()).collect();
        starts.insert(0, 0);
        starts.push(content.len());
        let mut operations = Vec::new();
        for part in starts.windows(2).map(|ends| &content[ends[0]..ends[1]]) {
            self.page.is_damaged |= part.trim_ascii_start().starts_with(b"BT") && Content::decode_strict(part).is_err();
            operations.extend(Content::decode(part).into_iter().flat_map(|content| content.operations));
        }
        operations
    }

    /// A font that is missing reads as a plain one, as it does in a viewer.
    fn font(&mut self, font: Option<&Dictionary>) -> Result<Rc<Font>, ReadError> {
        let key = font.map_or(std::ptr::null(), std::ptr::from_ref);
        if !self.fonts.contains_key(&key) {
            let font = Font::new(self.document, font.unwrap_or(&Dictionary::new()), &mut self.room)?;
            self.fonts.insert(key, Rc::new(font));
        }
        Ok(Rc::clone(&self.fonts[&key]))
    }

    fn show(&mut self, parts: &[Object], state: &mut State) {
        let Some(font) = state.font.clone() else { return };
        for part in parts {
            let Object::String(bytes, _) = part else {
                state.advance(-part.as_float().unwrap_or(0.0) / 1000.0 * state.size);
                continue;
            };
            font.letters(bytes, |letter| {
                let actual = self.actual_text.as_mut().map(std::mem::take);
                let text = actual.as_deref().or(letter.text);
                *if text.is_some() { &mut self.known } else { &mut self.unknown } += 1;
                let scaled = [state.size * state.stretch, 0.0, 0.0, state.size, 0.0, state.rise];
                self.place(
                    chain(chain(scaled, state.pen), state.to_page),
                    text.unwrap_or_default(),
                    letter.width,
                    state,
                    &font,
                );
                let word_spacing = if letter.is_space { state.word_spacing } else { 0.0 };
                state.advance(letter.width * state.size + state.letter_spacing + word_spacing);
            });
        }
    }

    /// Adds a glyph, in the coordinates of the page turned so that the glyph is upright. Slanting text is a watermark.
    fn place(&mut self, matrix: Matrix, text: &str, width: f32, state: &State, font: &Font) {
        let [page_width, page_height] = self.page.size;
        let [run_x, run_y, up_x, up_y, across, up] = matrix;
        let length = run_x.hypot(run_y);
        let size = (run_x * up_y - run_y * up_x).abs() / length * font.scale;
        let [left, bottom, right, top] = state.clip;
        let (middle_x, middle_y, slack) = (across + 0.3 * (run_x + up_x), up + 0.3 * (run_y + up_y), 0.4 * size);
        let shows =
            (left - slack..right + slack).contains(&middle_x) && (bottom - slack..top + slack).contains(&middle_y);
        if !shows || !size.is_normal() || run_x.abs().min(run_y.abs()) > 0.2 * length {
            return;
        }
        let (turn, x, y) = match (run_x.abs() > run_y.abs(), run_x + run_y > 0.0) {
            (true, true) => (0, across, page_height - up),
            (false, true) => (1, up, across),
            (true, false) => (2, page_width - across, up),
            (false, false) => (3, page_height - up, page_width - across),
        };
        let (is_bold, is_italic) = (font.is_bold || state.is_stroked, font.is_italic);
        self.fragments.add(&Glyph { text, turn, x, y, width: width * length, size, is_bold, is_italic });
    }
}
