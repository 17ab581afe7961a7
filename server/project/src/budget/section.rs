//! A field of a budgeted answer, and how its items share its room.

use serde::Serialize;

use super::item::Item;
use super::size::json_len;

/// Fills the field within so many bytes, adds the labels of what did not fit, and gives the size of the value.
type Fill<'a> = Box<dyn FnOnce(usize, &mut Vec<String>) -> Option<usize> + 'a>;

/// A field of the answer, with the share of the budget that it can count on. One that gets no room stays `None`.
pub(crate) struct Section<'a> {
    /// The field's name in JSON.
    key: &'static str,
    pub(super) percent: usize,
    pub(super) wanted_bytes: usize,
    fill: Fill<'a>,
}

impl<'a> Section<'a> {
    pub fn list<T: Serialize>(
        key: &'static str,
        field: &'a mut Option<Vec<T>>,
        percent: usize,
        items: impl IntoIterator<Item = Item<T>>,
    ) -> Self {
        Self::new(key, percent, items.into_iter().collect(), move |entries, has_room| {
            *field = has_room.then_some(entries);
            field.as_ref().map(json_len)
        })
    }

    pub fn single<T: Serialize>(
        key: &'static str,
        field: &'a mut Option<T>,
        percent: usize,
        item: Option<Item<T>>,
    ) -> Self {
        Self::new(key, percent, item.into_iter().collect(), move |mut entries, _| {
            *field = entries.pop();
            field.as_ref().map(json_len)
        })
    }

    /// `put` gets the entries that fit, and whether there is room for the field at all.
    fn new<T: Serialize + 'a>(
        key: &'static str,
        percent: usize,
        items: Vec<Item<T>>,
        put: impl FnOnce(Vec<T>, bool) -> Option<usize> + 'a,
    ) -> Self {
        let overhead = key.len() + r#""":[],"#.len();
        let wanted_bytes = overhead + items.iter().map(Item::wanted_bytes).sum::<usize>();
        let fill = Box::new(move |max_bytes: usize, omitted: &mut Vec<String>| {
            put(fit(items, max_bytes.saturating_sub(overhead), omitted), max_bytes >= overhead)
        });
        Self { key, percent, wanted_bytes, fill }
    }

    /// Gives the bytes that the field takes, with its key and a comma.
    pub(super) fn fill(self, max_bytes: usize, omitted: &mut Vec<String>) -> usize {
        let around = self.key.len() + r#""":,"#.len();
        (self.fill)(max_bytes, omitted).map_or(0, |value_bytes| around + value_bytes)
    }
}

/// Takes as many items as fit at their least, in order. Short ones then go in whole, and long ones share the rest.
fn fit<T: Serialize>(items: Vec<Item<T>>, mut room: usize, omitted: &mut Vec<String>) -> Vec<T> {
    let mut taken = Vec::new();
    for item in items {
        let least = item.least_bytes();
        match room.checked_sub(least) {
            Some(left) => {
                room = left;
                taken.push((item, least));
            }
            None => omitted.push(item.label),
        }
    }
    let mut by_need: Vec<_> = taken.iter_mut().collect();
    by_need.sort_by_cached_key(|(item, bytes)| item.wanted_bytes() - *bytes);
    let count = by_need.len();
    for (index, (item, bytes)) in by_need.into_iter().enumerate() {
        let more = (item.wanted_bytes() - *bytes).min(room / (count - index));
        *bytes += more;
        room -= more;
    }
    taken.into_iter().map(|(item, bytes)| item.into_entry(bytes)).collect()
}
