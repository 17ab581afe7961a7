//! Whether lines that read as the cited ones did are the cited ones. When in doubt, they are not.

use std::ops::Range;

use super::lines::{Lines, ordered};
use super::text::Text;
use crate::catalog::{Citation, Setting};
use crate::lexical::QueryTerms;

/// The files in which indentation has a meaning.
const INDENTED: [&str; 3] = [".py", ".yaml", ".yml"];
const MAX_ROW_TERMS: usize = 64;

impl Text {
    /// The setting of a citation that was made of this very version.
    pub fn setting_of(&self, citation: &Citation) -> Setting {
        let all = self.lines();
        let own = citation.lines.map_or(0..all.hashes.len(), |lines| all.within(lines));
        let mut setting = Setting {
            whole: format!("{:016x}", all.whole),
            start: own.start,
            scope: all.scopes.get(own.start).copied().unwrap_or_default(),
            nesting: self.nesting(&own),
            ..Setting::default()
        };
        if self.is_record() {
            setting.row_terms = QueryTerms::parse(&self.body.text).all.into_iter().take(MAX_ROW_TERMS).collect();
        }
        if citation.lines.is_some() {
            let (places, neighbours) = (self.places_in_scope(citation, &setting), all.neighbours(&own));
            let twins = || places.iter().filter(|place| **place != own);
            setting.twins = [twins().filter(|twin| twin.start < own.start).count(), twins().count()];
            setting.shared = [0, 1].map(|side| twins().any(|twin| all.neighbours(twin)[side] == neighbours[side]));
            setting.gaps = gaps(all, neighbours, own.len(), setting.scope, &places);
        }
        setting
    }

    /// The positions of the cited lines, if they are here. It `is_own` if they were cited in this document.
    pub fn place_of(&self, citation: &Citation, is_own: bool) -> Option<Range<usize>> {
        let all = self.lines();
        let whole = 0..all.hashes.len();
        let Some(setting) = &citation.setting else { return self.place_without_setting(citation, is_own) };
        if setting.whole == format!("{:016x}", all.whole) {
            let place = setting.start..setting.start + citation.length;
            return (place.end <= whole.end && self.nesting(&place) == setting.nesting).then_some(place);
        }
        let (lines, then) = (citation.lines?, citation.neighbours);
        let places = self.places_in_scope(citation, setting);
        let kept =
            |place: &Range<usize>| [0, 1].map(|side| then.map(|it| it[side]) == Some(all.neighbours(place)[side]));
        let has_both = |place: &&Range<usize>| kept(place) == [true; 2];
        let is_as_cited = |place: &Range<usize>| is_own && all.within(lines) == *place;
        let [earlier_twins, twins] = setting.twins;
        let in_its_turn = places.get(earlier_twins).filter(|_| places.len() == twins + 1);
        let place = if setting.shared == [true; 2] {
            // Only its turn tells it from a twin, so none may have gone.
            in_its_turn.or_else(|| places.iter().find(|it| places.len() > twins && is_as_cited(it))).filter(has_both)
        } else {
            let by_one_side = |place: &&Range<usize>| {
                let is_told = (0..2).any(|side| kept(place)[side] && !setting.shared[side]);
                let is_alone = twins == 0 && (setting.scope != 0 || is_as_cited(place));
                let order = order_around(all, place, then.unwrap_or_default());
                (is_own || !citation.sample.is_empty())
                    && !order.contains(&Some(false))
                    && (is_told || is_alone || twins == 0 && order.contains(&Some(true)))
            };
            let nearest = places.iter().filter(has_both).min_by_key(|it| all.numbers[it.start].abs_diff(lines.0));
            nearest.or_else(|| in_its_turn.filter(by_one_side))
        }?;
        let has_left_a_gap = || gaps(all, then.unwrap_or_default(), place.len(), setting.scope, &places) > setting.gaps;
        (is_as_cited(place) && has_both(&place) || !has_left_a_gap()).then(|| place.clone())
    }

    /// An earlier release kept nothing of the order of a whole document's lines, nor of the twins of cited lines.
    fn place_without_setting(&self, citation: &Citation, is_own: bool) -> Option<Range<usize>> {
        let all = self.lines();
        if self.head.digest == citation.document {
            return Some(citation.lines.map_or(0..all.hashes.len(), |lines| all.within(lines)));
        }
        let (as_cited, mut places) = (all.within(citation.lines?), all.places(citation.length, &citation.fingerprint));
        let is_only = places.len() == 1 && citation.neighbours.is_some();
        places.retain(|place| citation.neighbours.is_none_or(|then| then == all.neighbours(place)));
        places.into_iter().find(|place| is_only || is_own && *place == as_cited)
    }

    fn places_in_scope(&self, citation: &Citation, setting: &Setting) -> Vec<Range<usize>> {
        let mut places = self.lines().places(citation.length, &citation.fingerprint);
        places.retain(|at| self.lines().scopes[at.start] == setting.scope && self.nesting(at) == setting.nesting);
        places
    }

    /// A hash of how these lines are nested in each other, whatever the width of an indent.
    fn nesting(&self, place: &Range<usize>) -> u32 {
        if !INDENTED.iter().any(|extension| self.head.file.ends_with(extension)) {
            return 0;
        }
        let mut open = Vec::new();
        let depth = |number: &usize| {
            let line = &self.body.text[self.after_lines(number - 1)..];
            let indent = line.len() - line.trim_start().len();
            open.retain(|outer| *outer < indent);
            open.push(indent);
            open.len() as u64
        };
        ordered(&self.lines().numbers[place.clone()].iter().map(depth).collect::<Vec<_>>()) as u32
    }
}

/// For each former neighbour that is in the section of `place`, whether it is still on its own side.
fn order_around(all: &Lines, place: &Range<usize>, neighbours: [u32; 2]) -> [Option<bool>; 2] {
    let (first, last) = (all.scopes[place.start], all.scopes[place.end - 1]);
    let is_on = |side: usize, hash: u32| {
        let is_it = |at: usize| all.hashes[at] as u32 == hash;
        match side {
            0 => (0..place.start).rev().take_while(|at| all.scopes[*at] == first).any(is_it),
            _ => (place.end..all.hashes.len()).take_while(|at| all.scopes[*at] == last).any(is_it),
        }
    };
    [0, 1].map(|side| {
        let hash = neighbours[side];
        let stays = all.neighbours(place)[side] == hash || is_on(side, hash);
        (stays || is_on(1 - side, hash)).then_some(stays)
    })
}

/// How often the two `neighbours` stand in this scope with little or nothing between them, and that not one of
/// `places`. Editing or deleting the cited lines leaves one more such gap.
fn gaps(all: &Lines, [before, after]: [u32; 2], length: usize, scope: u32, places: &[Range<usize>]) -> usize {
    let bounds = || 0..=all.hashes.len();
    let ends: Vec<usize> = bounds().filter(|at| all.neighbours(&(*at..*at))[1] == after).collect();
    let is_gap = |start: &usize| {
        let Some(end) = ends.get(ends.partition_point(|end| end < start)) else { return false };
        let next = places.get(places.partition_point(|place| place.start < *start));
        end - start <= length + 1
            && next.is_none_or(|place| place.start > *start && place.end > *end)
            && [start.wrapping_sub(1), *start].iter().any(|at| all.scopes.get(*at) == Some(&scope))
    };
    bounds().filter(|at| all.neighbours(&(*at..*at))[0] == before).filter(is_gap).count()
}
