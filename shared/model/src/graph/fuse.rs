//! Replaces the operators between a graph's matrix products by pincite's own, which do the same in half the time.
//!
//! It is done in memory as a session opens, so the files in the cache stay standard ONNX. The patterns are those of the
//! pinned models, as ONNX Runtime saves them, and are not checked closely enough for any other graph.
//!
//! A fused graph takes several texts end to end. In place of a mask, it is told where each one starts.

use std::collections::{HashMap, HashSet};

use prost::Message;

use super::builder::MASK;
use super::proto::{Attribute, INT64, Model, Node, OperatorSet, Port, Tensor};

/// The place of each text's first token.
pub(crate) const STARTS: &str = "pincite_starts";
/// Each token's place in its own text.
pub(crate) const POSITIONS: &str = "pincite_positions";

pub(crate) const DOMAIN: &str = "pincite";
pub(crate) const ATTEND: &str = "Attend";
pub(crate) const ACTIVATE: &str = "Activate";
pub(crate) const NORMALIZE: &str = "Normalize";

/// The fused graph, or `None` if some of its attention is of no known pattern.
pub(crate) fn fuse(file: &[u8]) -> Option<Vec<u8>> {
    let mut model = Model::decode(file).ok()?;
    let graph = model.graph.as_mut()?;
    let index = Index {
        makers: graph.nodes.iter().flat_map(|node| node.outputs.iter().map(move |name| (&**name, node))).collect(),
        constants: graph.constants.iter().map(|constant| (&*constant.name, constant)).collect(),
    };
    // From the last node back, so that what only a replaced node read is left out.
    let (mut nodes, mut needed) = (Vec::new(), graph.outputs.iter().map(|it| it.name.clone()).collect::<HashSet<_>>());
    for node in graph.nodes.iter().rev() {
        if node.outputs.iter().any(|name| needed.contains(name)) {
            let node = index.replacement(node).unwrap_or_else(|| node.clone());
            needed.retain(|name| !node.outputs.contains(name));
            needed.extend(node.inputs.iter().cloned());
            nodes.push(node);
        }
    }
    if needed.contains(MASK) || nodes.iter().any(|node| node.operator.ends_with("Attention")) {
        return None;
    }
    nodes.reverse();
    graph.nodes = nodes;
    graph.inputs.extend([STARTS, POSITIONS].map(|name| Port::new(name, INT64)));
    graph.inputs.retain(|input| needed.contains(&input.name));
    graph.constants.retain(|constant| needed.contains(&constant.name));
    model.operator_sets.push(OperatorSet { domain: DOMAIN.into(), version: 1 });
    Some(model.encode_to_vec())
}

/// Where each value of a graph comes from.
struct Index<'a> {
    makers: HashMap<&'a str, &'a Node>,
    constants: HashMap<&'a str, &'a Tensor>,
}

impl<'a> Index<'a> {
    /// A node that gives this node's outputs, from values further back.
    fn replacement(&self, node: &'a Node) -> Option<Node> {
        let positions = || Node { operator: "Identity".into(), inputs: vec![POSITIONS.into()], ..Node::default() };
        let mut new = match &*node.operator {
            "CumSum" if node.input(0) == MASK => positions(),
            "Slice" if node.input(0) == "embeddings.position_ids" => positions(),
            "LayerNormalization" => {
                let inputs = [0, 1, 2].map(|at| node.input(at));
                own(NORMALIZE, &inputs, vec![node.attribute("epsilon")?.clone()])
            }
            "Gelu" => Node { outputs: vec![format!("{}.peaks", node.outputs[0])], ..self.activation(node)? },
            "Div" => self.levelled_activation(node)?,
            "MultiHeadAttention" => self.attention(node)?,
            "Reshape" => self.exported_attention(node)?,
            "Gather" if node.attribute("axis")?.whole == Some(1) => self.first_tokens(node)?,
            _ => return None,
        };
        new.outputs.splice(0..0, node.outputs.clone());
        Some(new)
    }

