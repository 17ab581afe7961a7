//! What a page paints, in order. It tells which glyphs a reader sees: not those under a box, nor white ones on white.

use super::fragments::Glyph;
use super::geometry::{Bounds, IDENTITY, NOWHERE, holds, including, meet};
use super::ink::Colour;
use super::overprints::{Overprints, Print};

const PAPER: Colour = [1.0; 3];

/// Colours that differ by less cannot be told apart in print.
const MIN_CONTRAST: f32 = 0.03;

/// A smaller box covers no letter.
const MIN_BOX_SIDE: f32 = 2.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paint {
    /// It fills all of its bounds, and nothing shows through it.
    Box(Option<Colour>),
    /// An opaque picture. Text under it is kept, since that is where OCR puts a scan's words.
    Picture,
    /// Anything else, on which text of any colour may show.
    Other,
}

/// How text is painted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Filled(Colour),
    Unpainted,
    Unknown,
}

/// A string, and the middle part of each of its glyphs.
struct Text {
    glyphs: Vec<(Glyph, Bounds)>,
    print: Option<Print>,
    look: Look,
    /// How many things were painted before it.
    above: usize,
}

#[derive(Default)]
pub(super) struct Canvas {
    texts: Vec<Text>,
    /// Each with its place in the order of painting.
    boxes: Vec<(usize, Bounds, Option<Colour>)>,
    others: Vec<(usize, Bounds, Paint)>,
}

impl Canvas {
    /// How many boxes have been painted, and how many other things.
    pub fn painted(&self) -> [usize; 2] {
        [self.boxes.len(), self.others.len()]
    }

    pub fn paint(&mut self, bounds: Bounds, paint: Paint) {
        let (order, side) = (self.painted().iter().sum(), (bounds[2] - bounds[0]).min(bounds[3] - bounds[1]));
        match paint {
            Paint::Box(colour) if side > MIN_BOX_SIDE => self.boxes.push((order, bounds, colour)),
            // A rule is no ground for a letter.
            Paint::Box(_) => {}
            _ => self.others.push((order, bounds, paint)),
        }
    }

    pub fn write(&mut self, glyphs: Vec<(Glyph, Bounds)>, print: Option<Print>, look: Look) {
        // A white figure may stand on a black disc that is a glyph too.
        let is_ground = |(glyph, _): &&(Glyph, Bounds)| {
            glyph.text.contains(|c: char| c == '•' || c > '\u{2460}' && !c.is_alphabetic())
        };
        let grounds: Vec<Bounds> = glyphs.iter().filter(is_ground).map(|(_, core)| *core).collect();
        self.texts.push(Text { glyphs, print, look, above: self.painted().iter().sum() });
        for ground in grounds {
            self.paint(ground, Paint::Other);
        }
    }

    /// The glyphs that show, each once, and how many letters do not.
    pub fn finish(mut self, may_be_scan: bool) -> (Vec<Glyph>, usize) {
        let texts = std::mem::take(&mut self.texts);
        let keeps_unpainted = may_be_scan || texts.iter().all(|text| text.look == Look::Unpainted);
        let (mut shown, mut overprints, mut unseen) = (Vec::<Glyph>::new(), Overprints::default(), Vec::new());
        for mut text in texts {
            if text.look == Look::Unpainted && keeps_unpainted {
                text.look = Look::Unknown;
            }
            let hidden = self.hidden(&text);
            let is_letter = |at: &usize| hidden[*at] && text.glyphs[*at].0.text.contains(char::is_alphanumeric);
            let letters = (0..hidden.len()).filter(is_letter).count();
            if hidden.iter().all(|is_hidden| *is_hidden) {
                unseen.push((text.print, letters));
            } else if !text.print.is_some_and(|print| overprints.repeats(print)) {
                unseen.push((None, letters));
                // Half of a number is another number.
                let is_digit = |at: usize| text.glyphs.get(at).is_some_and(|it| it.0.text.contains(char::is_numeric));
                let cuts_number = |at: &usize| {
                    is_digit(*at) && [at.wrapping_sub(1), at + 1].iter().any(|it| is_digit(*it) && !hidden[*it])
                };
                let cuts: Vec<usize> = (0..hidden.len()).filter(|at| hidden[*at]).filter(cuts_number).collect();
                for (at, (glyph, _)) in text.glyphs.into_iter().enumerate() {
                    if cuts.contains(&at) {
                        shown.push(Glyph { text: "…".into(), ..glyph });
                    } else if !hidden[at] {
                        shown.push(glyph);
                    }
                }
            }
        }
        // A halo or a first coat under text that shows hides nothing.
        unseen.retain(|(print, _)| !print.is_some_and(|print| overprints.repeats(print)));
        (shown, unseen.iter().map(|(_, letters)| letters).sum())
    }

    /// For each glyph of `text`, whether it is hidden.
    fn hidden(&self, text: &Text) -> Vec<bool> {
        let all = text.glyphs.iter().fold(NOWHERE, |all, (_, core)| including(all, core, IDENTITY));
        let near: Vec<_> = self.boxes.iter().filter(|(_, bounds, _)| meet(*bounds, all)).collect();
        let is_hidden = |core: Bounds| {
            let painted_after = |order: usize| {
                let first = self.others.partition_point(|(other, ..)| *other < order);
                self.others[first..].iter().filter(move |(_, bounds, _)| meet(*bounds, core)).map(|(.., paint)| paint)
            };
            let cover = near.iter().rfind(|(order, bounds, _)| *order >= text.above && holds(*bounds, core));
            if let Some((order, ..)) = cover {
                return !painted_after(*order).any(|paint| *paint == Paint::Picture);
            }
            let (order, ground) =
                match near.iter().rfind(|(order, bounds, _)| *order < text.above && meet(*bounds, core)) {
                    Some((order, bounds, colour)) => (*order, colour.filter(|_| holds(*bounds, core))),
                    None => (0, Some(PAPER)),
                };
            match (text.look, ground) {
                (Look::Filled(ink), Some(ground)) => {
                    (0..3).all(|at| (ink[at] - ground[at]).abs() < MIN_CONTRAST)
                        && painted_after(order).next().is_none()
                }
                (look, _) => look == Look::Unpainted,
            }
        };
        text.glyphs.iter().map(|(_, core)| is_hidden(*core)).collect()
    }
}
