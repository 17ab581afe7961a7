//! `get_persona`: the persona for a module or a file.

use pincite_shared::{Error, Result};
use pincite_tool::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::read::{FilePath, Offset};
use crate::budget::{self, BYTES_PER_TOKEN, MAX_TOKENS};
use crate::config::Source;
use crate::sources::personas::{ChosenBy, PersonaProfile, Personas};
use crate::view::View;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct PersonaChoice {
    persona: Option<Persona>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chosen_by: Option<ChosenBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matched: Option<String>,
    /// The `offset` to read on from, if the text was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// Why none was chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
    /// Every persona's id, when none was chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    available: Option<Vec<String>>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Persona {
    #[serde(flatten)]
    profile: PersonaProfile,
    content: String,
    /// The size of the whole text.
    bytes: usize,
}

/// How a module's code is written, and what to watch for.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Get {
    /// The module or persona. It overrides `file_path`.
    module: Option<Name>,
    file_path: Option<FilePath>,
    offset: Offset,
}

pub(super) fn get(view: &View, args: &Get) -> Result<PersonaChoice> {
    let (file_path, offset) = (args.file_path.as_ref().map(|path| path.locate(view)).transpose()?, args.offset.0);
    let personas = Personas::load(view);
    let choice = match &args.module {
        Some(module) if !personas.all.is_empty() => Some(personas.named(module)?),
        _ => file_path.as_ref().and_then(|path| personas.for_path(view, path)),
    };
    let Some(choice) = choice else {
        let message = match file_path {
            _ if !view.config.is_on(Source::Personas) => "The project's settings switch personas off.",
            _ if personas.all.is_empty() => "The project has no personas.",
            Some(_) => "No persona covers that file's namespace, assembly or folder.",
            None => "Give `module` or `file_path` to get one of these.",
        };
        return Ok(PersonaChoice {
            message: Some(message),
            available: Some(personas.all.iter().map(|persona| persona.id.clone()).collect()),
            warnings: view.warnings(),
            ..PersonaChoice::default()
        });
    };
    let passages = choice.persona.passages();
    let bytes = passages.text.len();
    if offset > bytes {
        return Err(Error::invalid(format!("`offset` is past the end, which is at {bytes}")));
    }
    let start = passages.text.floor_char_boundary(offset);
    let content = budget::start_of(&passages.text[start..], MAX_TOKENS * BYTES_PER_TOKEN);
    let next_offset = Some(start + content.len()).filter(|next| *next < bytes);
    if next_offset.is_some() {
        view.warn(format!("the persona was cut at {MAX_TOKENS} tokens; pass `next_offset` as `offset` to read on"));
    }
    Ok(PersonaChoice {
        persona: Some(Persona { profile: choice.persona.profile(), content: content.to_owned(), bytes }),
        next_offset,
        chosen_by: Some(choice.chosen_by),
        matched: Some(choice.matched),
        warnings: view.warnings(),
        ..PersonaChoice::default()
    })
}
