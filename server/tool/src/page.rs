//! How much of a list goes into one reply.

/// Where a list ends unless the caller says otherwise. Clients cut a longer reply, and with it the cursor.
pub const PAGE_BYTES: usize = 30_000;

/// How many of the first items fit into about `max_bytes` of a reply. The first always does, so that a cursor moves on.
pub fn fitting<T: serde::Serialize>(items: &[T], max_bytes: usize) -> usize {
    // What a reply has beside its list.
    let mut used = 200;
    let fits = |item: &&T| {
        used += serde_json::to_vec(item).map_or(0, |json| json.len() + 1);
        used <= max_bytes
    };
    items.iter().take_while(fits).count().max(items.len().min(1))
}
