//! Follows a page's drawing instructions to find where each glyph lands.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, decode_text_string};

use super::canvas::{Canvas, Look, Paint};
use super::crossings;
use super::direction::as_typed;
use super::fields::{self, Field};
use super::file::{dictionary, get, inherited, name, numbers, unpack};
use super::font::{Font, Letter, plain};
use super::fragments::{Fragments, Glyph, UNKNOWN};
use super::geometry::{
    Bounds, IDENTITY, Matrix, NOWHERE, Segment, chain, corners, including, meet, shared, shift, turn_of, turned,
};
use super::overprints::Print;
use super::page::Page;
use super::path::{MAX_THICKNESS, Path};
use super::state::State;
use crate::contents::ReadError;
use crate::limits;

const MAX_FORM_DEPTH: usize = 16;

/// A form that may be a box over text is no longer than this, and is followed each time that it is drawn.
const MAX_BOX_FORM_BYTES: usize = 400;

/// The instruction that stands for an inline picture which the library cannot parse.
const INLINE_PICTURE: &str = "Picture";

/// A picture, and whether it is drawn as it is stored, neither turned nor flipped.
pub(super) type Picture<'a> = (&'a Stream, bool);

pub(super) struct Interpreter<'a> {
    document: &'a Document,
    fonts: HashMap<*const Dictionary, Rc<Font>>,
    /// The curves of each form with no text or picture, such as a logo on every page or each dot of a chart.
    wordless: HashMap<*const Dictionary, usize>,
    /// How many more bytes may be unpacked. A form counts each time that it is drawn.
    room: u64,
    page: Page,
    fragments: Fragments,
    canvas: Canvas,
    /// The thin lines of the page, which may strike out its text.
    strokes: Vec<Segment>,
    /// The upright rules of the next page that it does not draw itself, in shares of its width and height.
    pub walls: Vec<Segment>,
    /// The last picture of the page that was read last.
    pub picture: Option<Picture<'a>>,
    /// Whether Tesseract wrote the file.
    pub is_recognized: bool,
    /// What the file says that the glyphs being drawn stand for. The first of them takes it.
    actual_text: Option<String>,
}

