//! The part of ONNX's file format that the graphs use. The numbers are those of `onnx.proto`.

use prost::Message;

pub(super) const FLOAT: i32 = 1;
pub(super) const INT8: i32 = 3;
pub(super) const INT64: i32 = 7;

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(message, optional, tag = 7)]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub inputs: Vec<Port>,
    #[prost(message, repeated, tag = 12)]
    pub outputs: Vec<Port>,
}

#[derive(Clone, Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub outputs: Vec<String>,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

impl Node {
    /// Empty if it is left out.
    pub fn input(&self, at: usize) -> &str {
        self.inputs.get(at).map_or("", String::as_str)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

#[derive(Clone, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(float, optional, tag = 2)]
    pub real: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    pub whole: Option<i64>,
    #[prost(bytes = "vec", optional, tag = 4)]
    text: Option<Vec<u8>>,
    #[prost(message, optional, tag = 5)]
    tensor: Option<Tensor>,
    #[prost(int64, repeated, tag = 8)]
    integers: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub fn float(name: &str, value: f32) -> Self {
        Self { name: name.into(), real: Some(value), kind: 1, ..Self::default() }
    }

    pub fn integer(name: &str, value: i64) -> Self {
        Self { name: name.into(), whole: Some(value), kind: 2, ..Self::default() }
    }

    pub fn integers(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), integers: values.into(), kind: 7, ..Self::default() }
    }
}

#[derive(Clone, Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    element: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    pub bytes: Vec<u8>,
    // The other places where a graph that was read may have the values.
    #[prost(float, repeated, tag = 4)]
    floats: Vec<f32>,
    #[prost(int32, repeated, tag = 5)]
    small_integers: Vec<i32>,
    #[prost(int64, repeated, tag = 7)]
    integers: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = 13)]
    external: Vec<Vec<u8>>,
    #[prost(int32, tag = 14)]
    location: i32,
}

impl Tensor {
    pub fn new(name: String, element: i32, shape: &[usize], bytes: Vec<u8>) -> Self {
        Self { shape: shape.iter().map(|n| *n as i64).collect(), element, name, bytes, ..Self::default() }
    }
}

/// An input or output of any shape.
#[derive(Message)]
pub(super) struct Port {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, optional, tag = 2)]
    kind: Option<PortKind>,
}

#[derive(Message)]
struct PortKind {
    #[prost(message, optional, tag = 1)]
    tensor: Option<TensorKind>,
}

#[derive(Message)]
struct TensorKind {
    #[prost(int32, tag = 1)]
    element: i32,
}

impl Port {
    pub fn new(name: &str, element: i32) -> Self {
        Self { name: name.into(), kind: Some(PortKind { tensor: Some(TensorKind { element }) }) }
    }
}
