//! The project's assemblies, namespaces and folders as our own index knows them, for a project that maps none.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pincite_read::Format;
use pincite_shared::Result;
use pincite_shared::catalog::Documents;
use pincite_shared::shelf::Shelf;

use crate::names::is_in_namespace;
use crate::paths;
use crate::project::Namespaces;
use crate::sources::symbols::{Assembly, Module};

/// How many files' texts are in memory at once.
const FILES_HELD: usize = 100;

pub(super) struct CodeFile {
    pub path: String,
    assembly: Option<String>,
    namespace: Option<String>,
}

/// Sorted by path.
#[derive(Default)]
pub(super) struct CodeMap(Vec<CodeFile>);

impl CodeMap {
    /// Of the source files whose sources lie below `prefix`.
    pub fn read(shelf: Shelf, prefix: &str, cache: &Namespaces) -> Result<Self> {
        let mut heads = shelf.heads(Documents::OfRoot(prefix.split('/').next().unwrap_or_default()))?;
        heads.retain(|head| {
            matches!(Format::of(head.source.as_ref()), Some(Format::Code(_))) && paths::is_within(&head.source, prefix)
        });
        let mut known = cache.lock();
        let unknown: Vec<_> = heads.iter().filter(|head| !known.contains_key(&head.digest)).collect();
        for batch in unknown.chunks(FILES_HELD) {
            for (head, body) in shelf.read_all(batch.iter().map(|head| &head.source))? {
                let namespaces = body.sections.into_iter().filter_map(|section| section.symbol?.namespace);
                known.insert(head.digest, namespaces.min());
            }
        }
        let mut current = HashMap::new();
        let mut files = Vec::new();
        for mut head in heads {
            let Some(namespace) = known.get(&head.digest).cloned() else { continue };
            let assembly = head.fields.metadata.remove("assembly").and_then(|names| names.into_iter().next());
            let path = head.source[prefix.len()..].trim_start_matches('/').to_owned();
            files.push(CodeFile { path, assembly, namespace: namespace.clone() });
            current.insert(head.digest, namespace);
        }
        *known = current;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self(files))
    }

    pub fn assemblies(&self) -> Vec<Assembly> {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for file in &self.0 {
            by_name.entry(&file.assembly).or_default().push(file);
        }
        let assembly = |(name, files): (&Option<String>, Vec<&CodeFile>)| {
            Some(Assembly {
                name: name.clone()?,
                path: common_path(&files),
                namespaces: largest_namespaces(files),
                category: None,
                dependencies: Vec::new(),
                key_types: Vec::new(),
            })
        };
        by_name.into_iter().filter_map(assembly).collect()
    }

    pub fn namespaces(&self) -> Vec<String> {
        largest_namespaces(&self.0)
    }

    /// A namespace as a module, with the files in it and in those below it.
    pub fn module(&self, name: &str) -> Option<(Module, Vec<&CodeFile>)> {
        let all = || self.0.iter().filter_map(|file| file.namespace.as_deref()).flat_map(with_outer);
        let name =
            all().find(|known| *known == name).or_else(|| all().find(|known| known.eq_ignore_ascii_case(name)))?;
        let is_inside = |file: &&CodeFile| file.namespace.as_ref().is_some_and(|own| is_in_namespace(own, name));
        let files: Vec<_> = self.0.iter().filter(is_inside).collect();
        let assemblies: BTreeSet<_> = files.iter().map(|file| &file.assembly).collect();
        let module = Module {
            id: name.to_owned(),
            namespace: Some(name.to_owned()),
            path: common_path(&files),
            assembly: files[0].assembly.clone().filter(|_| assemblies.len() == 1),
            ..Module::default()
        };
        Some((module, files))
    }

    /// The folders directly in this one, each with the number of source files at any depth in it.
    pub fn subfolders(&self, folder: &str) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for file in &self.0 {
            let mut above = paths::upwards(paths::parent(&file.path));
            if let Some(inner) = above.find(|inner| !inner.is_empty() && paths::parent(inner) == folder) {
                *counts.entry(inner).or_default() += 1;
            }
        }
        counts
    }

    pub fn files_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a CodeFile> {
        self.0.iter().filter(move |file| paths::parent(&file.path) == folder)
    }
}

/// The namespace, after those that it lies in.
fn with_outer(namespace: &str) -> impl Iterator<Item = &str> {
    let outer = namespace.match_indices(['.', ':', '\\']).map(|(end, _)| &namespace[..end]);
    outer.filter(|outer| !outer.is_empty() && !outer.ends_with(':')).chain([namespace])
}

/// Those with most files first. Where each file is a namespace, as in Python, only the packages are of interest.
fn largest_namespaces<'a>(files: impl IntoIterator<Item = &'a CodeFile>) -> Vec<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in files.into_iter().filter_map(|file| file.namespace.as_deref()).flat_map(with_outer) {
        *counts.entry(name).or_default() += 1;
    }
    let least = counts.values().max().map_or(1, |most| (*most).min(2));
    let mut names: Vec<_> = counts.into_iter().filter(|(_, count)| *count >= least).collect();
    names.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    names.into_iter().map(|(name, _)| name.to_owned()).collect()
}

/// The file, or the innermost folder that has all the files. `None` for the project's own.
fn common_path(files: &[&CodeFile]) -> Option<String> {
    let has_all = |path: &&str| files.iter().all(|file| paths::is_within(&file.path, path));
    paths::upwards(&files.first()?.path).find(has_all).map(str::to_owned)
}
