//! One session of ONNX Runtime: from the ids of tokens to unit vectors.

use std::fs;
use std::path::PathBuf;

use fastembed::OutputKey;
use ort::value::Tensor;
use ort::{Error, Result};

use super::embedder::unit;
use super::operators::operators;
use crate::graph::fuse::{POSITIONS, STARTS, fuse};
use crate::graph::{IDS, MASK};
use crate::profile::Pooling;

/// The outputs that may hold the vectors, the likeliest first.
const OUTPUTS: [&str; 3] = ["text_embeds", "last_hidden_state", "sentence_embedding"];

/// What sessions are opened from.
pub(super) struct Recipe {
    pub environment: ort::environment::Environment,
    pub graph: PathBuf,
    pub is_pinned: bool,
    pub pooling: Pooling,
    pub output: Option<OutputKey>,
}

pub(super) struct Session {
    runtime: ort::session::Session,
    is_fused: bool,
    pooling: Pooling,
    output: usize,
}

impl Recipe {
    pub fn open(&self) -> Result<Session> {
        let file = fs::read(&self.graph).map_err(|error| Error::new(format!("{}: {error}", self.graph.display())))?;
        let fused = self.is_pinned.then(|| fuse(&file)).flatten();
        tracing::debug!(graph = %self.graph.display(), fused = fused.is_some(), "opening a session");
        let folder = self.graph.parent().unwrap_or(&self.graph).to_string_lossy();
        let runtime = ort::session::Session::builder(&self.environment)?
            .with_intra_threads(1)?
            // A plan of memory serves one length of text, and the next has another.
            .with_memory_pattern(false)?
            .with_config_entry("session.model_external_initializers_file_folder_path", folder)?
            .with_operators(operators()?)?
            .commit_from_memory(fused.as_ref().unwrap_or(&file))?;
        let named = |name: &str| runtime.outputs().iter().position(|output| output.name() == name);
        let output = match self.output {
            Some(OutputKey::ByName(name)) => named(name),
            Some(OutputKey::ByOrder(at)) => Some(at).filter(|at| *at < runtime.outputs().len()),
            _ if runtime.outputs().len() == 1 => Some(0),
            _ => OUTPUTS.into_iter().find_map(named),
        };
        let output = output.ok_or_else(|| Error::new(format!("it has no output named {}", OUTPUTS.join(" or "))))?;
        Ok(Session { runtime, is_fused: fused.is_some(), pooling: self.pooling, output })
    }
}

impl Session {
    /// In one pass if the graph allows it. The texts then share the scales by which values are rounded to bytes.
    pub fn embed(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let passes = texts.chunks(if self.is_fused { usize::MAX } else { 1 }).map(|texts| self.pass(texts));
        Ok(passes.collect::<Result<Vec<_>>>()?.concat())
    }

    fn pass(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let starts: Vec<usize> =
            texts.iter().scan(0, |end, text| Some(std::mem::replace(end, *end + text.len()))).collect();
        let tokens = texts.iter().map(Vec::len).sum();
        let row = |values: Vec<i64>| Tensor::from_array(([1, tokens], values));
        let input = |name: &str| match name {
            IDS => row(texts.iter().flatten().map(|id| i64::from(*id)).collect()),
            MASK => row(vec![1; tokens]),
            "token_type_ids" => row(vec![0; tokens]),
            POSITIONS => row(texts.iter().flat_map(|text| 0..text.len() as i64).collect()),
            STARTS => Tensor::from_array(([texts.len()], starts.iter().map(|at| *at as i64).collect::<Vec<_>>())),
            other => Err(Error::new(format!("it needs the input `{other}`"))),
        };
        let inputs = self.runtime.inputs().iter().map(|it| Ok((it.name().to_owned(), input(it.name())?)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let outputs = self.runtime.run(inputs)?;
        let (shape, values) = outputs[self.output].try_extract_tensor::<f32>()?;
        let rows: Vec<&[f32]> = values.chunks(shape.last().map_or(1, |width| *width.max(&1) as usize)).collect();
        let vectors: Vec<Vec<f32>> = match rows.len() {
            // The graph has pooled them.
            count if count == texts.len() => rows.into_iter().map(Vec::from).collect(),
            count if count == tokens => starts
                .iter()
                .zip(texts)
                .map(|(start, text)| pooled(self.pooling, &rows[*start..][..text.len()]))
                .collect(),
            _ => return Err(Error::new(format!("its output has the shape {shape}"))),
        };
        Ok(vectors.into_iter().map(|vector| unit(vector).unwrap_or_default()).collect())
    }
}

/// In the right direction, but of any length.
fn pooled(pooling: Pooling, tokens: &[&[f32]]) -> Vec<f32> {
    let mut tokens = tokens.iter().copied();
    let mut vector =
        if pooling == Pooling::Last { tokens.next_back() } else { tokens.next() }.unwrap_or_default().to_vec();
    if pooling == Pooling::Mean {
        for token in tokens {
            vector.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
    }
    vector
}
