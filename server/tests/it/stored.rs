//! Looks into a collection, and into the bytes of its files.

use std::io::Read;
use std::path::Path;

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Documents, Filter, Head, Kind, Prefer, Probe, Stamp, StoredChunk};
use pincite_shared::store::Catalog;
use serde::de::DeserializeOwned;

use crate::harness::Sandbox;

/// Every chunk of a kind in the generation that answers.
pub fn chunks<P: DeserializeOwned>(catalog: Catalog, kind: Kind) -> Result<Vec<StoredChunk<P>>> {
    let probe = Probe { prefer: Prefer::Any, filter: Filter::default(), limit: 20_000 };
    Ok(catalog.find(&catalog.require_stamp()?, kind, &Viewer::everything(), &[probe])?.remove(0))
}

pub fn heads(catalog: Catalog) -> Result<Vec<Head>> {
    let mut heads = catalog.heads(&Viewer::everything(), Documents::All)?;
    heads.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(heads)
}

impl Sandbox {
    #[track_caller]
    pub fn read<T>(&self, work: impl FnOnce(Catalog) -> Result<T>) -> T {
        self.collection().store().read(work).unwrap()
    }

    pub fn stamp(&self) -> Stamp {
        self.read(|catalog| catalog.require_stamp())
    }

    pub fn count_documents(&self) -> usize {
        self.read(|catalog| catalog.count_documents(&Viewer::everything(), Documents::All))
    }

    /// How many chunks of documents a generation has, whether or not it answers.
    pub fn count_chunks(&self, generation: u32) -> usize {
        let stamp = Stamp { generation, ..self.stamp() };
        let census = |catalog: Catalog| catalog.census(&stamp, Kind::Documents, &Viewer::everything(), &[], &[]);
        self.collection().store().read(census).map_or(0, |census| census.chunks)
    }
}

/// Whether a file, or any below a folder, has this word in any letter case, as it is or compressed.
pub fn has_word(path: &Path, word: &str) -> bool {
    const FRAME: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    if path.is_dir() {
        return std::fs::read_dir(path).unwrap().any(|entry| has_word(&entry.unwrap().path(), word));
    }
    let bytes = std::fs::read(path).unwrap_or_default();
    let mut all = bytes.clone();
    for (start, _) in bytes.windows(4).enumerate().filter(|(_, window)| *window == FRAME) {
        let _ = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame().read_to_end(&mut all);
    }
    all.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}
