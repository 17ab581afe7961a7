//! Finds the assembly, crate, package or module that builds a source file.

use std::path::{Path, PathBuf};

use crate::format::Format;
use crate::language::Language;
use crate::limits::MIB;
use crate::office::xml;
use crate::pattern;
use crate::text::decode;

/// The name in the nearest manifest of the file's language. For C#, any `.asmdef` above it wins over a `.csproj`.
pub fn package_of(path: &Path, format: Format) -> Option<String> {
    let Format::Code(language) = format else { return None };
    let nearest = |name_in: &dyn Fn(&Path) -> Option<String>| folders(path).find_map(name_in);
    match language {
        Language::CSharp => nearest(&unity_assembly).or_else(|| nearest(&dotnet_assembly)),
        Language::Rust => nearest(&|folder| toml_name(&folder.join("Cargo.toml"), &["package"])),
        Language::TypeScript | Language::Tsx | Language::JavaScript => {
            nearest(&|folder| json_name(&folder.join("package.json")))
        }
        Language::Python => nearest(&python_project),
        Language::Go => nearest(&|folder| {
            Some(pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&text_of(&folder.join("go.mod"))?)?[1].to_owned())
        }),
        Language::Java | Language::Kotlin => nearest(&jvm_project),
        Language::C | Language::Cpp => nearest(&|folder| {
            let project = pattern!(r#"(?im)^\s*project\s*\(\s*"?([\w.+-]+)"#);
            Some(project.captures(&text_of(&folder.join("CMakeLists.txt"))?)?[1].to_owned())
        }),
        Language::Ruby => {
            nearest(&|folder| Some(files_in(folder, "gemspec").first()?.file_stem()?.to_string_lossy().into_owned()))
        }
        Language::Php => nearest(&|folder| json_name(&folder.join("composer.json"))),
        // Each folder in a package's `Sources` or `Tests` is a module.
        Language::Swift => {
            nearest(&|folder| folder.parent()?.with_file_name("Package.swift").is_file().then(|| name_of(folder)))
        }
    }
}

/// The module that a file's place makes it, in the languages where it does.
pub(crate) fn module_of(path: &Path, language: Language) -> Option<String> {
    let stem = path.file_stem()?.to_string_lossy().into_owned();
    let (mut parts, separator): (Vec<String>, _) = match language {
        Language::Rust => {
            let depth = folders(path).position(|folder| folder.join("Cargo.toml").is_file()).unwrap_or(0);
            (folders(path).take(depth).map(name_of).filter(|name| name != "src").collect(), "::")
        }
        Language::Python => (folders(path).take(python_depth(path)).map(name_of).collect(), "."),
        _ => return None,
    };
    parts.reverse();
    if !matches!((language, stem.as_str()), (Language::Rust, "mod" | "lib" | "main") | (_, "__init__")) {
        parts.push(stem);
    }
    (!parts.is_empty()).then(|| parts.join(separator))
}

/// How many of the folders above a Python file are packages. One inside a package needs no `__init__.py`.
fn python_depth(path: &Path) -> usize {
    let is_project =
        |folder: &Path| ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| folder.join(name).is_file());
    let mut depth = 0;
    for (at, folder) in folders(path).enumerate() {
        if folder.join("__init__.py").is_file() {
            depth = at + 1;
        } else if folder.ends_with("src") && folder.parent().is_some_and(is_project) {
            return at;
        } else if is_project(folder) || !pattern!(r"^[^\W0-9]\w*$").is_match(&name_of(folder)) {
            break;
        }
    }
    depth
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folders above `path`, nearest first, up to the top of its repository.
fn folders(path: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(path.parent(), |folder| folder.parent().filter(|_| !folder.join(".git").is_dir()))
}

fn unity_assembly(folder: &Path) -> Option<String> {
    let definition = files_in(folder, "asmdef").into_iter().next()?;
    json_name(&definition).or_else(|| Some(definition.file_stem()?.to_string_lossy().into_owned()))
}

fn dotnet_assembly(folder: &Path) -> Option<String> {
    // Unity writes a project for each assembly into its top folder. Scripts under no `.asmdef` are in this one.
    if folder.join("Assets").is_dir() && folder.join("ProjectSettings").is_dir() {
        return Some("Assembly-CSharp".into());
    }
    let project = files_in(folder, "csproj").into_iter().next()?;
    let text = text_of(&project).unwrap_or_default();
    let declared = pattern!(r"<AssemblyName>\s*([^<$\s]+)\s*<").captures(&text).map(|found| found[1].to_owned());
    declared.or_else(|| Some(project.file_stem()?.to_string_lossy().into_owned()))
}

/// Maven's artifact, or the folder that Gradle names a project after.
fn jvm_project(folder: &Path) -> Option<String> {
    let artifact = || {
        let source = text_of(&folder.join("pom.xml"))?;
        let pom = xml::parse(&source).ok()?;
        Some(xml::child(pom.root_element(), "artifactId")?.text()?.trim().to_owned())
    };
    let is_gradle = || ["build.gradle", "build.gradle.kts"].iter().any(|name| folder.join(name).is_file());
    artifact().or_else(|| is_gradle().then(|| name_of(folder)))
}

fn python_project(folder: &Path) -> Option<String> {
    let pyproject = folder.join("pyproject.toml");
    toml_name(&pyproject, &["project"]).or_else(|| toml_name(&pyproject, &["tool", "poetry"])).or_else(|| {
        ["setup.cfg", "setup.py"].iter().find_map(|file| {
            let name = pattern!(r#"(?m)^name\s*=\s*([\w.-]+)$|\bname\s*=\s*["']([\w.-]+)["']"#);
            let text = text_of(&folder.join(file))?;
            Some(name.captures(&text)?.iter().skip(1).flatten().next()?.as_str().to_owned())
        })
    })
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))).collect();
    files.sort();
    files
}

fn json_name(manifest: &Path) -> Option<String> {
    let value: serde_json::Value = serde_json::from_str(&text_of(manifest)?).ok()?;
    value.get("name")?.as_str().map(str::to_owned)
}

fn toml_name(manifest: &Path, table: &[&str]) -> Option<String> {
    let top = toml::Value::Table(text_of(manifest)?.parse().ok()?);
    table.iter().try_fold(&top, |value, key| value.get(key))?.get("name")?.as_str().map(str::to_owned)
}

fn text_of(manifest: &Path) -> Option<String> {
    manifest.metadata().ok().filter(|file| file.is_file() && file.len() <= 4 * MIB)?;
    decode::text_of(&std::fs::read(manifest).ok()?).ok()
}
