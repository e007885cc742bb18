//! Files, folders and standard input, as they are written.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use plimsoll_base::{Error, Unread, text};
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_repo::{
    Exclude, MAX_FILE_BYTES, ReadError, Tree, is_helmfile_text, path, programs, read_stream, unread_files,
    unread_helmfile,
};
use plimsoll_terraform::config::Syntax;
use rayon::prelude::*;

use super::Request;
use crate::input::Input;
use crate::source::{SkipReason, Skipped, Source, SourceOrigin, SourceRole, Sources};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// How a plan that `tofu plan -out` saved begins.
const ZIP: &[u8] = b"PK\x03\x04";

/// A file that a PATH stands for.
struct File {
    /// As the user would write it.
    name: String,
    /// Its path in the tree. `None` for standard input.
    path: Option<String>,
    /// What it leads to, if it is a link. A linked Terraform file belongs to the folder of the link.
    target: Option<String>,
    role: SourceRole,
    is_from_folder: bool,
}

impl File {
    fn target(&self) -> Option<&str> {
        self.target.as_deref().or(self.path.as_deref())
    }

    /// Files with the same one are read once.
    fn identity(&self) -> Option<&str> {
        if self.target.is_some() && is_hcl(&self.name) { self.path.as_deref() } else { self.target() }
    }

    fn read(&self, tree: &Tree) -> Result<String, ReadError> {
        let bytes = match self.target() {
            Some(target) if self.is_from_folder || tree.is_file(target) => {
                tree.read_resolved(target, MAX_FILE_BYTES)
            }
            // It may be a pipe.
            Some(_) => read_stream(Some(Path::new(&self.name))),
            None => read_stream(None),
        }?;
        if bytes.starts_with(ZIP) {
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "it is a binary plan, or another zip archive",
            )
            .into());
        }
        Ok(text::decode(bytes))
    }

    fn with(self, tree: &Tree, text: String) -> Source {
        let target = self.target().map(|target| tree.full(target));
        let mut source = Source::new(self.name, self.role, text);
        (source.path, source.folder) = (target, self.path.map(|path| tree.full(path::parent(&path))));
        source.is_from_folder = self.is_from_folder;
        source
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// One environment of `paths`, with `context` as `-r` gives it.
pub fn files(paths: &[PathBuf], context: &[PathBuf]) -> Result<Input, Error> {
    let first = paths.iter().chain(context).next().map_or(Path::new("."), PathBuf::as_path);
    read_all(&Tree::working(first)?, paths, context, &Request::default())
}

pub(super) fn read_all(
    tree: &Tree,
    paths: &[PathBuf],
    context: &[PathBuf],
    request: &Request,
) -> Result<Input, Error> {
    if paths.iter().chain(context).filter(|path| is_stdin(path)).count() > 1 {
        return Err(Error::new(
            "standard input can be read only once",
            "give `-` once, and files for the rest",
        ));
    }
    let mut exclude = Exclude::default();
    exclude.add(&tree.path_of("."), &request.exclude)?;
    // Context comes first, so that a rules file inside an input folder is never rewritten or printed.
    let mut walk =
        Walk { tree, exclude, may_be_absent: request.may_be_absent, files: Vec::new(), unread: Vec::new() };
    for (role, paths) in [(SourceRole::Context, context), (SourceRole::Input, paths)] {
        paths.iter().try_for_each(|path| walk.add(path, role))?;
    }
    let Walk { mut files, mut unread, .. } = walk;
    if paths.len() + context.len() > 1 || files.iter().any(|file| file.target.is_some()) {
        drop_repeats(&mut files);
    }

    let walked = files.iter().filter(|file| file.is_from_folder && file.role == SourceRole::Input);
    unread.extend(unread_files(walked.map(|file| file.name.as_str())));
    let patches = patches_listed_near(tree, files.iter().filter_map(File::target));
    let texts: Vec<_> = files.par_iter().map(|file| file.read(tree)).collect();
    let (mut sources, mut notes) = (Sources { tree: tree.clone(), ..Sources::default() }, Vec::new());
    sources.all.reserve_exact(files.len());
    for (file, text) in files.into_iter().zip(texts) {
        match text {
            Ok(text) if file.is_from_folder && is_chart_template(tree, &file, &text) => {
                sources.skipped.push(Skipped { file: file.name, reason: SkipReason::Template });
            }
            Ok(text) => {
                if file.path.is_none() && text.trim().is_empty() {
                    notes.push("standard input is empty: did the command before the pipe fail?".into());
                }
                if file.role == SourceRole::Input && is_helmfile_text(&file.name, &text) {
                    let own = unread_helmfile(&file.name);
                    unread.extend((!unread.contains(&own)).then_some(own));
                }
                let is_patch = file.target().is_some_and(|target| patches.contains(target));
                sources.push(file.with(tree, text)).origin =
                    if is_patch { SourceOrigin::Patch } else { SourceOrigin::Written };
            }
            Err(error) if file.is_from_folder && error.is_withheld() => {
                unread.extend(file.path.map(|path| tree.unread(&path, &error)));
            }
            Err(error) if file.is_from_folder && is_zip(&error) => {
                sources
                    .skipped
                    .push(Skipped { file: file.name, reason: SkipReason::Unparsed(error.to_string()) });
            }
            Err(error) => return Err(unreadable(&file.name, &error)),
        }
    }
    let mut input = Input { notes, ..Input::plain(sources) };
    input.environments.iter_mut().for_each(|only| only.unread.clone_from(&unread));
    Ok(input)
}

struct Walk<'t> {
    tree: &'t Tree,
    exclude: Exclude,
    may_be_absent: bool,
    files: Vec<File>,
    unread: Vec<Unread>,
}

