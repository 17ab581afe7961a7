//! Reads a Jupyter notebook as Markdown: its cells in order, each with the text that it put out.

use pincite_core::document::{Body, Fields, Locator};
use serde_json::Value;

use super::html;
use crate::body::compose::Composer;
use crate::body::outline::Outline;
use crate::contents::{Contents, ReadError};
use crate::data::json;
use crate::pattern;
use crate::text::markdown;

pub(crate) fn read(source: &str) -> Result<Contents, ReadError> {
    let notebook = json::parse_json(source).map_err(ReadError::Failed)?.into_iter().next().unwrap_or_default();
    // Before version 4, the cells were inside a worksheet.
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array()).ok_or_else(|| {
        ReadError::Failed(
            "despite its name it is not a notebook, as it has no cells; give it its true extension".into(),
        )
    })?;
    let metadata = &notebook["metadata"];
    let language = metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let language: String =
        language.unwrap_or_default().chars().filter(char::is_ascii_graphic).filter(|c| *c != '`').collect();
    let (mut text, mut outline) = (String::new(), Outline::new(true));
    for (number, cell) in (1..).zip(cells) {
        let start = text.len();
        outline.locate(&text, Locator { cell: Some(number), ..Locator::default() });
        let source = joined(cell.get("source").unwrap_or(&cell["input"]));
        match cell["cell_type"].as_str() {
            Some("code") => fence(&mut text, "", &language, &source),
            Some("heading") => text.extend([
                &"#".repeat(cell["level"].as_u64().unwrap_or(1).clamp(1, 6) as usize),
                " ",
                &source,
                "\n\n",
            ]),
            _ if source.trim().is_empty() => {}
            _ => text.extend([source.trim_end(), "\n\n"]),
        }
        for output in cell["outputs"].as_array().into_iter().flatten() {
            fence(&mut text, "Output:\n", "", &output_text(output)?);
        }
        markdown::find_blocks(&text, start, markdown::Dialect::Plain, &mut outline);
    }
    text.pop();
    let (heading, sections) = outline.finish(&text);
    let fields = Fields { title: metadata["title"].as_str().map_or(heading, str::to_owned), ..Fields::default() };
    Ok(Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, Vec::new()))
}

fn output_text(output: &Value) -> Result<String, ReadError> {
    if let Some(name) = output["ename"].as_str() {
        return Ok(format!("{name}: {}", joined(&output["evalue"])));
    }
    let form = |kind: &str| joined(&output["data"][kind]);
    // What Python prints for an object that only draws itself says nothing.
    let is_label = |text: &str| pattern!(r"^\[?<[\w.]+[ :][^\n]*>\]?$|^<[\w.]+>$").is_match(text.trim());
    let forms = [joined(&output["text"]), form("text/markdown"), form("text/plain"), form("text/latex")];
    let is_table = form("text/html").contains("<table");
    if let Some(text) = forms.into_iter().find(|text| !text.is_empty() && !is_label(text)).filter(|_| !is_table) {
        return Ok(text);
    }
    // A wide table's plain form is wrapped, which parts its values from their rows.
    let mut composer = Composer::default();
    html::append(&form("text/html"), &mut composer)?;
    Ok(composer.finish("", Vec::new()).documents.pop().map(|page| page.body.text).unwrap_or_default())
}

/// A string or a list of lines, as a terminal would show it and without encoded data.
fn joined(value: &Value) -> String {
    let text: String = match value {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    // A progress bar draws its line again after each carriage return.
    let text = pattern!(r"\r+(\n|$)").replace_all(&text, "$1");
    let unseen = pattern!(r"(?m)^[^\n]*\r|\x1b\[[0-9;]*[A-Za-z]|[\p{Cc}--\n\t]");
    let text = unseen.replace_all(&text, "");
    let is_data =
        |run: &str| run.contains(char::is_numeric) && run.contains(char::is_lowercase) || run.starts_with(';');
    let data = pattern!(r";base64,[A-Za-z0-9+/=]+|[A-Za-z0-9+/]{200}[A-Za-z0-9+/=]*");
    data.replace_all(&text, |run: &regex::Captures| if is_data(&run[0]) { "…" } else { &run[0] }.to_owned())
        .into_owned()
}

fn fence(text: &mut String, label: &str, language: &str, code: &str) {
    if !code.trim().is_empty() {
        let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        text.extend([label, &fence, language, "\n", code.trim_matches('\n').trim_end(), "\n", &fence, "\n\n"]);
    }
}
