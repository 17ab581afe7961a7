//! Counts tokens as a model does. It needs neither the weights nor the runtime, so chunking never waits for them.

pub(crate) mod split;

use std::collections::HashMap;

use parking_lot::RwLock;
use tokenizers::models::bpe::BPE;
use tokenizers::{
    DecoderWrapper, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Tokenizer, TokenizerImpl,
    TruncationDirection,
};

use crate::spec::Input;

/// The words whose tokens are remembered. A corpus has few that are common.
const MAX_WORDS: usize = 100_000;
const MAX_WORD_BYTES: usize = 64;

type StartsByWord = HashMap<Box<str>, Box<[u8]>>;

type BytePairs = TokenizerImpl<BPE, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;

/// What finds the tokens of a text.
pub trait Tokenize {
    /// The byte at which each token starts, marker tokens left out.
    fn starts(&self, text: &str) -> Vec<usize>;

    fn count(&self, text: &str) -> usize {
        self.starts(text).len()
    }
}

impl Tokenize for Tokenizer {
    fn starts(&self, text: &str) -> Vec<usize> {
        let starts = self.encode(text, false).map(|tokens| tokens.get_offsets().iter().map(|span| span.0).collect());
        starts.unwrap_or_else(|_| (0..text.len()).collect())
    }
}

/// A model's tokenizer, with truncation and padding off.
pub struct Tokens {
    tokenizer: Tokenizer,
    capacity: usize,
    /// The most tokens that the model takes between its markers.
    longest: usize,
    /// Where the tokens of each word start, for a tokenizer that takes each word by itself.
    words: Option<RwLock<StartsByWord>>,
}

impl Tokens {
    pub(crate) fn new(file: &[u8], config: &[u8], input: &Input) -> tokenizers::Result<Self> {
        // A tokenizer of any type is first read into a tree and copied, which is slow for byte pairs' long lists.
        let typed = BytePairs::from_bytes(file).map(Tokenizer::from);
        let mut tokenizer = typed.or_else(|_| Tokenizer::from_bytes(file))?;
        tokenizer.with_padding(None).with_truncation(None)?;
        let config: serde_json::Value = serde_json::from_slice(config)?;
        let own_limit = config["model_max_length"].as_f64().map_or(usize::MAX, |limit| limit as usize);
        let room_after = |prefix: &str| {
            tokenizer.encode(prefix, true).map(|it| input.max_tokens.min(own_limit).saturating_sub(it.len()))
        };
        let (capacity, longest) = (room_after(&input.passage_prefix)?, room_after("")?);
        let is_by_word = matches!(tokenizer.get_pre_tokenizer(), Some(PreTokenizerWrapper::BertPreTokenizer(_)));
        Ok(Self { tokenizer, capacity, longest, words: is_by_word.then(RwLock::default) })
    }

    /// What the model is given for a text: as much of it as fits, between the markers.
    pub(crate) fn ids(&self, text: &str) -> tokenizers::Result<Vec<u32>> {
        let mut tokens = self.tokenizer.encode_fast(text, false)?;
        tokens.truncate(self.longest, 0, TruncationDirection::Right);
        Ok(self.tokenizer.post_process(tokens, None, true)?.get_ids().into())
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The most tokens of a passage, markers not counted, that the model sees whole.
    pub fn max_passage_tokens(&self) -> usize {
        self.capacity
    }
}

impl Tokenize for Tokens {
    fn starts(&self, text: &str) -> Vec<usize> {
        let Some(words) = &self.words else { return self.tokenizer.starts(text) };
        let (mut starts, mut learnt) = (Vec::with_capacity(text.len() / 4), HashMap::<&str, Box<[u8]>>::new());
        let known = words.read();
        for word in text.split([' ', '\n']).filter(|word| !word.is_empty()) {
            let at = word.as_ptr().addr() - text.as_ptr().addr();
            if word.len() > MAX_WORD_BYTES {
                starts.extend(self.tokenizer.starts(word).into_iter().map(|start| at + start));
                continue;
            }
            let learn = || self.tokenizer.starts(word).into_iter().map(|start| start as u8).collect();
            let own = known.get(word).unwrap_or_else(|| learnt.entry(word).or_insert_with(learn));
            starts.extend(own.iter().map(|start| at + usize::from(*start)));
        }
        drop(known);
        if !learnt.is_empty() {
            let mut known = words.write();
            if known.len() > MAX_WORDS {
                known.clear();
            }
            known.extend(learnt.into_iter().map(|(word, starts)| (word.into(), starts)));
        }
        starts
    }
}
