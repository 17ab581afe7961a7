//! The exact files of each model that pincite knows well.

/// A repository of Hugging Face at one revision.
#[derive(Debug)]
pub(crate) struct Pinned {
    /// Its folder in the cache.
    pub folder: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    /// Each file with its SHA-256. The first holds the weights.
    pub files: &'static [(&'static str, &'static str)],
}

impl Pinned {
    pub fn weights(&self) -> &'static str {
        self.files[0].0
    }

    pub fn digest_of(&self, file: &str) -> Option<&'static str> {
        self.files.iter().find(|(name, _)| *name == file).map(|(_, digest)| *digest)
    }
}

pub(crate) const MINI_LM: Pinned = Pinned {
    folder: "all-MiniLM-L6-v2-int8",
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: &[
        ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
        ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
        ("config.json", "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"),
        ("special_tokens_map.json", "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3"),
        ("tokenizer_config.json", "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3"),
    ],
};

pub(crate) const GRANITE: Pinned = Pinned {
    folder: "granite-small-english-r2-int8",
    repository: "ibm-granite/granite-embedding-small-english-r2",
    revision: "2ab6fa8ea2d674564defd37171ae19079b864b33",
    files: &[
        ("model.safetensors", "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f"),
        ("tokenizer.json", "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30"),
        ("config.json", "154518e6452854eb11123ce433d165f2773437aa0f36935d2204249b2c327198"),
        ("special_tokens_map.json", "ea97ecdbcc73713039d8d64dbb05e3689495c96657fbd9a18f5bed381be81049"),
        ("tokenizer_config.json", "c16f1b07f93d05be753ec0acf8cb511d895a8bdb09669f6b156df81e3f96c2eb"),
    ],
};

pub(crate) const MULTILINGUAL: Pinned = Pinned {
    folder: "multilingual-MiniLM-L12-v2-int8",
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files: &[
        ("model.safetensors", "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        ("tokenizer.json", "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
        ("config.json", "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        ("special_tokens_map.json", "378eb3bf733eb16e65792d7e3fda5b8a4631387ca04d2015199c4d4f22ae554d"),
        ("tokenizer_config.json", "5036ea374ffedd706e3bef33e2e0d6953cb868ef8a490e76e32ba0faa37a6b9b"),
    ],
};

pub(crate) const GRANITE_MULTILINGUAL: Pinned = Pinned {
    folder: "granite-97m-multilingual-r2-int8",
    repository: "ibm-granite/granite-embedding-97m-multilingual-r2",
    revision: "d0638e6c9b1f30388df3fd3187951b547c422883",
    files: &[
        ("model.safetensors", "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be"),
        ("tokenizer.json", "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f"),
        ("config.json", "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc"),
        ("special_tokens_map.json", "013787ee251ff611722479197c00853b62113ad303cb0a36524231783c676c69"),
        ("tokenizer_config.json", "6ed69389e30a8ecabfce2f9ebcdf0c908b34056f24d994340f2f216521c057d5"),
    ],
};

pub(crate) const MPNET: Pinned = Pinned {
    folder: "all-mpnet-base-v2-int8",
    repository: "sentence-transformers/all-mpnet-base-v2",
    revision: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    files: &[
        ("model.safetensors", "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658"),
        ("tokenizer.json", "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842"),
        ("config.json", "d46a3e04ded82bba22528424480697d394eeda6a27484e08c5bb2bdf5906cfa0"),
        ("special_tokens_map.json", "9ef40e9c160511bf3f46ceb71f1471dafa1e9473d5120bb816c36b2efa75f8ba"),
        ("tokenizer_config.json", "67f2ff7e223518e729869bb3a70f0caf8368fe549383fc11cfe2dfb42fffc268"),
    ],
};

pub(crate) const GRANITE_BASE: Pinned = Pinned {
    folder: "granite-english-r2-int8",
    repository: "ibm-granite/granite-embedding-english-r2",
    revision: "47ea694b257b703fee9253d75c2b1f2985180498",
    files: &[
        ("model.safetensors", "23bd9625b32680f180703408ed9d8d7b3a9c1efe4c950111e3ae9d9695b21b29"),
        ("tokenizer.json", "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30"),
        ("config.json", "bc4ad4e8cd50c0069292863117823f665da70bbbdea40fd4ea77d80609ade241"),
        ("special_tokens_map.json", "ea97ecdbcc73713039d8d64dbb05e3689495c96657fbd9a18f5bed381be81049"),
        ("tokenizer_config.json", "c16f1b07f93d05be753ec0acf8cb511d895a8bdb09669f6b156df81e3f96c2eb"),
    ],
};

/// The verifier behind `verify`.
pub(crate) const VERIFIER: Pinned = Pinned {
    folder: "flan-t5-base-int8",
    repository: "google/flan-t5-base",
    revision: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    files: &[
        ("model.safetensors", "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8"),
        ("tokenizer.json", "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a"),
        ("config.json", "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940"),
        ("special_tokens_map.json", "5c87151ef0f72a99d1f766a4c418bd2a1f90aaa30a8e22fe5eca9641daebb64f"),
        ("tokenizer_config.json", "4c55124402e4ce48c7125d04b9af152a125eda9e7c80829f8f99f2ec69f3f68d"),
    ],
};
