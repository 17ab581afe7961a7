//! What shapes and text are filled with.

use lopdf::{Dictionary, Document, Object};

use super::file::{get, items, number};

/// Red, green and blue, from 0 to 1.
pub(super) type Colour = [f32; 3];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Space {
    /// Grey, RGB or CMYK, by the number of components.
    #[default]
    Plain,
    /// A spot colour or a palette.
    Other,
    Pattern,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Ink {
    colour: Colour,
    space: Space,
    /// From 0, which is opaque, to 1.
    transparency: f32,
    is_blended: bool,
    is_masked: bool,
    /// Whether it is in a group or a layer that may not show in full.
    pub is_in_doubt: bool,
}

impl Ink {
    pub fn colour(&self) -> Option<Colour> {
        (self.space == Space::Plain && !self.is_blended).then_some(self.colour)
    }

    /// Whether nothing shows through it.
    pub fn is_opaque(&self) -> bool {
        self.space != Space::Pattern
            && self.transparency < 0.01
            && !(self.is_blended || self.is_masked || self.is_in_doubt)
    }

    pub fn is_clear(&self) -> bool {
        self.transparency > 0.99
    }

    /// The ink inside a form, whose own settings do not undo those that it is drawn with.
    pub fn in_form(self) -> Self {
        Self { is_in_doubt: !Self { space: Space::Plain, ..self }.is_opaque(), ..self }
    }

    /// Sets a colour of the present space, or with `is_plain` one of grey, RGB or CMYK.
    pub fn set_colour(&mut self, components: &[f32], is_plain: bool) {
        if is_plain {
            self.space = Space::Plain;
        }
        match *components {
            [grey] => self.colour = [grey; 3],
            [red, green, blue] => self.colour = [red, green, blue],
            [cyan, magenta, yellow, black] => {
                self.colour = [cyan, magenta, yellow].map(|it| (1.0 - it) * (1.0 - black));
            }
            _ => self.space = Space::Pattern,
        }
    }

    /// Sets the colour space `name`, which the page's resources may define.
    pub fn set_space(&mut self, document: &Document, name: &[u8], defined: Option<&Object>) {
        let family = items(document, defined).first().copied().or(defined).and_then(|it| it.as_name().ok());
        self.colour = Colour::default();
        self.space = match family.unwrap_or(name) {
            b"DeviceGray" | b"DeviceRGB" | b"DeviceCMYK" | b"ICCBased" | b"CalGray" | b"CalRGB" => Space::Plain,
            b"Pattern" => Space::Pattern,
            _ => Space::Other,
        };
    }

    /// Takes what a graphics state's dictionary says of transparency.
    pub fn set_state(&mut self, document: &Document, state: &Dictionary) {
        let is_none_of = |key: &[u8], plain: &[&[u8]]| {
            get(document, state, key).map(|it| !it.as_name().is_ok_and(|name| plain.contains(&name)))
        };
        self.transparency = number(document, state, b"ca").map_or(self.transparency, |alpha| 1.0 - alpha);
        self.is_blended = is_none_of(b"BM", &[b"Normal", b"Compatible"]).unwrap_or(self.is_blended);
        self.is_masked = is_none_of(b"SMask", &[b"None"]).unwrap_or(self.is_masked);
    }
}
