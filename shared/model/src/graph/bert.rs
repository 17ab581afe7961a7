//! BERT, RoBERTa and MPNet: learnt positions, and a normalisation after each part of a layer.

use pincite_core::Result;
use serde::Deserialize;

use super::Activation;
use super::builder::{Builder, IDS, Value};
use super::distance::Buckets;

#[derive(Deserialize)]
pub(super) struct Config {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
    hidden_act: Activation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variant {
    Bert,
    /// It keeps the first two positions for padding.
    Roberta,
    /// As RoBERTa, with relative positions too, no segments, and names of its own.
    Mpnet,
}

/// MPNet's code has these whatever its `config.json` says.
const MPNET_BUCKETS: Buckets = Buckets { count: 32, max_distance: 128 };

pub(super) fn encode(graph: &mut Builder, config: &Config, variant: Variant) -> Result<Value> {
    let (counted, first) = (graph.positions(), graph.integers(&[], &[if variant == Variant::Bert { 0 } else { 2 }]));
    let (positions, segment) = (graph.op("Add", &[&counted, &first]), graph.integers(&[1], &[0]));
    let words = graph.look_up("embeddings.word_embeddings", IDS)?;
    let places = graph.look_up("embeddings.position_embeddings", &positions)?;
    let (sum, by_distance, [query, key, value, output, norm]) = if variant == Variant::Mpnet {
        let by_distance = MPNET_BUCKETS.scores(graph, "encoder.relative_attention_bias")?;
        (graph.op("Add", &[&words, &places]), Some(by_distance), ["attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"])
    } else {
        let segments = graph.look_up("embeddings.token_type_embeddings", &segment)?;
        let names = ["self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"];
        (graph.op("Sum", &[&words, &places, &segments]), None, names)
    };
    let mut state = graph.normalised("embeddings.LayerNorm", &sum, config.layer_norm_eps)?;
    for layer in 0..config.num_hidden_layers {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let in_attention = |part: &str| name(&format!("attention.{part}"));
        let queries = graph.linear(&in_attention(query), &state)?;
        let keys = graph.linear(&in_attention(key), &state)?;
        let values = graph.linear(&in_attention(value), &state)?;
        let attended =
            graph.attention([&queries, &keys, &values], config.num_attention_heads, by_distance.as_deref(), None);
        let attended = graph.linear(&in_attention(output), &attended)?;
        let sum = graph.op("Add", &[&state, &attended]);
        state = graph.normalised(&in_attention(norm), &sum, config.layer_norm_eps)?;

        let widened = graph.linear_by_token(&name("intermediate.dense"), &state)?;
        let widened = config.hidden_act.of(graph, &widened);
        let narrowed = graph.linear_by_token(&name("output.dense"), &widened)?;
        let sum = graph.op("Add", &[&state, &narrowed]);
        state = graph.normalised(&name("output.LayerNorm"), &sum, config.layer_norm_eps)?;
    }
    Ok(state)
}