impl Walk<'_> {
    fn add(&mut self, given: &Path, role: SourceRole) -> Result<(), Error> {
        if is_stdin(given) {
            self.files.push(File {
                name: "<stdin>".into(),
                path: None,
                target: None,
                role,
                is_from_folder: false,
            });
            return Ok(());
        }
        let (tree, name) = (self.tree, given.strip_prefix(".").unwrap_or(given).to_string_lossy());
        let resolve = |given| tree.resolve_named(given).map_err(|error| unreadable(&name, &error));
        let target = resolve(given)?;
        if tree.is_folder(&target) {
            return self.add_folder(&name, &target, role);
        }
        let path = match given.parent().filter(|_| is_hcl(&name)) {
            Some(folder) => path::join(&resolve(folder)?, path::name(&name)),
            None => target.clone(),
        };
        if self.is_wanted(&path, role, false) && (!self.may_be_absent || tree.is_file(&target)) {
            let target = Some(target).filter(|target| *target != path);
            self.files.push(File {
                name: name.into(),
                path: Some(path),
                target,
                role,
                is_from_folder: false,
            });
        }
        Ok(())
    }

    fn add_folder(&mut self, shown: &str, folder: &str, role: SourceRole) -> Result<(), Error> {
        let (tree, start) = (
            self.tree,
            if shown.is_empty() || shown.ends_with('/') { shown.into() } else { format!("{shown}/") },
        );
        for (path, error) in tree
            .closed(folder)
            .iter()
            .filter(|(path, _)| self.is_wanted(path, role, true))
            .collect::<Vec<_>>()
        {
            match &**error {
                ReadError::Io(fault) if fault.kind() == io::ErrorKind::InvalidFilename && !is_read(path) => {}
                ReadError::Io(_) => return Err(unreadable(&tree.shown(path), error)),
                _ => self.unread.push(tree.unread(path, error)),
            }
        }
        let (mut paths, links) = (tree.files(folder), tree.links(folder));
        paths.retain(|path| self.is_wanted(path, role, false));
        if role == SourceRole::Input {
            self.unread.extend(programs::unread(tree, paths.iter()));
            let templates = paths.iter().filter(|path| path.ends_with("helmfile.yaml.gotmpl"));
            self.unread.extend(templates.map(|path| unread_helmfile(&tree.shown(path))));
        }
        paths.retain(|path| is_read(path));
        // Name by name, so that a folder's files stay together.
        paths.sort_by(|a, b| {
            let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
            let next =
                |path: &str| path.as_bytes().get(shared).map(|byte| if *byte == b'/' { 0 } else { *byte });
            next(a).cmp(&next(b))
        });
        for path in paths {
            let target = match links.binary_search(&path).is_ok().then(|| tree.resolve(&path)).transpose() {
                Ok(Some(_)) | Err(_) if !tree.is_file(&path) => continue,
                Ok(target) => target,
                Err(error) => {
                    self.unread.push(tree.unread(&path, &error));
                    continue;
                }
            };
            let name = [&start, path::under(folder, &path).unwrap_or(&path)].concat();
            self.files.push(File { name, path: Some(path), target, role, is_from_folder: true });
        }
        Ok(())
    }

    fn is_wanted(&self, path: &str, role: SourceRole, is_folder: bool) -> bool {
        role == SourceRole::Context || !self.exclude.covers(path, is_folder)
    }
}

fn is_hcl(name: &str) -> bool {
    Syntax::of(Path::new(name)).is_some()
}

fn is_read(file: &str) -> bool {
    let extension =
        path::name(file).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, last)| last);
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) || is_hcl(file)
}

/// Keeps the first of each file, or the one that is named.
fn drop_repeats(files: &mut Vec<File>) {
    let named: HashSet<_> =
        files.iter().filter(|file| !file.is_from_folder).map(|file| (file.target(), file.role)).collect();
    let mut seen = HashSet::with_capacity(files.len());
    let is_kept = |file| {
        let file: &File = file;
        !(file.is_from_folder && named.contains(&(file.target(), file.role))) && seen.insert(file.identity())
    };
    let mut is_kept = files.iter().map(is_kept).collect::<Vec<_>>().into_iter();
    files.retain(|_| is_kept.next().unwrap_or(true));
}

/// Some parse as YAML, but they are no more manifests than the others.
fn is_chart_template(tree: &Tree, file: &File, text: &str) -> bool {
    let path = file.path.as_deref().unwrap_or_default();
    let is_in_chart = |folder: &Path| {
        folder.ends_with("templates") && tree.is_file(&tree.path_of(folder.with_file_name("Chart.yaml")))
    };
    text::contains(text, "{{") && tree.full(path).ancestors().any(is_in_chart)
}

/// The patches that any kustomization next to or above these files lists, whether or not it is input itself.
fn patches_listed_near<'a>(tree: &Tree, files: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut folders: Vec<&str> = files.map(path::parent).collect();
    folders.dedup();
    let folders: Vec<PathBuf> = folders.into_iter().map(|folder| tree.full(folder)).collect();
    let above: HashSet<&Path> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
    let found = above.into_par_iter().filter_map(|folder| Kustomization::at(tree, &tree.path_of(folder)));
    found.flat_map_iter(|found| found.patch_files()).map(|file| tree.target(&file)).collect()
}

fn is_zip(error: &ReadError) -> bool {
    matches!(error, ReadError::Io(error) if error.kind() == io::ErrorKind::Unsupported)
}

fn unreadable(name: &str, error: &ReadError) -> Error {
    let help = match error {
        _ if is_zip(error) => plimsoll_terraform::plan::SHOW_JSON,
        _ if error.is_missing() => "check the path; `-` reads standard input",
        _ => error.help(),
    };
    Error::new(format!("cannot read {name}: {error}"), help)
}
