//! T5 as far as the first word of its reply: the encoder, and one step of the decoder.

use pincite_core::Result;
use serde::Deserialize;

use super::builder::{Builder, IDS, Value};
use super::distance::Buckets;
use super::proto::Attribute;

#[derive(Deserialize)]
pub(super) struct Config {
    num_layers: usize,
    num_decoder_layers: usize,
    num_heads: usize,
    layer_norm_epsilon: f32,
    decoder_start_token_id: usize,
    relative_attention_num_buckets: usize,
    relative_attention_max_distance: usize,
}

/// The odds of each of these tokens to open the reply.
pub(super) fn first_word(graph: &mut Builder, config: &Config, tokens: &[usize]) -> Result<Value> {
    let buckets =
        Buckets { count: config.relative_attention_num_buckets, max_distance: config.relative_attention_max_distance };
    let by_distance = buckets.scores(graph, "encoder.block.0.layer.0.SelfAttention.relative_attention_bias")?;
    let mut state = graph.look_up("shared", IDS)?;
    for layer in 0..config.num_layers {
        let block = format!("encoder.block.{layer}.layer");
        let input = scaled(graph, config, &format!("{block}.0.layer_norm"), &state)?;
        let attended =
            attend(graph, config, &format!("{block}.0.SelfAttention"), [&input, &input], Some(&by_distance))?;
        state = graph.op("Add", &[&state, &attended]);
        state = feed_forward(graph, config, &format!("{block}.1"), &state)?;
    }
    let prompt = scaled(graph, config, "encoder.final_layer_norm", &state)?;

    let start = graph.rows("shared", &[config.decoder_start_token_id])?;
    let mut state = graph.floats(&[1, 1, start.len()], &start);
    for layer in 0..config.num_decoder_layers {
        let block = format!("decoder.block.{layer}.layer");
        // A lone token attends wholly to itself.
        let input = scaled(graph, config, &format!("{block}.0.layer_norm"), &state)?;
        let own = graph.linear(&format!("{block}.0.SelfAttention.v"), &input)?;
        let own = graph.linear(&format!("{block}.0.SelfAttention.o"), &own)?;
        state = graph.op("Add", &[&state, &own]);
        let input = scaled(graph, config, &format!("{block}.1.layer_norm"), &state)?;
        let attended = attend(graph, config, &format!("{block}.1.EncDecAttention"), [&input, &prompt], None)?;
        state = graph.op("Add", &[&state, &attended]);
        state = feed_forward(graph, config, &format!("{block}.2"), &state)?;
    }
    let (state, head) = (scaled(graph, config, "decoder.final_layer_norm", &state)?, graph.rows("lm_head", tokens)?);
    let head = graph.floats(&[tokens.len(), start.len()], &head);
    let head = graph.op("Transpose", &[&head]);
    Ok(graph.op("MatMul", &[&state, &head]))
}

/// T5 normalises without taking the mean away.
fn scaled(graph: &mut Builder, config: &Config, layer: &str, input: &str) -> Result<Value> {
    let gain = graph.whole(&format!("{layer}.weight"))?;
    let attributes = [Attribute::float("epsilon", config.layer_norm_epsilon), Attribute::integer("axis", -1)];
    Ok(graph.op_with("SimplifiedLayerNormalization", &[input, &gain], attributes))
}

fn attend(
    graph: &mut Builder,
    config: &Config,
    layer: &str,
    [from, to]: [&str; 2],
    extra: Option<&str>,
) -> Result<Value> {
    let queries = graph.linear_by_token(&format!("{layer}.q"), from)?;
    let keys = graph.linear_by_token(&format!("{layer}.k"), to)?;
    let values = graph.linear_by_token(&format!("{layer}.v"), to)?;
    let attended = graph.attention([&queries, &keys, &values], config.num_heads, extra, Some(1.0));
    graph.linear_by_token(&format!("{layer}.o"), &attended)
}

fn feed_forward(graph: &mut Builder, config: &Config, layer: &str, state: &str) -> Result<Value> {
    let input = scaled(graph, config, &format!("{layer}.layer_norm"), state)?;
    let signal = graph.linear_by_token(&format!("{layer}.DenseReluDense.wi_0"), &input)?;
    let gate = graph.linear_by_token(&format!("{layer}.DenseReluDense.wi_1"), &input)?;
    let signal = graph.op("FastGelu", &[&signal]);
    let gated = graph.op("Mul", &[&signal, &gate]);
    let narrowed = graph.linear_by_token(&format!("{layer}.DenseReluDense.wo"), &gated)?;
    Ok(graph.op("Add", &[state, &narrowed]))
}
