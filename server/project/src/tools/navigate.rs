//! `navigate_symbols`: assemblies, modules and what folders are for.

use std::collections::BTreeSet;

use pincite_shared::Result;
use serde_json::{Value, json};

use crate::files;
use crate::sources::symbols::{Assembly, Module, Symbols};
use crate::sources::{code, fold};
use crate::unknown_name;
use crate::view::View;

const MAX_LISTED: usize = 100;
/// How the purpose of a folder that is not ours to add to reads.
const OFF_LIMITS: [&str; 11] = [
    "do not edit",
    "do not modify",
    "don't edit",
    "don't modify",
    "never edit",
    "never modify",
    "read-only",
    "third-party",
    "third party",
    "auto-generated",
    "vendored",
];

pub(super) fn navigate(view: &View, assembly: Option<&str>, module: Option<&str>, path: Option<&str>) -> Result<Value> {
    let symbols = Symbols::expect(view);
    let mut answer = json!({});
    if let Some(name) = assembly {
        answer["assemblies"] = assemblies(view, &symbols, name)?;
    }
    if let Some(name) = module {
        answer["module"] = match symbols.module(name) {
            Some(module) => describe_module(view, &symbols, module),
            None if symbols.modules.is_empty() => Value::Null,
            None => return Err(unknown_name("module", name, symbols.modules.iter().map(|module| module.id.as_str()))),
        };
    }
    if let Some(path) = path {
        answer["folder"] = describe_path(view, &symbols, path);
    }
    if assembly.or(module).or(path).is_none() {
        let brief = |assembly: &Assembly| json!({"name": assembly.name, "namespaces": assembly.namespaces.iter().take(3).collect::<Vec<_>>()});
        answer["assemblies"] = listed(view, "assemblies", symbols.assemblies.iter(), brief);
        answer["modules"] = listed(view, "modules", symbols.modules.iter(), |module| json!(module.id));
        let described = symbols.folders.iter().filter(|folder| folder.purpose.is_some());
        answer["folders"] =
            listed(view, "folders", described, |folder| json!({"path": folder.path, "purpose": folder.purpose}));
    }
    Ok(view.answer(answer))
}

fn listed<T>(view: &View, what: &str, mut items: impl Iterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    let shown = items.by_ref().take(MAX_LISTED).map(describe).collect();
    if let more @ 1.. = items.count() {
        view.warn(format!("{more} more {what} were not listed; ask for one by name"));
    }
    shown
}

/// The assembly of that name, or else all whose name, category or a namespace contains it.
fn assemblies(view: &View, symbols: &Symbols, name: &str) -> Result<Value> {
    let wanted = fold(name);
    let mut found: Vec<_> = symbols.assemblies.iter().filter(|assembly| fold(&assembly.name) == wanted).collect();
    if found.is_empty() {
        found.extend(symbols.assemblies.iter().filter(|assembly| {
            let mut names = [&assembly.name].into_iter().chain(&assembly.category).chain(&assembly.namespaces);
            names.any(|name| fold(name).contains(&wanted))
        }));
    }
    if found.is_empty() && !symbols.assemblies.is_empty() {
        return Err(unknown_name("assembly", name, symbols.assemblies.iter().map(|assembly| assembly.name.as_str())));
    }
    Ok(listed(view, "assemblies", found.into_iter(), |assembly| {
        check_path(view, &assembly.name, assembly.path.as_deref());
        json!(assembly)
    }))
}

fn describe_module(view: &View, symbols: &Symbols, module: &Module) -> Value {
    check_path(view, &module.id, module.path.as_deref());
    let mut needed = BTreeSet::new();
    let mut pending: Vec<_> = module.dependencies.iter().collect();
    while let Some(name) = pending.pop() {
        let dependency = symbols.module(name);
        if needed.insert(dependency.map_or(name, |dependency| &dependency.id)) {
            pending.extend(dependency.into_iter().flat_map(|dependency| &dependency.dependencies));
        }
    }
    needed.remove(&module.id);
    let names: Vec<_> = module.names().chain(module.assembly.as_deref()).map(fold).collect();
    let dependents =
        symbols.modules.iter().filter(|other| other.dependencies.iter().any(|name| names.contains(&fold(name))));
    let mut fields = json!(module);
    fields["all_dependencies"] = json!(needed);
    fields["dependents"] = dependents.map(|dependent| dependent.id.as_str()).collect();
    fields
}

fn check_path(view: &View, owner: &str, path: Option<&str>) {
    if let Some(path) = path.filter(|path| !view.files.resolve(path).is_ok_and(|path| view.files.exists(&path))) {
        view.warn(format!("the map puts {owner} in {path}, which does not exist, so it may be out of date"));
    }
}

fn describe_path(view: &View, symbols: &Symbols, path: &str) -> Value {
    let folder = symbols.folder_at(path);
    let definition = code::assembly_of(view, path);
    let mapped = match &definition {
        Some(definition) => symbols.assemblies.iter().find(|assembly| assembly.name == definition.name),
        None => symbols.assembly_at(path),
    };
    let assembly = definition.as_ref().map(|definition| &definition.name).or(mapped.map(|assembly| &assembly.name));
    let namespace = code::namespace_of(view, path)
        .or_else(|| definition.as_ref()?.root_namespace.clone())
        .or_else(|| mapped?.namespaces.first().cloned());
    let subfolders = symbols.folders.iter().filter(|inner| files::parent(&inner.path) == path);
    let (belongs, reason) = belonging(symbols, path, assembly);
    json!({
        "path": path,
        "exists": view.files.exists(path),
        "purpose": folder.map(|folder| &folder.purpose),
        "described_at": folder.map(|folder| &folder.path),
        "important_files": folder.map_or(&[][..], |folder| &folder.important_files),
        "subfolders": listed(view, "subfolders", subfolders, |inner| json!({"path": inner.path, "purpose": inner.purpose})),
        "assembly": assembly,
        "namespace": namespace,
        "module": symbols.module_at(path).or_else(|| symbols.module(assembly?)).map(|module| &module.id),
        "new_file_belongs": belongs,
        "reason": reason,
    })
}

/// Whether a new file belongs at the path, as far as the maps can tell, and why.
fn belonging(symbols: &Symbols, path: &str, assembly: Option<&String>) -> (Option<bool>, String) {
    let around = symbols.folders.iter().filter(|folder| files::is_within(path, &folder.path));
    let described: Vec<_> = around.filter_map(|folder| Some((&folder.path, folder.purpose.as_ref()?))).collect();
    let closed =
        described.iter().find(|(_, purpose)| OFF_LIMITS.iter().any(|words| purpose.to_lowercase().contains(words)));
    match (closed, described.last(), assembly) {
        (Some((folder, purpose)), ..) => (Some(false), format!("{folder} is not ours to add to: {purpose}")),
        (None, Some((folder, purpose)), _) => (Some(true), format!("if it fits the purpose of {folder}: {purpose}")),
        (None, None, Some(assembly)) => (Some(true), format!("if it is meant to be part of {assembly}")),
        (None, None, None) if symbols.folders.is_empty() => (None, "the project has no map of its folders".to_owned()),
        (None, None, None) => (Some(false), "the map gives this folder no purpose; choose one that has".to_owned()),
    }
}
