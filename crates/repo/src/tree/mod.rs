//! A repository's files: the working tree or a revision, with or without edits. Nothing here writes to it.

mod git;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use plimsoll_base::{Error, Place};
pub(crate) use view::View;

use crate::digest::Blob;
use crate::memo::Memo;
use crate::path;

const MAX_FILE_BYTES: u64 = 256 << 20;
const FOREIGN_FOLDERS: [&str; 3] = [".git", ".terraform", "node_modules"];
/// Links to folders may form a loop.
const MAX_LINK_DEPTH: usize = 4;

/// Cheap to clone. A file is read once, so open a new tree after writing to the disk.
#[derive(Clone)]
pub struct Tree {
    base: Arc<Base>,
    edits: Arc<BTreeMap<String, Blob>>,
}

struct Base {
    root: PathBuf,
    /// Relative paths are given, and shown, from here.
    working_folder: PathBuf,
    is_git: bool,
    revision: Option<git::Revision>,
    blobs: Memo<String, Result<Blob, Error>>,
    listings: Memo<(String, Listing), Arc<[String]>>,
    remotes: OnceLock<Vec<String>>,
    branch: OnceLock<Option<String>>,
}

/// Whether a listing holds the files that Git ignores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Listing {
    NotIgnored,
    All,
}

impl Tree {
    /// The working tree around `path`: its Git checkout, or outside Git the working directory if that holds it.
    pub fn working(path: &Path) -> Result<Self, Error> {
        Self::working_from(Path::new("."), path)
    }

    /// Like `working`, as if run in `working_folder`.
    pub fn working_from(working_folder: &Path, path: &Path) -> Result<Self, Error> {
        let resolve = |full: &Path, shown: &Path| {
            let failed =
                |error| Error::new(format!("cannot read {}: {error}", shown.display()), "check the path");
            full.canonicalize().map_err(failed)
        };
        let working_folder = resolve(working_folder, working_folder)?;
        let full = resolve(&working_folder.join(path), path)?;
        let folder = if full.is_dir() { &full } else { full.parent().unwrap_or(&full) };
        let checkout = folder.ancestors().find(|folder| folder.join(".git").exists());
        let root =
            checkout.unwrap_or(if folder.starts_with(&working_folder) { &working_folder } else { folder });
        Ok(Self::new(root.to_owned(), working_folder.clone(), checkout.is_some(), None))
    }

    fn new(root: PathBuf, working_folder: PathBuf, is_git: bool, revision: Option<git::Revision>) -> Self {
        let (blobs, listings, remotes, branch) = Default::default();
        let base = Base { root, working_folder, is_git, revision, blobs, listings, remotes, branch };
        Self { base: Arc::new(base), edits: Arc::default() }
    }

    fn checkout(&self) -> Result<&Path, Error> {
        self.base.is_git.then_some(self.root()).ok_or_else(|| {
            Error::new(
                format!("{} is not in a Git repository", self.root().display()),
                "run this in a Git checkout",
            )
        })
    }

