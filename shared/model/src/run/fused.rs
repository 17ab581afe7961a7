//! A session of a profile's graph with pincite's own operators in it, which fastembed has no way to register.

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use ort::{Error, Result};
use parking_lot::Mutex;

use super::embedder::unit;
use super::operators::operators;
use crate::graph::IDS;
use crate::graph::fuse::{POSITIONS, STARTS};
use crate::profile::Pooling;

/// The setting that says where a graph's weights are.
pub(super) const WEIGHTS_FOLDER: &str = "session.model_external_initializers_file_folder_path";

pub(super) struct Fused {
    runtime: Session,
    pooling: Pooling,
}

impl Fused {
    pub fn open(environment: &Environment, graph: &[u8], folder: &str, pooling: Pooling) -> Result<Self> {
        // ONNX Runtime adds the operators' domain with the first session, and fails a second that opens meanwhile.
        static HAS_DOMAIN: Mutex<bool> = Mutex::new(false);
        let first = Some(HAS_DOMAIN.lock()).filter(|has_domain| !**has_domain);
        let runtime = Session::builder(environment)?
            .with_intra_threads(1)?
            // A plan of memory serves one length of text, and the next has another.
            .with_memory_pattern(false)?
            .with_config_entry(WEIGHTS_FOLDER, folder)?
            .with_operators(operators()?)?
            .commit_from_memory(graph)?;
        if let Some(mut has_domain) = first {
            *has_domain = true;
        }
        Ok(Self { runtime, pooling })
    }

    /// Unit vectors, in one pass. The texts share the scales by which values are rounded to bytes.
    pub fn embed(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let starts: Vec<usize> =
            texts.iter().scan(0, |end, text| Some(std::mem::replace(end, *end + text.len()))).collect();
        let tokens = texts.iter().map(Vec::len).sum();
        let row = |values: Vec<i64>| Tensor::from_array(([1, tokens], values));
        let input = |name: &str| match name {
            IDS => row(texts.iter().flatten().map(|id| i64::from(*id)).collect()),
            "token_type_ids" => row(vec![0; tokens]),
            POSITIONS => row(texts.iter().flat_map(|text| 0..text.len() as i64).collect()),
            STARTS => Tensor::from_array(([texts.len()], starts.iter().map(|at| *at as i64).collect::<Vec<_>>())),
            other => Err(Error::new(format!("it needs the input `{other}`"))),
        };
        let inputs = self.runtime.inputs().iter().map(|it| Ok((it.name().to_owned(), input(it.name())?)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let outputs = self.runtime.run(inputs)?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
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
