//! The optional settings file: switches for each source, intents, persona mappings and the editor's address.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

/// Where the settings are looked for when `--project-config` is not given.
pub(super) const DEFAULT_PATH: &str = ".serena/pincite.toml";

const EDITOR_TIMEOUT_MS: u64 = 1000;
const MAX_EDITOR_TIMEOUT_MS: u64 = 5000;

/// Keys that we do not know. They are reported, and the rest of the file still applies.
type Unknown = BTreeMap<String, toml::Value>;

/// Something that the tools read, and that the settings can switch off.
#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    Memories,
    Rules,
    Personas,
    Symbols,
    State,
    OpenSpec,
    Notes,
}

impl Source {
    const ALL: [Self; 7] =
        [Self::Memories, Self::Rules, Self::Personas, Self::Symbols, Self::State, Self::OpenSpec, Self::Notes];

    pub fn key(self) -> &'static str {
        match self {
            Self::Memories => "memories",
            Self::Rules => "rules",
            Self::Personas => "personas",
            Self::Symbols => "symbols",
            Self::State => "state",
            Self::OpenSpec => "openspec",
            Self::Notes => "notes",
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    sources: BTreeMap<String, bool>,
    pub intents: BTreeMap<String, IntentConfig>,
    pub personas: BTreeMap<String, PersonaConfig>,
    pub editor: Editor,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct IntentConfig {
    pub keywords: Vec<String>,
    pub memories: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct PersonaConfig {
    pub namespaces: Vec<String>,
    pub assemblies: Vec<String>,
    pub folders: Vec<String>,
    pub memories: Vec<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Editor {
    /// A port on this machine. There is no host setting, so a project's files cannot aim us anywhere else.
    pub mcp_port: Option<u16>,
    /// Where Unity speaks MCP. `unity::Address` keeps it to this machine.
    pub mcp_url: Option<String>,
    timeout_ms: Option<u64>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Editor {
    pub fn is_set(&self) -> bool {
        self.mcp_port.is_some() || self.mcp_url.is_some()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(EDITOR_TIMEOUT_MS).min(MAX_EDITOR_TIMEOUT_MS))
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&b| b == b'\n').count() + 1);
            format!("line {line}: {}", error.message())
        })
    }

    pub fn is_on(&self, source: Source) -> bool {
        self.sources.get(source.key()).copied().unwrap_or(true)
    }

    /// The dotted names of settings that mean nothing to us, most likely typing mistakes.
    pub fn unknown_keys(&self) -> Vec<String> {
        let mut tables = vec![(String::new(), &self.unknown), ("editor.".to_owned(), &self.editor.unknown)];
        tables.extend(self.intents.iter().map(|(name, intent)| (format!("intents.{name}."), &intent.unknown)));
        tables.extend(self.personas.iter().map(|(name, persona)| (format!("personas.{name}."), &persona.unknown)));
        let switches = self.sources.keys().filter(|key| Source::ALL.iter().all(|source| source.key() != *key));
        tables
            .iter()
            .flat_map(|(table, keys)| keys.keys().map(move |key| format!("{table}{key}")))
            .chain(switches.map(|key| format!("sources.{key}")))
            .collect()
    }
}
