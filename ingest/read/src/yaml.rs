//! Reads the YAML of other tools' settings. The parser's budget stops aliases that would multiply a file's size.

use serde_json::Value;
use serde_saphyr::{MergeKeyPolicy, NonFiniteFloatPolicy};

/// The first document, or null if there is none.
pub fn parse(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_total_scalar_bytes: 16 << 20, enforce_alias_anchor_ratio: false },
        // As in YAML 1.2, `yes`, `no` and `<<` are only words.
        strict_booleans: true,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options(text, options)
        .map_err(|error| format!("it is not valid YAML, or is past a limit: {error}"))?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

/// The texts of a list. Anything else has none.
pub fn strings(list: &Value) -> Vec<String> {
    let texts = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    texts.filter(|text| !text.trim().is_empty()).map(str::to_owned).collect()
}
