//! Rubs a table's rules out of a scanned page, since OCR reads a rule beside a figure as `1`, `|` or `/`.

use super::geometry::Segment;

/// The least length of an upright rule and of a level one, and the most thickness, as shares of the page's long side.
const MIN_UPRIGHT: f32 = 1.0 / 36.0;
const MIN_LEVEL: f32 = 1.0 / 20.0;
const MAX_THICKNESS: f32 = 1.0 / 400.0;

/// How much darker than the paper a rule is, of 255.
const MIN_CONTRAST: u8 = 60;

/// The dots of a picture along lines of one direction.
struct Lines {
    count: usize,
    length: usize,
    /// How far apart in the picture two neighbouring lines are, and two dots of a line.
    steps: [usize; 2],
}

impl Lines {
    /// Each stretch of at least `least` dark dots that has light on both sides for most of its way.
    fn rules(&self, dots: &[u8], dark: u8, least: usize, thickness: usize) -> Vec<(usize, std::ops::Range<usize>)> {
        let is_dark = |line: usize, at: usize| dots[line * self.steps[0] + at * self.steps[1]] < dark;
        let mut rules = Vec::new();
        for line in thickness..self.count.saturating_sub(thickness) {
            // A crooked rule wanders from one line to the next.
            let is_on = |at: usize| is_dark(line, at) || is_dark(line - 1, at) || is_dark(line + 1, at);
            let mut at = 0;
            while at < self.length {
                let start = (0..at).rev().take_while(|it| is_on(at) && is_on(*it)).last().unwrap_or(at);
                let end = (at..self.length).find(|it| !is_on(*it)).unwrap_or(self.length);
                let is_free = |at: &usize| !is_dark(line - thickness, *at) && !is_dark(line + thickness, *at);
                if end - start >= least && 2 * (start..end).filter(is_free).count() > end - start {
                    rules.push((line, start..end));
                }
                at = end + least;
            }
        }
        rules
    }
}

/// If the grey PNM `picture` has ruled columns, rubs out its rules and gives them, in shares of its width and height.
pub(super) fn rub_out(picture: &mut [u8]) -> Option<Vec<Segment>> {
    let mut header = picture.strip_prefix(b"P5\n")?.split(u8::is_ascii_whitespace);
    let [width, height] = [(); 2].map(|()| str::from_utf8(header.next()?).ok()?.parse::<usize>().ok());
    let (width, height) = (width?, height?);
    let start = picture.len().checked_sub(width * height)?;
    let dots = &mut picture[start..];
    let mut sample: Vec<u8> = dots.iter().step_by(997).copied().collect();
    sample.sort_unstable();
    let paper = *sample.get(sample.len() / 2)?;
    let [upright, level, thickness] =
        [MIN_UPRIGHT, MIN_LEVEL, MAX_THICKNESS].map(|share| ((share * width.max(height) as f32) as usize).max(3));
    let dark = paper.saturating_sub(MIN_CONTRAST);
    let columns = Lines { count: width, length: height, steps: [1, width] };
    let rows = Lines { count: height, length: width, steps: [width, 1] };
    let walls = columns.rules(dots, dark, upright, thickness);
    if walls.is_empty() {
        return None;
    }
    let floors = rows.rules(dots, dark, level, thickness);
    for (lines, rules) in [(&columns, &walls), (&rows, &floors)] {
        for (line, along) in rules {
            for (line, at) in (line - 1..=line + 1).flat_map(|line| along.clone().map(move |at| (line, at))) {
                dots[line * lines.steps[0] + at * lines.steps[1]] = paper;
            }
        }
    }
    let point = |x: usize, y: usize| [x as f32 / width as f32, 1.0 - y as f32 / height as f32];
    let walls = walls.iter().map(|(x, along)| [point(*x, along.start), point(*x, along.end)]);
    // On a page that lies on its side, the level rules part the cells.
    Some(walls.chain(floors.iter().map(|(y, along)| [point(along.start, *y), point(along.end, *y)])).collect())
}