impl<'a> Interpreter<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            fonts: HashMap::new(),
            wordless: HashMap::new(),
            room: limits::MAX_UNPACKED_BYTES,
            page: Page::default(),
            fragments: Fragments::default(),
            canvas: Canvas::default(),
            strokes: Vec::new(),
            walls: Vec::new(),
            picture: None,
            is_recognized: false,
            actual_text: None,
        }
    }

    pub fn page(&mut self, id: ObjectId) -> Result<Page, ReadError> {
        let document = self.document;
        let Ok(node) = document.get_dictionary(id) else { return Ok(Page { is_damaged: true, ..Page::default() }) };
        let inherited = |key: &[u8]| inherited(document, node, key);
        let edges = numbers(document, inherited(b"CropBox").or_else(|| inherited(b"MediaBox")));
        let [left, bottom, right, top] = edges.try_into().unwrap_or([0.0, 0.0, 612.0, 792.0]);
        self.page = Page { size: [(right - left).abs(), (top - bottom).abs()], ..Page::default() };
        (self.picture, self.actual_text) = (None, None);

        (self.page.is_recognized, self.fragments.is_recognized) = (self.is_recognized, self.is_recognized);

        let mut content = Vec::new();
        self.page.is_damaged = get(document, node, b"Contents").is_some_and(|contents| contents.as_dict().is_ok());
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
        let resources = inherited(b"Resources").and_then(|it| it.as_dict().ok());
        self.draw(&content, resources, state.clone(), 0)?;
        for bounds in fields::boxes(document, node) {
            self.canvas.paint(including(NOWHERE, &bounds, to_page), Paint::Box(None));
        }
        let on_page = |ends: Segment| ends.map(|[x, y]| [x + to_page[4], y + to_page[5]]);
        self.strokes.extend(fields::strokes(document, node).into_iter().map(on_page));
        for field in fields::on_page(document, node) {
            self.draw_field(&field, resources, &state)?;
        }
        if let Some((_, is_upright)) = &mut self.picture {
            *is_upright &= inherited(b"Rotate").and_then(|turn| turn.as_i64().ok()).unwrap_or(0) % 360 == 0;
        }
        Ok(self.finish_page())
    }

    fn finish_page(&mut self) -> Page {
        let mut page = std::mem::take(&mut self.page);
        let (mut glyphs, hidden) = std::mem::take(&mut self.canvas).finish(page.pictures > 0 || page.has_outlines());
        let given = self.walls.drain(..).map(|ends| ends.map(|[x, y]| [x * page.size[0], y * page.size[1]]));
        let walls: Vec<Segment> = given.chain(page.segments.iter().copied()).collect();
        crossings::mark(&mut glyphs, &std::mem::take(&mut self.strokes), &walls, page.size);
        for glyph in &glyphs {
            self.fragments.add(glyph);
        }
        (page.fragments, page.is_mirrored) = std::mem::take(&mut self.fragments).finish();
        Page { hidden, ..page }
    }

    fn draw_field(
        &mut self,
        field: &Field<'a>,
        resources: Option<&'a Dictionary>,
        state: &State,
    ) -> Result<(), ReadError> {
        let [left, bottom, right, top] = field.bounds;
        let letters = self.page.known;
        if let Some(form) = field.drawing.and_then(|drawing| drawing.as_stream().ok())
            && let Ok(edges) = numbers(self.document, get(self.document, &form.dict, b"BBox")).try_into()
        {
            // The drawing is stretched to fill the field.
            let own = including(NOWHERE, &corners(edges), self.matrix(form));
            let (wide, high) = ((right - left) / (own[2] - own[0]), (top - bottom) / (own[3] - own[1]));
            let fitted = [wide, 0.0, 0.0, high, left - wide * own[0], bottom - high * own[1]];
            let mut state = State { to_page: chain(fitted, state.to_page), ..state.clone() };
            state.ink.is_in_doubt = !field.is_opaque;
            self.draw_form(form, resources, &state, 0)?;
        }
        if self.page.known == letters && !field.value.is_empty() {
            let size = (top - bottom).clamp(4.0, 10.0);
            let baseline = if top - bottom < 3.0 * size { f32::midpoint(top, bottom) - 0.3 * size } else { top - size };
            let text = plain(&field.value, false);
            let width = (0.5 * text.chars().count() as f32).min((right - left) / size);
            // A glyph holds what lies from left to right, and a value is as it was typed.
            let text = as_typed(&text, false);
            let font = self.font(None)?;
            let step = (width / text.chars().count() as f32).max(0.05);
            let mut glyphs = Vec::new();
            for (at, c) in text.chars().enumerate() {
                let matrix = chain([size, 0.0, 0.0, size, left + at as f32 * step * size, baseline], state.to_page);
                glyphs.extend(self.place(matrix, c.into(), step, state, &font));
            }
            self.canvas.write(glyphs, None, Look::Unknown);
        }
        Ok(())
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
        let (mut saved, mut marks, mut path) = (Vec::new(), Vec::new(), Path::default());
        let was_in_doubt = state.ink.is_in_doubt;
        for Operation { operator, operands } in self.decode(content) {
            let values: Vec<f32> = operands.iter().filter_map(|operand| operand.as_float().ok()).collect();
            match (operator.as_str(), values.as_slice(), operands.as_slice()) {
                ("q", ..) => saved.push(state.clone()),
                ("Q", ..) => {
                    state = saved.pop().map_or(state.clone(), |old| State { pen: state.pen, line: state.line, ..old });
                }
                ("cm", six, _) => state.to_page = chain(six.try_into().unwrap_or(IDENTITY), state.to_page),
                ("re", &[x, y, width, height], _) => {
                    path.rectangle(corners([x, y, x + width, y + height]), state.to_page);
                }
                (kind @ ("m" | "l" | "c" | "v" | "y"), points, _) => {
                    path.extend(kind, points, state.to_page);
                    self.page.curves += usize::from(points.len() > 2);
                }
                ("W" | "W*", ..) if path.bounds() != NOWHERE => {
                    state.clip_to(path.bounds());
                    state.is_clip_shaped |= path.boxes().is_none_or(|boxes| boxes.len() != 1);
                }
                ("n", ..) => path = Path::default(),
                (paint @ ("S" | "s" | "f" | "F" | "f*" | "B" | "B*" | "b" | "b*"), ..) => {
                    // A layer may be switched off.
                    state.ink.is_in_doubt = was_in_doubt || marks.iter().any(|(is_layer, _)| *is_layer);
                    self.paint(&std::mem::take(&mut path), paint, &state);
                }
                ("sh", ..) => self.canvas.paint(state.clip, Paint::Other),
                ("w", &[width], _) => state.line_width = width,
                (kind @ ("g" | "rg" | "k" | "sc" | "scn"), colour, _) => {
                    state.ink.set_colour(colour, !kind.starts_with('s'));
                }
                ("cs", _, [Object::Name(key)]) => state.ink.set_space(document, key, resource(b"ColorSpace", key)),
                ("gs", _, [Object::Name(key)]) => {
                    if let Some(Object::Dictionary(settings)) = resource(b"ExtGState", key) {
                        state.ink.set_state(document, settings);
                    }
                }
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
                ("Tr", &[mode], _) => {
                    (state.mode, state.is_clip_shaped) = (mode as u8, state.is_clip_shaped || mode > 3.0);
                }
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
                    marks.push((matches!(&operands[..], [Object::Name(tag), ..] if tag == b"OC"), actual.is_some()));
                    self.actual_text = actual.map(|text| plain(&text, false)).or(self.actual_text.take());
                }
                ("EMC", ..) if marks.pop().is_some_and(|(_, has_text)| has_text) => self.actual_text = None,
                ("BI" | INLINE_PICTURE, ..) => self.add_picture(None, &state),
                ("Do", _, [Object::Name(key)]) => match resource(b"XObject", key).and_then(|it| it.as_stream().ok()) {
                    Some(form) if name(document, &form.dict, b"Subtype") == Some(b"Form") => {
                        self.draw_form(form, resources, &state, depth)?;
                    }
                    Some(picture) => self.add_picture(Some(picture), &state),
                    None => self.page.is_damaged = true,
                },
                _ => {}
            }
        }
        Ok(())
    }

    /// Fills or strokes `path`, as the instruction `paint` says.
    fn paint(&mut self, path: &Path, paint: &str, state: &State) {
        let (is_filled, is_stroked) = (!paint.starts_with(['s', 'S']), !paint.starts_with(['f', 'F']));
        // The lines of a figure that was cropped from a page may lie across other text, where they do not show.
        let shows = |ends: &Segment| meet(including(NOWHERE, ends.as_flattened(), IDENTITY), state.clip);
        self.page.segments.extend(path.lines(is_stroked).filter(shows));
        if is_stroked && state.thickness() > MAX_THICKNESS {
            let ([left, bottom, right, top], half) = (path.bounds(), state.thickness() / 2.0);
            self.canvas.paint([left - half, bottom - half, right + half, top + half], Paint::Other);
        } else {
            let is_thin = |[left, bottom, right, top]: &Bounds| (right - left).min(top - bottom) <= MAX_THICKNESS;
            let is_line = !is_filled || path.boxes().is_some_and(|boxes| boxes.iter().all(is_thin));
            self.strokes.extend(path.lines(false).filter(|ends| is_line && shows(ends)));
        }
        if is_filled && !state.ink.is_clear() {
            let (parts, paint) = path.boxes().map_or((vec![path.bounds()], Paint::Other), |it| (it, state.box_paint()));
            for bounds in parts {
                self.canvas.paint(shared(bounds, state.clip), paint);
            }
        }
    }

    fn add_picture(&mut self, picture: Option<&'a Stream>, state: &State) {
        let [run_x, run_y, up_x, up_y, ..] = state.to_page;
        let is_opaque = state.ink.is_opaque() && picture.is_none_or(|it| !it.dict.has(b"SMask"));
        let bounds = shared(including(NOWHERE, &corners([0.0, 0.0, 1.0, 1.0]), state.to_page), state.clip);
        self.canvas.paint(bounds, if is_opaque { Paint::Picture } else { Paint::Other });
        self.page.pictures += 1;
        self.page.covered += (run_x * up_y - run_y * up_x).abs() / (self.page.size[0] * self.page.size[1]);
        self.picture = picture.map(|picture| (picture, run_x > run_y.abs() && up_y > up_x.abs()));
    }

    fn matrix(&self, form: &Stream) -> Matrix {
        numbers(self.document, get(self.document, &form.dict, b"Matrix")).try_into().unwrap_or(IDENTITY)
    }

    fn draw_form(
        &mut self,
        form: &'a Stream,
        resources: Option<&'a Dictionary>,
        state: &State,
        depth: usize,
    ) -> Result<(), ReadError> {
        let mut state =
            State { to_page: chain(self.matrix(form), state.to_page), ink: state.ink.in_form(), ..state.clone() };
        state.ink.is_in_doubt |= form.dict.has(b"OC");
        if let Ok(edges) = numbers(self.document, get(self.document, &form.dict, b"BBox")).try_into() {
            state.clip_to(including(NOWHERE, &corners(edges), state.to_page));
        }
        let key = std::ptr::from_ref(&form.dict);
        if let Some(curves) = self.wordless.get(&key) {
            self.page.curves += curves;
            self.canvas.paint(state.clip, Paint::Other);
            return Ok(());
        } else if depth >= MAX_FORM_DEPTH {
            return Err(ReadError::Failed(format!(
                "its drawings nest deeper than the limit of {MAX_FORM_DEPTH} levels; export it again"
            )));
        }
        let content = unpack(form, &mut self.room)?;
        self.page.is_damaged |= content.is_none();
        let shown = |page: &Page| page.known + page.unknown + page.cropped + page.pictures;
        let (before, curves, [boxes, _]) = (shown(&self.page), self.page.curves, self.canvas.painted());
        let resources = dictionary(self.document, &form.dict, b"Resources").or(resources);
        let content = content.unwrap_or_default();
        self.draw(&content, resources, state, depth + 1)?;
        let is_box = self.canvas.painted()[0] > boxes && content.len() < MAX_BOX_FORM_BYTES;
        if shown(&self.page) == before && !is_box {
            self.wordless.insert(key, self.page.curves - curves);
        }
        Ok(())
    }

    /// The library stops at the first thing that it cannot parse, so then each text object is tried alone.
    fn decode(&mut self, content: &[u8]) -> Vec<Operation> {
        if let Ok(content) = Content::decode_strict(content) {
            return content.operations;
        }
        let pattern = |source| regex::bytes::Regex::new(source).expect("the pattern is valid");
        let picture = format!(" {INLINE_PICTURE} ");
        let content = pattern(r"(?s-u)\bBI\s+/.*?\sID\s.*?\sEI\s").replace_all(content, picture.as_bytes());
        let content = pattern(r"(?m-u)^[ \t]*%[^\r\n]*").replace_all(&content, b" ");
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
        let mut strings: Vec<(&[u8], Vec<_>)> = Vec::new();
        for part in parts {
            let Object::String(bytes, _) = part else {
                let distance = part.as_float().unwrap_or(0.0) / 1000.0 * state.size;
                state.advance(if font.is_vertical { distance } else { -distance }, &font);
                continue;
            };
            let place = |letter: &Letter| {
                let matrix = state.glyph(&font);
                let word_spacing = if letter.is_space { state.word_spacing } else { 0.0 };
                state.advance(letter.width * state.size + state.letter_spacing + word_spacing, &font);
                matrix
            };
            let letters = font.letters(bytes);
            let places: Vec<Matrix> = letters.iter().map(place).collect();
            strings.push((bytes, places.into_iter().zip(letters).collect()));
        }
        // Text that shows in part is kept whole, since half of a number is another number.
        let letters = || strings.iter().flat_map(|(_, letters)| letters);
        if !letters().any(|(matrix, _)| state.shows(*matrix)) {
            let texts = letters().filter_map(|(_, letter)| letter.text.as_deref());
            self.page.cropped += texts.filter(|text| text.contains(char::is_alphanumeric)).count();
            return;
        }
        for (bytes, letters) in &strings {
            let Some((start, _)) = letters.first() else { continue };
            let width = letters.iter().map(|(_, letter)| letter.width).sum();
            let print = Print::new(Rc::as_ptr(&font).addr(), bytes, *start, width, font.scale);
            let mut glyphs = Vec::new();
            for (matrix, letter) in letters {
                let actual = self.actual_text.as_mut().map(std::mem::take);
                let text = actual.as_deref().or(letter.text.as_deref());
                *if text.is_some() { &mut self.page.known } else { &mut self.page.unknown } += 1;
                // A glyph of no width is an accent, and no sign.
                let text = text.unwrap_or(if letter.width > 0.0 { UNKNOWN } else { "" });
                glyphs.extend(self.place(*matrix, text.to_owned(), letter.width, state, &font));
            }
            self.canvas.write(glyphs, Some(print), state.look(&font));
        }
    }

    /// A glyph in the coordinates of the page turned so that it is upright, and the bounds of its middle part.
    fn place(
        &mut self,
        matrix: Matrix,
        text: String,
        width: f32,
        state: &State,
        font: &Font,
    ) -> Option<(Glyph, Bounds)> {
        let [run_x, run_y, up_x, up_y, across, up] = matrix;
        let length = run_x.hypot(run_y);
        let size = (run_x * up_y - run_y * up_x).abs() / length * font.scale;
        if !size.is_normal() {
            return None;
        }
        let turn = turn_of(run_x, run_y);
        let [x, y] = turned([across, up], turn, self.page.size);
        if state.mode == 3 {
            let [next_x, next_y] = turned([across + run_x, up + run_y], turn, self.page.size);
            self.fragments.slopes.push((next_y - y) / (next_x - x));
            self.page.has_unseen_text = true;
        }
        let (is_bold, is_italic) = (font.is_bold || state.mode == 2, font.is_italic);
        // Some programs flip the text's matrix and the font's, so that up on the page is not up in the matrix.
        let rise = font.scale * (run_x * up_y - run_y * up_x).signum();
        let core = including(NOWHERE, &corners([0.2 * width, 0.1 * rise, 0.8 * width, 0.55 * rise]), matrix);
        Some((Glyph { text, turn, x, y, width: width * length, size, is_bold, is_italic, ..Glyph::default() }, core))
    }
}
