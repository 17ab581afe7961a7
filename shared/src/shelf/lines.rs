//! Fingerprints of lines. Blank lines and the white space around a line do not count.
//!
//! They are stored, so their definitions never change.

use std::ops::Range;

/// The 64-bit FNV prime.
const PRIME: u64 = 0x0000_0100_0000_01b3;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The lines of a document that are not blank. A *position* counts these, from 0.
pub struct Lines {
    pub hashes: Vec<u64>,
    pub numbers: Vec<usize>,
    /// For each, a hash of the headings or the symbol that it is under, or 0.
    pub scopes: Vec<u32>,
    /// The fingerprint of them all.
    pub whole: u64,
}

impl Lines {
    /// `scope_at` gives the scope of a byte, and is called in the text's order.
    pub fn of(text: &str, mut scope_at: impl FnMut(usize) -> u32) -> Self {
        let (mut hashes, mut numbers, mut scopes, mut end) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            end += line.len();
            if !line.trim().is_empty() {
                hashes.push(line_hash(line.trim()));
                numbers.push(number);
                scopes.push(scope_at(end - line.trim_start().len()));
            }
        }
        Self { whole: ordered(&hashes), hashes, numbers, scopes }
    }

    /// The positions of those from line `first` to line `last`.
    pub fn within(&self, (first, last): (usize, usize)) -> Range<usize> {
        self.numbers.partition_point(|number| *number < first)..self.numbers.partition_point(|number| *number <= last)
    }

    /// The hashes of the lines before and after. An end of the document is 0.
    pub fn neighbours(&self, of: &Range<usize>) -> [u32; 2] {
        [of.start.wrapping_sub(1), of.end].map(|at| self.hashes.get(at).map_or(0, |hash| *hash as u32))
    }

    /// Each place of the `length` lines that have this [`ordered`] fingerprint.
    pub fn places(&self, length: usize, fingerprint: &str) -> Vec<Range<usize>> {
        let wanted = u64::from_str_radix(fingerprint, 16).ok();
        let Some((first, rest)) = self.hashes.split_at_checked(length).filter(|_| length > 0) else {
            return Vec::new();
        };
        let shift = BASE.wrapping_pow(length as u32);
        let later = self.hashes.iter().zip(rest).scan(ordered(first), |window, (leaving, entering)| {
            *window = window.wrapping_mul(BASE).wrapping_add(*entering).wrapping_sub(leaving.wrapping_mul(shift));
            Some(*window)
        });
        let windows = [ordered(first)].into_iter().chain(later).enumerate();
        windows.filter_map(|(start, window)| (Some(window) == wanted).then_some(start..start + length)).collect()
    }

    /// A hash of the line at this position together with its scope.
    pub fn in_scope(&self, at: usize) -> u32 {
        self.hashes[at] as u32 ^ self.scopes[at]
    }
}

pub(super) fn line_hash(line: &str) -> u64 {
    let hash = line.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    // Without more mixing, two edits to the ends of lines could cancel in a sum.
    let hash = (hash ^ (hash >> 32)).wrapping_mul(BASE);
    hash ^ (hash >> 29)
}

/// A polynomial hash, which can slide along a document in one pass.
pub(super) fn ordered(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_mul(BASE).wrapping_add(*line))
}

/// A fingerprint as it is stored.
pub fn fingerprint(lines: &[u64]) -> String {
    format!("{:016x}", ordered(lines))
}
