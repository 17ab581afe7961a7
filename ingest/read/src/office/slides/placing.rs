//! Where a PowerPoint shape stands on its slide: by its own frame or its layout's, and through the groups around it.

use std::collections::HashMap;

use roxmltree::Node;

use super::order::Frame;
use crate::contents::ReadError;
use crate::office::archive::Archive;
use crate::office::xml::{self, attribute, child, find};

const UNITS_PER_POINT: f64 = 12_700.0;

/// The place that a layout or a master has for one shape.
pub(super) struct Place {
    /// A slide names its layout's place by this. A master's has none, and is found by its kind.
    index: Option<String>,
    kind: String,
    frame: Frame,
}

/// The places of each layout so far, with its master's after its own.
#[derive(Default)]
pub(super) struct Layouts(HashMap<String, Vec<Place>>);

impl Layouts {
    pub fn of_slide(&mut self, archive: &mut Archive, slide: &str) -> Result<&[Place], ReadError> {
        let linked = |archive: &mut Archive, from: &str, kind: &str| {
            Ok(archive.links(from)?.into_iter().find(|link| link.kind == kind).map(|link| link.target))
        };
        let Some(layout) = linked(archive, slide, "slideLayout")? else { return Ok(&[]) };
        if !self.0.contains_key(&layout) {
            let mut all = places(archive, &layout, true)?;
            if let Some(master) = linked(archive, &layout, "slideMaster")? {
                all.extend(places(archive, &master, false)?);
            }
            self.0.insert(layout.clone(), all);
        }
        Ok(&self.0[&layout])
    }
}

fn places(archive: &mut Archive, part: &str, is_layout: bool) -> Result<Vec<Place>, ReadError> {
    let source = archive.part(part)?.unwrap_or_default();
    // The slide can be read without its layout.
    let Ok(layout) = xml::parse(&source) else { return Ok(Vec::new()) };
    let place = |shape| {
        let (kind, index) = (placeholder(shape)?.to_owned(), is_layout.then(|| index(shape).to_owned()));
        Some(Place { index, kind, frame: frame(shape, &[])? })
    };
    Ok(find(layout.root_element(), &["sp"]).into_iter().filter_map(place).collect())
}

pub(super) fn frame(shape: Node, places: &[Place]) -> Option<Frame> {
    let Some(own) = child(child(shape, "spPr").unwrap_or(shape), "xfrm") else {
        let kind = placeholder(shape).map(|kind| if matches!(kind, "obj" | "subTitle") { "body" } else { kind })?;
        let fits = |place: &&Place| place.index.as_ref().map_or(place.kind == kind, |own| own == index(shape));
        return places.iter().find(fits).map(|place| place.frame);
    };
    let mut frame = turned(rectangle(own, "off", "ext")?, own, None);
    for group in shape.ancestors().filter_map(|above| child(child(above, "grpSpPr")?, "xfrm")) {
        if let (Some(outer), Some(inner)) = (rectangle(group, "off", "ext"), rectangle(group, "chOff", "chExt")) {
            frame = Frame([0, 1].map(|axis| {
                let scale = if inner.size(axis) > 0.0 { outer.size(axis) / inner.size(axis) } else { 1.0 };
                let [start, end] = frame.0[axis].map(|at| (at - inner.0[axis][0]) * scale);
                let is_flipped = matches!(attribute(group, ["flipH", "flipV"][axis]), Some("1" | "true"));
                let [first, last] = outer.0[axis];
                if is_flipped { [last - end, last - start] } else { [first + start, first + end] }
            }));
            frame = turned(frame, group, Some(outer));
        }
    }
    Some(frame)
}

fn rectangle(transform: Node, corner: &str, size: &str) -> Option<Frame> {
    let length =
        |part, name| Some(attribute(child(transform, part)?, name)?.parse::<i64>().ok()? as f64 / UNITS_PER_POINT);
    Some(Frame::new(length(corner, "x")?, length(corner, "y")?, length(size, "cx")?, length(size, "cy")?))
}

/// `frame` after the turn that `transform` gives it, around the middle of its `group` or else its own.
fn turned(frame: Frame, transform: Node, group: Option<Frame>) -> Frame {
    let degrees =
        attribute(transform, "rot").and_then(|turn| turn.parse::<i32>().ok()).map_or(0.0, f64::from) / 60_000.0;
    let pivot = group.unwrap_or(frame);
    frame.turned(degrees.to_radians(), [pivot.middle(0), pivot.middle(1)])
}

/// The element that has the name of a shape or a group, and says whether it is hidden or a link.
pub(super) fn identity<'a>(shape: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    child(shape.first_element_child()?, "cNvPr")
}

/// The kind of place that the layout has for this shape, if any.
pub(super) fn placeholder<'a>(shape: Node<'a, 'a>) -> Option<&'a str> {
    Some(attribute(mark(shape)?, "type").unwrap_or("obj"))
}

fn index<'a>(shape: Node<'a, 'a>) -> &'a str {
    mark(shape).and_then(|mark| attribute(mark, "idx")).unwrap_or("0")
}

fn mark<'a>(shape: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    child(child(shape.first_element_child()?, "nvPr")?, "ph")
}
