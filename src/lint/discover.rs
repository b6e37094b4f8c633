//! Walks the given paths, and tells prompts from code and from everything else.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::project::{File, Kind, Project};

/// More files than this are a home folder or a whole disk, not a project.
pub const MAX_FILES: usize = 500_000;

const PROMPT_EXTENSIONS: [&str; 8] = ["", "txt", "md", "prompt", "tmpl", "tpl", "template", "text"];
const PROMPT_FOLDERS: [&str; 4] = ["prompts", "prompt", "prompt-templates", "prompt_templates"];
const DOCUMENTS: [&str; 7] = [
    "readme",
    "license",
    "licence",
    "notice",
    "changelog",
    "contributing",
    "sources",
];
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];

pub fn discover(paths: &[PathBuf]) -> Project {
    let mut project = Project::default();
    for path in paths {
        let full_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        if path.is_dir() {
            walk(path, &full_path, &mut project);
        } else {
            let kind = match kind_of(&full_path.to_string_lossy()) {
                Kind::Other => Kind::Prompt,
                kind => kind,
            };
            project
                .files
                .push(File::on_disk(path.clone(), &full_path, kind));
        }
    }
    let files = &mut project.files;
    files.sort_unstable_by(|a, b| {
        (&a.full_path, a.kind == Kind::Other).cmp(&(&b.full_path, b.kind == Kind::Other))
    });
    files.dedup_by(|a, b| a.full_path == b.full_path);
    project
}

fn walk(root: &Path, full_root: &Path, project: &mut Project) {
    let first = project.files.len();
    let mut walker = WalkBuilder::new(root);
    walker
        .require_git(false)
        .git_global(false)
        .filter_entry(|entry| !is_generated(entry));
    for entry in walker.build() {
        if project.files.len() >= MAX_FILES {
            project.notes.push(format!(
                "stopped after {MAX_FILES} files; name the project's own folder"
            ));
            return;
        }
        match entry {
            // A link to a folder is not followed, so no loop of links can hold up the walk.
            Ok(entry) if is_folder(&entry) || entry.path_is_symlink() && entry.path().is_dir() => {}
            Ok(entry) => {
                let inside = entry.path().strip_prefix(root).unwrap_or(entry.path());
                let kind = kind_within(full_root, inside);
                let full_path = full_root.join(inside);
                project
                    .files
                    .push(File::on_disk(entry.into_path(), &full_path, kind));
            }
            Err(error) => project.notes.push(format!("not searched: {error}")),
        }
    }
    // A plain folder of text files, named on the command line, is a folder of prompts.
    let is_project = || {
        ["src", ".git"]
            .iter()
            .chain(&BUILD_FILES)
            .any(|name| root.join(name).exists())
    };
    let found = project.files.get_mut(first..).unwrap_or_default();
    if found.iter().all(|file| file.kind != Kind::Code) && !is_project() {
        for file in found
            .iter_mut()
            .filter(|file| Path::new(&file.full_path).parent() == Some(full_root))
        {
            if file.name().contains('.') && may_be_prompt(file.name()) {
                file.kind = Kind::Prompt;
            }
        }
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Build output holds copies of the prompts, and not every checkout has its ignore file.
fn is_generated(entry: &DirEntry) -> bool {
    let beside_build_file = || {
        BUILD_FILES
            .iter()
            .any(|name| entry.path().with_file_name(name).exists())
    };
    is_folder(entry)
        && match entry.file_name().to_str() {
            Some("node_modules") => true,
            Some("target" | "build" | "out" | "bin") => beside_build_file(),
            _ => false,
        }
}

fn kind_within(root: &Path, inside: &Path) -> Kind {
    let path = format!(
        "/{}/{}",
        root.file_name().unwrap_or_default().display(),
        inside.display()
    );
    match kind_of(&path) {
        // Tests leave slots unfed on purpose.
        Kind::Code | Kind::Properties if path.contains("/src/test/") => Kind::Other,
        kind => kind,
    }
}

pub fn kind_of(path: &str) -> Kind {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let in_prompt_folder = || {
        folders
            .split('/')
            .any(|folder| PROMPT_FOLDERS.contains(&folder))
    };
    match name.rsplit_once('.').map(|(_, extension)| extension) {
        Some("java" | "kt") => Kind::Code,
        Some("st" | "ST") => Kind::Prompt,
        Some("properties" | "yml" | "yaml") if name.starts_with("application") => Kind::Properties,
        _ if in_prompt_folder() && may_be_prompt(name) => Kind::Prompt,
        _ => Kind::Other,
    }
}

fn may_be_prompt(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    PROMPT_EXTENSIONS.contains(&extension) && !DOCUMENTS.contains(&stem)
}
