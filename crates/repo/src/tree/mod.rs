//! A repository's files: the working tree or a revision, with or without edits. All input is read through a [`Tree`],
//! and nothing here writes.

mod disk;
mod error;
pub(crate) mod git;
mod list;
mod stored;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use disk::read_stream;
pub use error::ReadError;
use git::Git;
use list::Listed;
use plimsoll_base::{Error, Place};
pub(crate) use stored::Fetched;
use stored::{Index, Stored};
pub(crate) use view::View;

use crate::digest::Blob;
use crate::memo::{Memo, lock};
use crate::path;
use crate::problem::Problem;

/// For one file or stream.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// The paths of fetched repositories start with this. They are outside the repository, and on no disk.
const FETCHED: &str = "../<fetched>/";

/// Cheap to clone. A file is read once, so open a new tree after writing to the disk. The default has no files.
#[derive(Clone)]
pub struct Tree {
    base: Arc<Base>,
    edits: Arc<BTreeMap<String, Blob>>,
}

#[derive(Clone, Default)]
struct Site {
    root: PathBuf,
    /// Relative paths are given, and shown, from here.
    working_folder: PathBuf,
    is_git: bool,
    may_fetch: bool,
    remotes: Arc<OnceLock<Vec<String>>>,
}

#[derive(Default)]
struct Base {
    site: Site,
    revision: Option<Arc<Stored>>,
    fetched: Mutex<Vec<Arc<Stored>>>,
    blobs: Memo<String, Result<Blob, Error>>,
    listings: Memo<(String, Listing), Arc<Listed>>,
    /// By checkout.
    indexes: Memo<PathBuf, Result<Arc<Index>, Error>>,
    sparse: OnceLock<Option<Arc<Index>>>,
    branch: OnceLock<Option<String>>,
    notes: Mutex<BTreeSet<String>>,
}

/// Whether a listing holds the untracked files that Git ignores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Listing {
    NotIgnored,
    All,
}

impl Default for Tree {
    fn default() -> Self {
        Self::new(
            Site { root: "/".into(), working_folder: "/".into(), ..Site::default() },
            Some(Stored::default()),
        )
    }
}

impl Tree {
    /// The working tree around `path`, which need not exist: its Git checkout, or outside Git the working directory
    /// if that holds it.
    pub fn working(path: &Path) -> Result<Self, Error> {
        Self::working_from(Path::new("."), path)
    }

    /// Like `working`, as if run in `working_folder`.
    pub fn working_from(working_folder: &Path, path: &Path) -> Result<Self, Error> {
        let working_folder = disk::resolved(working_folder)
            .map_err(|error| ReadError::Io(error).of("the working directory"))?;
        let given = working_folder.join(path);
        let found = given.ancestors().map(disk::follow).find(|found| !matches!(found, Err(ReadError::Io(_))));
        let full = found.transpose().map_err(|error| error.of(&path.to_string_lossy()))?.unwrap_or_default();
        let folder = if disk::is_folder(&full) { &full } else { full.parent().unwrap_or(&full) };
        let checkout = disk::checkout_of(folder);
        let root =
            checkout.unwrap_or(if folder.starts_with(&working_folder) { &working_folder } else { folder });
        let (root, is_git) = (root.to_owned(), checkout.is_some());
        Ok(Self::new(Site { root, working_folder, is_git, ..Site::default() }, None))
    }

    fn new(site: Site, revision: Option<Stored>) -> Self {
        Self {
            base: Arc::new(Base { site, revision: revision.map(Arc::new), ..Base::default() }),
            edits: Arc::default(),
        }
    }

    /// The working tree again, where a partial clone may fetch what it lacks, or may not.
    pub fn fetching(&self, may_fetch: bool) -> Self {
        Self::new(Site { may_fetch, ..self.base.site.clone() }, None)
    }

    /// Outside Git, the working tree whose root holds these files too.
    pub fn widened(&self, files: impl Iterator<Item = String>) -> Self {
        let steps_up = files.map(|file| file.split('/').take_while(|name| *name == "..").count()).max();
        match self
            .root()
            .ancestors()
            .nth(steps_up.unwrap_or(0))
            .filter(|root| !self.is_git() && *root != self.root())
        {
            Some(root) => Self::new(Site { root: root.into(), ..self.base.site.clone() }, None),
            None => self.clone(),
        }
    }

