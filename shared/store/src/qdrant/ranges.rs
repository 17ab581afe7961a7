//! Ranges of measures as sets of keywords, which one payload index answers whatever the measures' names are.
//!
//! A value has a keyword for each prefix of its hexadecimal digits, and a range is covered by the fewest prefixes. A
//! nested condition on a name and a value would do too, but the server reads each point's payload to test one.

use pincite_core::hash::digest;

use crate::session::Keyword;

const DIGIT_BITS: u32 = 4;
const DIGITS: u32 = 64 / DIGIT_BITS;

/// It orders as the numbers do.
fn sortable(value: f64) -> u128 {
    let bits = (value + 0.0).to_bits();
    u128::from(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 })
}

fn keyword(name: Keyword, dropped: u32, prefix: u128) -> i64 {
    (digest(&[&format!("{} {dropped} {prefix}", name.0)]) >> 64) as i64
}

pub(super) fn of_value(name: Keyword, value: f64) -> impl Iterator<Item = i64> {
    (0..DIGITS).map(move |dropped| keyword(name, dropped, sortable(value) >> (dropped * DIGIT_BITS)))
}

/// A value from `least` through `most` has one of these, and no other value has any.
pub(super) fn of_range(name: Keyword, least: f64, most: f64) -> Vec<i64> {
    let (mut start, mut end, mut keywords) = (sortable(least), sortable(most) + 1, Vec::new());
    let is_round = |prefix: u128| prefix.trailing_zeros() >= DIGIT_BITS;
    for dropped in 0..DIGITS {
        while start < end && (!is_round(start) || dropped == DIGITS - 1) {
            keywords.push(keyword(name, dropped, start));
            start += 1;
        }
        while start < end && !is_round(end) {
            end -= 1;
            keywords.push(keyword(name, dropped, end));
        }
        (start, end) = (start >> DIGIT_BITS, end >> DIGIT_BITS);
    }
    keywords
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_value_shares_a_keyword_with_just_the_ranges_that_hold_it() {
        let (mut random, name) = (StdRng::seed_from_u64(3), Keyword(1));
        let mut number = || {
            let plain = [0.0, -0.0, 5.0, -5.0, 1.77e9, f64::MIN, f64::MAX, random.random_range(-9.0..9.0)];
            let plain = *plain.choose(&mut random).unwrap();
            *[plain, plain, plain.next_up(), plain.next_down()].choose(&mut random).unwrap()
        };
        for _ in 0..1000 {
            let (least, most, value) = (number(), number(), number());
            let range = of_range(name, least, most);
            let shares = |name| of_value(name, value).any(|keyword| range.contains(&keyword));
            assert_eq!(shares(name), (least..=most).contains(&value), "{value} in {least}..={most}");
            assert!(!shares(Keyword(2)));
        }
    }
}
