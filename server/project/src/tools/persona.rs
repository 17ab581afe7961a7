//! `get_persona`: the persona for a module or a file.

use pincite_shared::Result;
use serde_json::{Value, json};

use crate::budget::{self, BYTES_PER_TOKEN, MAX_TOKENS};
use crate::sources::personas::Personas;
use crate::view::View;

pub(super) fn get(view: &View, module: Option<&str>, file_path: Option<&str>) -> Result<Value> {
    let personas = Personas::load(view);
    let choice = match module {
        Some(module) if !personas.all.is_empty() => Some(personas.named(module)?),
        _ => file_path.and_then(|path| personas.for_path(view, path)),
    };
    let Some(choice) = choice else {
        let message = match file_path {
            _ if personas.all.is_empty() => "The project has no personas.",
            Some(_) => "No persona covers that file's namespace, assembly or folder.",
            None => "Give `module` or `file_path` to get one of these.",
        };
        let available: Vec<_> = personas.all.iter().map(|persona| &persona.id).collect();
        return Ok(view.answer(json!({"persona": null, "message": message, "available": available})));
    };
    let (mut persona, passages) = (choice.persona.fields(), choice.persona.passages());
    let content = budget::start_of(&passages.text, MAX_TOKENS * BYTES_PER_TOKEN);
    if content.len() < passages.text.len() {
        view.warn(format!("the persona was cut at {MAX_TOKENS} tokens; the rest is in {}", choice.persona.path));
    }
    persona["content"] = content.into();
    Ok(view.answer(json!({"persona": persona, "chosen_by": choice.chosen_by, "matched": choice.matched})))
}