    /// The commit where HEAD left `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String, Error> {
        git::merge_base(self.checkout()?, revision)
    }

    /// The same repository at a branch, tag or commit.
    pub fn at_revision(&self, revision: &str) -> Result<Self, Error> {
        let root = self.checkout()?;
        let revision = git::Revision::open(root, &git::commit(root, revision)?)?;
        Ok(Self::new(root.to_owned(), self.base.working_folder.clone(), true, Some(revision)))
    }

    /// This tree with the text of some files, named by their paths in it, replaced or added.
    pub fn with_edits(&self, edits: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>) -> Self {
        let mut all = BTreeMap::clone(&self.edits);
        all.extend(
            edits.into_iter().map(|(path, text)| (self.target(&path.into()), Blob::new(text.as_ref()))),
        );
        Self { base: Arc::clone(&self.base), edits: Arc::new(all) }
    }

    pub fn root(&self) -> &Path {
        &self.base.root
    }

    /// Whether it is just what the disk holds.
    pub fn is_on_disk(&self) -> bool {
        self.base.revision.is_none() && self.edits.is_empty()
    }

    /// The path in this tree of one that the user gave, or that a `Place` holds. It need not exist.
    pub fn path_of(&self, given: impl AsRef<Path>) -> String {
        let full = self.base.working_folder.join(given);
        let written = path::join("", &full.to_string_lossy());
        let root = path::join("", &self.root().to_string_lossy());
        let resolved = || full.canonicalize().ok().map(|full| path::join("", &full.to_string_lossy()));
        let full =
            if path::under(&root, &written).is_some() { written } else { resolved().unwrap_or(written) };
        path::join("", &path::relative(&root, &full))
    }

    /// A path in this tree as the user would write it.
    pub fn shown(&self, path: &str) -> String {
        let from = path::join("", &self.base.working_folder.to_string_lossy());
        path::relative(&from, &path::join(&self.root().to_string_lossy(), path))
    }

    pub fn place(&self, path: &str, line: u32) -> Place {
        Place { file: self.shown(path), line }
    }

    /// Other checkouts have no part in this one's history.
    fn revision_for(&self, path: &str) -> Option<&git::Revision> {
        self.base.revision.as_ref().filter(|revision| !path::is_outside(path) && !revision.borrows(path))
    }

    /// With links followed. `None` if one leaves the repository.
    fn resolve(&self, path: &str) -> Option<String> {
        if let Some(revision) = self.revision_for(path) {
            return revision.resolve(path);
        }
        match self.root().join(path).canonicalize() {
            Ok(full) if !path::is_outside(path) => {
                Some(full.strip_prefix(self.root()).ok()?.to_str()?.to_owned())
            }
            _ => Some(path.to_owned()),
        }
    }

    /// The file that a write to `path` would change.
    pub fn target(&self, path: &str) -> String {
        self.resolve(path).unwrap_or_else(|| path.to_owned())
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.edits.contains_key(path)
            || match self.revision_for(path) {
                Some(revision) => revision.entries.contains_key(&self.target(path)),
                None => self.root().join(path).is_file(),
            }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.edits.keys().any(|file| file != path && path::under(path, file).is_some())
            || match self.revision_for(path) {
                Some(revision) => path.is_empty() || revision.under(&self.target(path)).next().is_some(),
                None => self.root().join(path).is_dir(),
            }
    }

    pub(crate) fn is_executable(&self, path: &str) -> bool {
        match self.revision_for(path) {
            Some(revision) => {
                revision.entries.get(&self.target(path)).is_some_and(|entry| entry.is_executable)
            }
            None => {
                self.root().join(path).metadata().is_ok_and(|facts| facts.permissions().mode() & 0o100 != 0)
            }
        }
    }

    fn edited(&self, path: &str) -> Option<&Blob> {
        if self.edits.is_empty() { None } else { self.edits.get(&self.target(path)) }
    }

    /// Unlike `blob`, this keeps nothing in memory.
    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, Error> {
        if let Some(blob) = self.edited(path) {
            return Ok(blob.bytes.to_vec());
        }
        let target = self.resolve(path).ok_or_else(|| {
            let message = format!("{} is a link that leaves the repository", self.shown(path));
            Error::new(message, "put the file in the repository")
        })?;
        let read = match self.revision_for(&target) {
            Some(revision) => match revision.entries.get(&target) {
                Some(entry) => revision.read(entry, MAX_FILE_BYTES),
                None => Err(io::ErrorKind::NotFound.into()),
            },
            None => read_file(&self.root().join(target)),
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::new(format!("{} does not exist", self.shown(path)), "check the path")
            }
            _ => Error::new(format!("cannot read {}: {error}", self.shown(path)), "check the file"),
        })
    }

    pub(crate) fn blob(&self, path: &str) -> Result<Blob, Error> {
        match self.edited(path) {
            Some(blob) => Ok(blob.clone()),
            None => self.base.blobs.get(path.to_owned(), || self.bytes(path).map(Blob::new)),
        }
    }

    /// A file's text. UTF-16, which PowerShell writes, is decoded.
    pub fn read(&self, path: &str) -> Result<Arc<str>, Error> {
        Ok(plimsoll_base::text::decode(self.bytes(path)?).into())
    }

    /// The files under a folder, in order, but for those that Git ignores.
    pub fn files(&self, folder: &str) -> Vec<String> {
        self.list(folder, Listing::NotIgnored)
    }

    pub(crate) fn list(&self, folder: &str, listing: Listing) -> Vec<String> {
        let stored = self.base.listings.get((folder.to_owned(), listing), || {
            let mut found = BTreeSet::new();
            self.walk(folder, listing, 0, &mut found);
            found.into_iter().collect()
        });
        let added =
            self.edits.keys().filter(|file| path::under(folder, file).is_some_and(|rest| !rest.is_empty()));
        let mut files: Vec<String> = stored.iter().chain(added).cloned().collect();
        files.sort();
        files.dedup();
        files
    }

    fn walk(&self, folder: &str, listing: Listing, links: usize, found: &mut BTreeSet<String>) {
        let Some(target) = self.resolve(folder) else {
            // Reading it gives the reason.
            found.insert(folder.to_owned());
            return;
        };
        let names: Vec<(String, bool)> = match self.revision_for(folder) {
            Some(revision) => {
                let borrowed = revision.borrowed.iter().filter(|_| listing == Listing::All);
                let names =
                    revision.under(&target).chain(borrowed.filter_map(|path| path::under(&target, path)));
                let names = names.filter(|name| !name.split('/').any(is_foreign));
                names.map(|name| (name.to_owned(), self.is_folder(&path::join(folder, name)))).collect()
            }
            None => walk_disk(&self.root().join(&target), listing),
        };
        for (name, is_link_to_folder) in names {
            let path = path::join(folder, &name);
            if !is_link_to_folder {
                found.insert(path);
            } else if listing == Listing::All
                && links < MAX_LINK_DEPTH
                && path::under(&self.target(&path), path::parent(&path::join(&target, &name))).is_none()
            {
                // Helm follows such links, and charts use them to share subcharts.
                self.walk(&path, listing, links + 1, found);
            }
        }
    }

    pub(crate) fn is_git(&self) -> bool {
        self.base.is_git
    }

    pub(crate) fn remotes(&self) -> &[String] {
        self.base.remotes.get_or_init(|| self.checkout().map(git::remotes).unwrap_or_default())
    }

    pub(crate) fn branch(&self) -> Option<&str> {
        self.base.branch.get_or_init(|| git::branch(self.checkout().ok()?)).as_deref()
    }
}

fn is_foreign(name: &str) -> bool {
    FOREIGN_FOLDERS.contains(&name)
}

fn read_file(file: &Path) -> io::Result<Vec<u8>> {
    match file.metadata()? {
        facts if !facts.is_file() => Err(io::Error::other("it is not a file")),
        facts if facts.len() > MAX_FILE_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
        _ => fs::read(file),
    }
}

/// Each name under the folder, and whether it is a link to a folder.
fn walk_disk(folder: &Path, listing: Listing) -> Vec<(String, bool)> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(listing == Listing::NotIgnored).hidden(false).ignore(false).git_global(false);
    walk.require_git(false).filter_entry(|entry| !entry.file_name().to_str().is_some_and(is_foreign));
    let entries = walk.build().flatten().filter(|entry| entry.depth() > 0);
    let named = entries.filter_map(|entry| {
        let kind = entry.file_type().filter(|kind| kind.is_file() || kind.is_symlink())?;
        let name = entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned();
        Some((name, kind.is_symlink() && entry.path().is_dir()))
    });
    named.collect()
}