    fn git_at(&self, checkout: &Path) -> Git {
        Git { root: checkout.into(), may_fetch: self.base.site.may_fetch }
    }

    fn git(&self) -> Result<Git, Error> {
        self.is_git().then(|| self.git_at(self.root())).ok_or_else(|| {
            Error::new(
                format!("{} is not in a Git repository", self.root().display()),
                "run this in a Git checkout",
            )
        })
    }

    /// The commit where HEAD left `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String, Error> {
        self.git()?.merge_base(revision)
    }

    /// The same repository at a branch, tag or commit.
    pub fn at_revision(&self, revision: &str) -> Result<Self, Error> {
        let git = self.git()?;
        Ok(Self::new(self.base.site.clone(), Some(Stored::commit(&git, &git.commit(revision)?)?)))
    }

    /// This tree with the text of some files, named by their paths in it, replaced or added.
    pub fn with_edits(&self, edits: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>) -> Self {
        let mut all = BTreeMap::clone(&self.edits);
        all.extend(
            edits.into_iter().map(|(path, text)| (self.target(&path.into()), Blob::new(text.as_ref()))),
        );
        Self { base: Arc::clone(&self.base), edits: Arc::new(all) }
    }

    /// Adds the files of another repository, and gives their folder. `name` is shown for that.
    pub(crate) fn add_fetched(&self, name: &str, files: Fetched) -> String {
        let root = format!("{FETCHED}{}", name.replace("..", "."));
        let root = path::join("", &root);
        let mut all = lock(&self.base.fetched);
        if all.iter().all(|known| known.root != root) {
            all.push(Stored::fetched(root.clone(), files).into());
        }
        root
    }

    pub fn root(&self) -> &Path {
        &self.base.site.root
    }

    /// Whether it is just what the disk holds.
    pub fn is_on_disk(&self) -> bool {
        self.base.revision.is_none() && self.edits.is_empty()
    }

    /// What the user should know about how it was read.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.base.notes).iter().cloned().collect()
    }

    /// The path in this tree of one that the user gave, or that a `Place` holds. It need not exist.
    pub fn path_of(&self, given: impl AsRef<Path>) -> String {
        let full = self.base.site.working_folder.join(given);
        let written = self.path_at(&full);
        if path::is_outside(&written) {
            disk::resolved(&full).map_or(written, |full| self.path_at(&full))
        } else {
            written
        }
    }

    fn path_at(&self, full: &Path) -> String {
        let (root, full) = (self.root().to_string_lossy(), full.to_string_lossy());
        match path::under(&root, &full).filter(|rest| !rest.contains("..")) {
            Some(rest) => path::join("", rest),
            None => path::join("", &path::relative(&root, &path::join("", &full))),
        }
    }

    /// Where a path in this tree is, or would be, on the disk.
    pub fn full(&self, path: &str) -> PathBuf {
        if path.is_empty() || path::is_outside(path) {
            ["/", &path::join(&self.root().to_string_lossy(), path)].concat().into()
        } else {
            self.root().join(path)
        }
    }

    /// A path in this tree as the user would write it.
    pub fn shown(&self, path: &str) -> String {
        if let Some(name) = path.strip_prefix(FETCHED) {
            return name.into();
        }
        let from = path::join("", &self.base.site.working_folder.to_string_lossy());
        path::relative(&from, &path::join(&self.root().to_string_lossy(), path))
    }

    pub fn place(&self, path: &str, line: u32) -> Place {
        Place { file: self.shown(path), line }
    }

    /// Other checkouts have no part in this one's history.
    fn revision_for(&self, path: &str) -> Option<Arc<Stored>> {
        if path.starts_with(FETCHED) {
            return lock(&self.base.fetched)
                .iter()
                .find(|other| path::under(&other.root, path).is_some())
                .cloned();
        }
        self.base.revision.clone().filter(|revision| !path::is_outside(path) && !revision.borrows(path))
    }

    /// The files that a sparse checkout keeps off the disk.
    fn left_out(&self) -> Option<&Arc<Stored>> {
        let read = || self.index(self.root()).ok();
        let index =
            self.base.sparse.get_or_init(|| (self.is_git() && disk::is_sparse(self.root())).then(read)?);
        index.as_ref().map(|index| &index.stored)
    }

    /// Where a path is read from, unless that is the disk.
    fn stored(&self, path: &str) -> Option<Arc<Stored>> {
        let is_absent = |_: &&Arc<Stored>| !path::is_outside(path) && !disk::exists(&self.full(path));
        self.revision_for(path).or_else(|| self.left_out().filter(is_absent).cloned())
    }

    /// With links followed. Git's own folder may hold credentials, so it counts as outside the repository.
    pub fn resolve(&self, path: &str) -> Result<String, ReadError> {
        let mut target = match self.stored(path) {
            Some(stored) => stored.resolve(path).ok_or(ReadError::LeavesRepository)?,
            None => path.to_owned(),
        };
        let full = self.full(&target);
        let real = self.stored(&target).is_none().then(|| disk::resolved(&full).ok()).flatten();
        if let Some(real) = real.filter(|real| real.as_os_str() != full.as_os_str()) {
            let checkout = || disk::resolved(disk::checkout_of(&full)?).ok();
            let bounds = if path::is_outside(&target) { checkout() } else { Some(self.root().to_owned()) };
            if bounds.is_some_and(|bounds| !real.starts_with(bounds)) {
                return Err(ReadError::LeavesRepository);
            }
            target = self.path_at(&real);
        }
        if target.split('/').any(|name| name == ".git") {
            Err(ReadError::LeavesRepository)
        } else {
            Ok(target)
        }
    }

    /// The same for a path that the user names, which may lead anywhere but through a repository's link.
    pub fn resolve_named(&self, given: &Path) -> Result<String, ReadError> {
        let full = self.base.site.working_folder.join(given);
        let written = self.path_at(&full);
        match self.stored(&written).map(|_| self.resolve(&written)) {
            Some(Ok(target)) => Ok(target),
            _ => match disk::follow(&full) {
                Ok(real) if real.iter().any(|name| name == ".git") => Err(ReadError::LeavesRepository),
                Ok(real) => Ok(self.path_at(&real)),
                Err(ReadError::Io(_)) => Ok(written),
                Err(error) => Err(error),
            },
        }
    }

    /// The file that a write to `path` would change.
    pub fn target(&self, path: &str) -> String {
        self.resolve(path).unwrap_or_else(|_| path.to_owned())
    }

    /// Where a path is stored, and the path there that it leads to.
    fn locate(&self, path: &str) -> (Option<Arc<Stored>>, String) {
        match self.stored(path).map(|stored| stored.resolve(path)) {
            Some(Some(target)) => (self.stored(&target), target),
            _ => (self.stored(path), path.to_owned()),
        }
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.edits.contains_key(path)
            || match self.locate(path) {
                (Some(stored), target) => stored.entries.contains_key(&target),
                (None, target) => disk::is_file(&self.full(&target)),
            }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.edits.keys().any(|file| file != path && path::under(path, file).is_some())
            || match self.locate(path) {
                (Some(stored), target) => stored.is_folder(&target),
                (None, target) => disk::is_folder(&self.full(&target)),
            }
    }

    pub fn exists(&self, path: &str) -> bool {
        self.is_file(path) || self.is_folder(path)
    }

    /// Whether a commit in this repository can change it, which is not so in a submodule or another checkout.
    pub fn is_own(&self, path: &str) -> bool {
        let target = self.target(path);
        let checkout = self.checkout_of(path::parent(&target));
        !path::is_outside(&target) && checkout.is_none_or(|checkout| checkout == self.root())
    }

    pub fn is_writable(&self, path: &str) -> bool {
        disk::mode(&self.full(path)) & 0o222 != 0
    }

    pub(crate) fn is_executable(&self, path: &str) -> bool {
        match self.locate(path) {
            (Some(stored), target) => stored.entries.get(&target).is_some_and(|entry| entry.is_executable),
            (None, target) => disk::mode(&self.full(&target)) & 0o100 != 0,
        }
    }

    /// The root of the Git checkout that holds a folder.
    pub fn checkout_of(&self, folder: &str) -> Option<PathBuf> {
        if folder.starts_with(FETCHED) {
            return self.revision_for(folder).map(|fetched| self.full(&fetched.root));
        }
        disk::checkout_of(&self.full(folder)).map(Path::to_owned)
    }

    /// The commit of the submodule that holds a path, if its files are not at hand.
    fn absent_submodule(&self, path: &str) -> Option<String> {
        let find = |stored: &Stored| {
            let mut absent = stored.submodules.iter().filter(|(_, (_, is_at_hand))| !is_at_hand);
            absent
                .find(|(folder, _)| path::under(folder, path).is_some())
                .map(|(_, (commit, _))| commit.clone())
        };
        match &self.base.revision {
            Some(revision) => find(revision),
            None if self.is_file(".gitmodules") => find(&self.index(self.root()).ok()?.stored),
            None => None,
        }
    }

    /// Whether two trees have the same at a path, even if it cannot be read.
    pub fn is_same(&self, other: &Self, path: &str) -> bool {
        let read = |tree: &Self| tree.resolve(path).and_then(|target| tree.raw(&target, MAX_FILE_BYTES));
        match [read(self), read(other)] {
            [Ok(ours), Ok(theirs)] => ours == theirs,
            [Ok(_) | Err(ReadError::Filtered | ReadError::NotFetched), _]
            | [_, Ok(_) | Err(ReadError::Filtered | ReadError::NotFetched)] => false,
            _ => self.absent_submodule(path) == other.absent_submodule(path),
        }
    }

    fn raw(&self, target: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        let read = match (self.edits.get(target), self.stored(target)) {
            (Some(blob), _) => Ok(blob.bytes.to_vec()),
            (None, Some(stored)) => stored.read(target, limit),
            (None, None) => disk::read_file(&self.full(target), limit),
        };
        read.map_err(|error| {
            if error.is_missing() && self.absent_submodule(target).is_some() {
                ReadError::NoSubmodule
            } else {
                error
            }
        })
    }

    /// The bytes of a file that should hold text. Links are not checked: `target` comes from [`Self::resolve`], or
    /// from a listing where it is no link.
    pub fn read_resolved(&self, target: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        self.raw(target, limit).and_then(ReadError::unless_stand_in)
    }

    /// Unlike `blob`, this keeps nothing in memory.
    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, Error> {
        self.resolve(path)
            .and_then(|target| self.raw(&target, MAX_FILE_BYTES))
            .map_err(|error| error.of(&self.shown(path)))
    }

    pub(crate) fn blob(&self, path: &str) -> Result<Blob, Error> {
        match (!self.edits.is_empty()).then(|| self.edits.get(&self.target(path))).flatten() {
            Some(blob) => Ok(blob.clone()),
            None => self.base.blobs.get(path.to_owned(), || self.bytes(path).map(Blob::new)),
        }
    }

    /// A file's text. UTF-16, which PowerShell writes, is decoded.
    pub fn read(&self, path: &str) -> Result<Arc<str>, Error> {
        self.text(path).map_err(Problem::into_error)
    }

    /// The same, where a file that this checkout withholds is only unread.
    pub(crate) fn text(&self, path: &str) -> Result<Arc<str>, Problem> {
        match self.resolve(path).and_then(|target| self.read_resolved(&target, MAX_FILE_BYTES)) {
            Ok(bytes) => Ok(plimsoll_base::text::decode(bytes).into()),
            Err(error) if error.is_withheld() && !matches!(error, ReadError::LeavesRepository) => {
                Err(Problem::Unread(error.of(&self.shown(path))))
            }
            Err(error) => Err(error.of(&self.shown(path)).into()),
        }
    }

    pub(crate) fn is_git(&self) -> bool {
        self.base.site.is_git
    }

    pub(crate) fn remotes(&self) -> &[String] {
        self.base.site.remotes.get_or_init(|| self.git().map(|git| git.remotes()).unwrap_or_default())
    }

    pub(crate) fn branch(&self) -> Option<&str> {
        self.base.branch.get_or_init(|| self.git().ok()?.branch()).as_deref()
    }
}