    /// Follows first inputs back from `value`, through nodes of these operators, and gives the earliest.
    fn behind(&self, value: &str, operators: &[&str]) -> Option<&'a Node> {
        let (operator, earlier) = operators.split_first()?;
        let node = self.makers.get(value).copied().filter(|node| node.operator == *operator)?;
        if earlier.is_empty() { Some(node) } else { self.behind(node.input(0), earlier) }
    }

    /// The elements of a small constant.
    fn constant<const BYTES: usize, T>(&self, name: &str, read: fn([u8; BYTES]) -> T) -> Option<Vec<T>> {
        Some(self.constants.get(name)?.bytes.as_chunks().0.iter().copied().map(read).collect())
    }

    fn activation(&self, node: &Node) -> Option<Node> {
        if node.operator == "Mul" {
            let (mut new, halves) =
                (self.activation(self.makers.get(node.input(0))?)?, self.behind(node.input(1), &["Split"])?);
            new.inputs.clone_from(&halves.inputs);
            new.attributes.push(Attribute::integer("gated", 1));
            return Some(new);
        }
        let is_silu = node.operator == "QuickGelu" && node.attribute("alpha")?.real == Some(1.0);
        let silu = vec![Attribute::integer("silu", is_silu.into())];
        (is_silu || node.operator == "Gelu").then(|| own(ACTIVATE, &[node.input(0)], silu))
    }

    /// The start of `Builder::linear_by_token`, after an activation.
    fn levelled_activation(&self, division: &Node) -> Option<Node> {
        let peaks = self.behind(division.input(1), &["Max"])?;
        let least = *self.constant(peaks.input(1), f32::from_le_bytes)?.first()?;
        let mut new = self.activation(self.makers.get(division.input(0))?)?;
        new.attributes.push(Attribute::float("least_peak", least));
        Some(Node { outputs: peaks.outputs.clone(), ..new })
    }

    /// Of a graph that pincite built.
    fn attention(&self, node: &Node) -> Option<Node> {
        let (mut attributes, mut bias) = (vec![node.attribute("num_heads")?.clone()], node.input(5));
        if let Some(is_near) = self.behind(bias, &["Where", "LessOrEqual"]) {
            attributes
                .push(Attribute::integer("reach", *self.constant(is_near.input(1), i64::from_le_bytes)?.first()?));
            bias = "";
        }
        let inputs = match self.behind(node.input(0), &["RotaryEmbedding"]) {
            Some(rotary) => {
                let joined = self.behind(rotary.input(0), &["Split"])?.input(0);
                [STARTS, joined, "", "", bias, rotary.input(2), rotary.input(3)]
            }
            None => [STARTS, node.input(0), node.input(1), node.input(2), bias, "", ""],
        };
        Some(own(ATTEND, &inputs, attributes))
    }

    /// Of PyTorch's export of BERT, in which `merge` puts the heads together again.
    fn exported_attention(&self, merge: &Node) -> Option<Node> {
        let sums = self.behind(merge.input(0), &["Transpose", "MatMul"])?;
        let scores = self.behind(sums.input(0), &["Softmax", "Add", "FusedMatMul"])?;
        let [queries, keys, values] =
            [scores.input(0), scores.input(1), sums.input(1)].map(|part| self.behind(part, &["Transpose", "Reshape"]));
        let heads = *self.constant(queries?.input(1), i64::from_le_bytes)?.get(2)?;
        let inputs = [STARTS, queries?.input(0), keys?.input(0), values?.input(0), "", "", ""];
        Some(own(ATTEND, &inputs, vec![Attribute::integer("num_heads", heads)]))
    }

    /// Of a last layer, which drops all tokens but the first.
    fn first_tokens(&self, gather: &Node) -> Option<Node> {
        let Some(attention) = self.behind(gather.input(0), &["MultiHeadAttention"]) else {
            return Some(Node {
                inputs: vec![gather.input(0).into(), STARTS.into()],
                outputs: vec![],
                ..gather.clone()
            });
        };
        let mut new = self.attention(attention)?;
        new.attributes.push(Attribute::integer("first_only", 1));
        Some(new)
    }
}

fn own(operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> Node {
    let inputs = inputs.iter().map(|input| (*input).into()).collect();
    Node { inputs, outputs: Vec::new(), operator: operator.into(), attributes, domain: DOMAIN.into() }
}
