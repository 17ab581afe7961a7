//! Fingerprints of lines. Blank lines and the white space around a line do not count.

use std::ops::Range;

/// The 64-bit FNV prime. Fingerprints are stored, so their definition never changes.
const PRIME: u64 = 0x0000_0100_0000_01b3;
pub(crate) const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The lines of a document that are not blank.
pub(crate) struct Lines {
    pub hashes: Vec<u64>,
    pub numbers: Vec<usize>,
    /// With the blank ones.
    pub total: usize,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let filled = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let (numbers, hashes) = filled.map(|(number, line)| (number, line_hash(line.trim()))).unzip();
        Self { hashes, numbers, total: text.lines().count() }
    }

    /// The positions of those from line `first` to line `last`.
    pub fn within(&self, (first, last): (usize, usize)) -> Range<usize> {
        self.numbers.partition_point(|number| *number < first)..self.numbers.partition_point(|number| *number <= last)
    }

    pub fn neighbours(&self, of: &Range<usize>) -> [u32; 2] {
        [of.start.wrapping_sub(1), of.end].map(|at| self.hashes.get(at).map_or(0, |hash| *hash as u32))
    }
}

fn line_hash(line: &str) -> u64 {
    let hash = line.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    // Without more mixing, two edits to the ends of lines could cancel in a sum.
    let hash = (hash ^ (hash >> 32)).wrapping_mul(BASE);
    hash ^ (hash >> 29)
}

/// A polynomial hash, which can slide along a document in one pass.
pub(crate) fn ordered(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_mul(BASE).wrapping_add(*line))
}

pub(crate) fn unordered(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_add(*line))
}
