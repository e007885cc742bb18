//! Reads the files that a command is given.

mod kustomize;
#[cfg(feature = "cluster")]
mod live;
mod region;
mod source;
mod walk;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use kustomize::Kustomization;
use rayon::prelude::*;
pub(crate) use region::Region;
pub(crate) use source::{Content, Location, Role, Source, Sources};
use walk::Candidate;

use crate::cli::InputArgs;
use crate::failure::Failure;
use crate::output::{self, progress};

/// For one file or stream.
const MAX_BYTES: u64 = 256 << 20;
/// How a plan that `tofu plan -out` saved begins.
const ZIP: &[u8] = b"PK\x03\x04";
const STDIN: &str = "-";

/// A file in a folder that was passed over.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Skipped {
    pub file: String,
    pub reason: String,
}

impl Skipped {
    pub(crate) const TEMPLATE: &str = "a template";
}

/// The files and, with `--live`, the cluster's objects.
pub(crate) fn gather(shared: &InputArgs) -> Result<Sources, Failure> {
    gather_from(shared, false)
}

/// The same, with a live cluster's Nodes.
pub(crate) fn gather_with_nodes(shared: &InputArgs) -> Result<Sources, Failure> {
    gather_from(shared, true)
}

fn gather_from(shared: &InputArgs, has_nodes: bool) -> Result<Sources, Failure> {
    // On a terminal, the user is typing the input.
    if !(shared.paths.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal()) {
        progress::stage("Reading the input", 0);
    }
    let mut sources = load(&shared.paths, &shared.rules)?;
    kustomize::add(&mut sources, &shared.kustomize)?;
    #[cfg(feature = "cluster")]
    live::add(&mut sources, shared, has_nodes)?;
    #[cfg(not(feature = "cluster"))]
    if shared.live.live {
        return Err(Failure::new("this build cannot read a cluster", "build it with its default features"));
    }
    Ok(sources)
}

pub(crate) fn load(paths: &[PathBuf], context: &[PathBuf]) -> Result<Sources, Failure> {
    if paths.iter().chain(context).filter(|path| is_stdin(path)).count() > 1 {
        return Err(Failure::new(
            "standard input can be read only once",
            "give `-` once, and files for the rest",
        ));
    }
    // Context comes first, so that a rules file inside an input folder is never rewritten or printed.
    let mut candidates = Vec::new();
    for (role, paths) in [(Role::Context, context), (Role::Input, paths)] {
        for path in paths {
            candidates.extend(walk::expand(path, role)?);
        }
    }
    candidates.extend(walk::loaded_tfvars(&candidates));
    let named: HashSet<_> =
        candidates.iter().filter(|c| !c.is_from_folder).map(|c| (c.path.clone(), c.role)).collect();
    let mut seen = HashSet::new();
    candidates.retain(|c| {
        !(c.is_from_folder && named.contains(&(c.path.clone(), c.role))) && seen.insert(c.path.clone())
    });

    let patches = patches_listed_near(candidates.iter().filter_map(|candidate| candidate.path.as_deref()));
    let texts: Vec<_> = candidates.par_iter().map(|candidate| read(candidate.path.as_deref())).collect();
    let mut sources = Sources::default();
    for (candidate, text) in candidates.into_iter().zip(texts) {
        match text {
            Ok(text) if candidate.is_from_folder && is_chart_template(&candidate, &text) => {
                sources.skipped.push(Skipped { file: candidate.name, reason: Skipped::TEMPLATE.into() });
            }
            Ok(text) => {
                if candidate.path.is_none() && text.trim().is_empty() {
                    output::note("standard input is empty: did the command before the pipe fail?");
                }
                let is_patch = candidate.path.as_ref().is_some_and(|path| patches.contains(path));
                sources.push(candidate, text, is_patch);
            }
            Err(error)
                if candidate.is_from_folder
                    && matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::Unsupported) =>
            {
                sources.skipped.push(Skipped { file: candidate.name, reason: "not UTF-8 text".into() });
            }
            Err(error) => return Err(unreadable(&candidate, &error)),
        }
    }
    Ok(sources)
}

/// One more file, which is to be edited.
pub(crate) fn add_file<'s>(sources: &'s mut Sources, path: &Path) -> Result<&'s Source, Failure> {
    let candidate = walk::named(path, Role::Input);
    let text = read(Some(path)).map_err(|error| unreadable(&candidate, &error))?;
    Ok(sources.push(candidate, text, false))
}

/// Some parse as YAML, but they are no more manifests than the others.
fn is_chart_template(file: &Candidate, text: &str) -> bool {
    let mut folders = file.folder.iter().flat_map(|folder| folder.ancestors());
    folders.any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
        && text.contains("{{")
}

/// The patches that any kustomization beside or above these files lists, whether or not it is input itself.
fn patches_listed_near<'a>(files: impl Iterator<Item = &'a Path>) -> HashSet<PathBuf> {
    let folders: HashSet<&Path> = files.flat_map(|file| file.ancestors().skip(1)).collect();
    folders
        .into_par_iter()
        .filter_map(Kustomization::in_folder)
        .flat_map_iter(|found| found.patch_files)
        .collect()
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}

pub(crate) fn read(path: Option<&Path>) -> io::Result<String> {
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MiB", MAX_BYTES >> 20));
    let (mut reader, size): (Box<dyn Read>, u64) = match path {
        Some(path) => (Box::new(File::open(path)?), path.metadata()?.len()),
        None => (Box::new(io::stdin().lock()), 0),
    };
    let mut bytes =
        Vec::with_capacity(usize::try_from(size).ok().filter(|_| size <= MAX_BYTES).ok_or_else(too_large)?);
    let mut within = reader.by_ref().take(MAX_BYTES);
    let result = within.read_to_end(&mut bytes);
    // Under a cap, memory runs out first. The rest of the stream tells whether more of it would help.
    if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::OutOfMemory) {
        io::copy(&mut within, &mut io::sink())?;
    }
    if within.limit() == 0 && reader.read(&mut [0])? > 0 {
        return Err(too_large());
    }
    result?;
    if bytes.starts_with(ZIP) {
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "it is a binary plan, or another zip archive",
        ));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line =
            memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8"))
    })
}

fn unreadable(candidate: &Candidate, error: &io::Error) -> Failure {
    let help = match error.kind() {
        io::ErrorKind::InvalidData => {
            "save it as UTF-8; PowerShell's `>` writes UTF-16, and older editors write Latin-1"
        }
        io::ErrorKind::Unsupported => plimsoll_infra::plan::SHOW_JSON,
        io::ErrorKind::FileTooLarge => "split it into several files",
        io::ErrorKind::NotFound => "check the path; `-` reads standard input",
        _ if candidate.path.as_deref().is_some_and(Path::is_symlink) => "check where the link leads",
        _ => "check the file and its permissions",
    };
    Failure::new(format!("cannot read {}: {error}", candidate.name), help)
}
