//! How many of the exact top ten a search through the index returns.

use pincite_shared::search::SearchRequest;
use pincite_shared::{Collection, Result};

use super::HITS;
use super::figure::Figure;
use super::generated::{CATEGORIES, TAGS};

/// The share with no filter, a wide one and a narrow one. `at` ends each figure's name.
pub(super) fn figures(collection: &Collection, queries: &[String], at: &str) -> Result<Vec<Figure>> {
    collection.store().keep_index();
    collection.store().settle_index();
    let filters = [
        ("no filter".to_owned(), None),
        (format!("1 in {CATEGORIES} by a filter"), Some("category=c0")),
        (format!("1 in {TAGS} by a filter"), Some("tags=t0")),
    ];
    let figure = |(name, filter): (String, Option<&str>)| {
        let (mut shared, mut all) = (0, 0);
        for query in queries {
            let mut request = SearchRequest::new(query);
            (request.match_count, request.match_threshold) = (HITS, Some(0.0));
            request.filters.extend(filter.map(Into::into));
            let found = collection.search(&request)?.results;
            request.exact = true;
            let exact = collection.search(&request)?.results;
            all += exact.len();
            shared += exact.iter().filter(|hit| found.iter().any(|other| other.source == hit.source)).count();
        }
        Ok(Figure::new(
            format!("Exact top {HITS} that the index finds, {name}, {at}"),
            100.0 * shared as f64 / all.max(1) as f64,
            "%",
        ))
    };
    let figures = filters.into_iter().map(figure).collect();
    collection.store().close();
    figures
}
