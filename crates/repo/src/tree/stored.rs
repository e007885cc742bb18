//! Files as Git stores them: those of a commit, and what the index says of the working tree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Arc, Mutex};

use plimsoll_base::Error;

use super::disk;
use super::error::ReadError;
use super::git::Git;
use crate::memo::lock;
use crate::path;

const MAX_LINKS: usize = 40;
/// A file is read several times a run, and asking git takes longer than using a small one.
const MAX_KEPT_BYTES: usize = 64 << 10;
const SUBMODULE: &str = "160000";

/// The files of another repository: each path with its bytes, and whether it is a link.
pub(crate) type Fetched = Vec<(String, Arc<[u8]>, bool)>;

enum Content {
    /// With the index of its reader.
    Object(String, usize),
    /// A filter makes the file from the object, and the working tree has another version.
    Filtered,
    Bytes(Arc<[u8]>),
}

pub(super) struct Entry {
    content: Content,
    is_link: bool,
    pub is_executable: bool,
}

/// Unlike `git archive`, this ignores `export-ignore`.
#[derive(Default)]
pub(super) struct Stored {
    /// The path that holds them all, which is the tree's root unless they were fetched.
    pub root: String,
    /// With those of submodules.
    pub entries: BTreeMap<String, Entry>,
    /// Each with its commit, and whether its files are at hand.
    pub submodules: BTreeMap<String, (String, bool)>,
    /// What is read from the working tree. Ignored files and other checkouts, such as downloaded charts, have no
    /// history, and a filtered file that has not changed needs no filter there.
    pub borrowed: BTreeSet<String>,
    readers: Vec<Objects>,
}

/// What a checkout tracks.
#[derive(Default)]
pub(super) struct Index {
    /// In order.
    pub files: Vec<String>,
    /// Its submodules, and the files that a sparse checkout leaves out.
    pub stored: Arc<Stored>,
}

impl Index {
    pub(super) fn read(git: &Git) -> Result<Self, Error> {
        let (mut files, mut stored) = (Vec::new(), Stored::default());
        stored.readers.push(Objects::new(git));
        let listed = git.answer(&["ls-files", "-z", "-t", "--stage"])?;
        for (facts, name) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
            let mut facts = facts.split(' ');
            match [facts.next(), facts.next(), facts.next()].map(Option::unwrap_or_default) {
                [_, SUBMODULE, commit] => {
                    let is_at_hand = disk::is_checkout(&git.root.join(name));
                    stored.submodules.insert(name.into(), (commit.into(), is_at_hand));
                }
                ["S", mode, object] if !disk::exists(&git.root.join(name)) => {
                    stored.insert(name.into(), mode, object, 0);
                }
                _ => files.push(name.into()),
            }
        }
        Ok(Self { files, stored: stored.into() })
    }
}

impl Stored {
    pub(super) fn commit(git: &Git, commit: &str) -> Result<Self, Error> {
        let mut stored = Self::default();
        stored.add(git, "", commit)?;
        Ok(stored)
    }

    pub(super) fn fetched(root: String, files: Fetched) -> Self {
        let entry = |bytes, is_link| Entry { content: Content::Bytes(bytes), is_link, is_executable: false };
        let entries =
            files.into_iter().map(|(name, bytes, is_link)| (path::join(&root, &name), entry(bytes, is_link)));
        Self { entries: entries.collect(), root, ..Self::default() }
    }

    fn insert(&mut self, path: String, mode: &str, object: &str, reader: usize) {
        let (is_link, is_executable) = (mode == "120000", mode == "100755");
        self.entries
            .insert(path, Entry { content: Content::Object(object.into(), reader), is_link, is_executable });
    }

    fn add(&mut self, git: &Git, folder: &str, commit: &str) -> Result<(), Error> {
        let (listed, reader) =
            (git.answer(&["ls-tree", "-r", "-z", "--full-tree", commit])?, self.readers.len());
        self.readers.push(Objects::new(git));
        for (facts, name) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
            let path = path::join(folder, name);
            match facts.split(' ').collect::<Vec<_>>()[..] {
                _ if name.split('/').any(|step| step == "..") => {}
                [mode, "blob", object] => self.insert(path, mode, object, reader),
                [SUBMODULE, _, commit] => {
                    let own = git.inside(name);
                    let is_at_hand = disk::is_checkout(&own.root) && self.add(&own, &path, commit).is_ok();
                    self.submodules.insert(path, (commit.into(), is_at_hand));
                }
                _ => {}
            }
        }
        for (name, is_unchanged) in git.filtered(commit)? {
            let path = path::join(folder, &name);
            match self.entries.get_mut(&path).filter(|entry| !entry.is_link) {
                Some(_) if is_unchanged => _ = self.borrowed.insert(path),
                Some(entry) => entry.content = Content::Filtered,
                None => {}
            }
        }
        let untracked = |flags: &[&str]| {
            git.list(&[&["ls-files", "-z", "--others", "--exclude-standard"], flags].concat())
        };
        // Git lists another checkout as a folder, and nothing in it.
        let checkouts = untracked(&[])?.into_iter().filter(|name| name.ends_with('/'));
        for name in untracked(&["--ignored", "--directory"])?.into_iter().chain(checkouts) {
            let path = path::join(folder, &name);
            if !self.entries.contains_key(&path) && !self.is_folder(&path) {
                self.borrowed.insert(path);
            }
        }
        Ok(())
    }

    pub(super) fn borrows(&self, path: &str) -> bool {
        let mut steps = std::iter::once(path).chain(path::ancestors(path));
        steps.any(|step| self.borrowed.contains(step) || path::name(step) == disk::TERRAFORM_DATA)
    }

    pub(super) fn is_folder(&self, path: &str) -> bool {
        path.is_empty()
            || self.under(path).next().is_some()
            || self.submodules.keys().any(|submodule| path::under(path, submodule).is_some())
    }

    pub(super) fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        match self.entries.get(path).map(|entry| &entry.content) {
            Some(Content::Object(object, reader)) => self.readers[*reader].read(object, limit),
            Some(Content::Filtered) => Err(ReadError::Filtered),
            Some(Content::Bytes(bytes)) => Ok(bytes.to_vec()),
            None => Err(ReadError::Io(io::ErrorKind::NotFound.into())),
        }
    }

    /// With links followed. `None` if one leaves the repository or loops.
    pub(super) fn resolve(&self, given: &str) -> Option<String> {
        let mut current = given.to_owned();
        for _ in 0..MAX_LINKS {
            let link = std::iter::once(current.as_str())
                .chain(path::ancestors(&current))
                .find(|step| self.is_link(step));
            let Some(step) = link else { return Some(current) };
            let target = String::from_utf8(self.read(step, 4096).ok()?).ok()?;
            let within = path::join_inside(path::under(&self.root, path::parent(step))?, &target).ok()?;
            current = path::join(&path::join(&self.root, &within), &current[step.len()..]);
        }
        None
    }

    pub(super) fn is_link(&self, path: &str) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.is_link)
    }

    pub(super) fn under<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

/// A `git cat-file`, which is started when it is first needed.
struct Objects {
    git: Git,
    running: Mutex<Option<Batch>>,
    kept: Mutex<HashMap<String, Vec<u8>>>,
}

struct Batch(Child, BufReader<ChildStdout>);

impl Objects {
    fn new(git: &Git) -> Self {
        Self { git: git.clone(), running: Mutex::default(), kept: Mutex::default() }
    }

    fn start(&self) -> io::Result<Batch> {
        let mut command = self.git.command();
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Batch(child, BufReader::new(output)))
    }

    fn read(&self, object: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        if let Some(bytes) = lock(&self.kept).get(object).filter(|bytes| bytes.len() as u64 <= limit) {
            return Ok(bytes.clone());
        }
        let bytes = self.ask(object, limit)?;
        if bytes.len() <= MAX_KEPT_BYTES {
            lock(&self.kept).insert(object.into(), bytes.clone());
        }
        Ok(bytes)
    }

    fn ask(&self, object: &str, limit: u64) -> Result<Vec<u8>, ReadError> {
        // It is put back only after a whole answer, since git may end over an object that it cannot fetch.
        let mut running = lock(&self.running);
        let mut batch = running.take().map_or_else(|| self.start(), Ok)?;
        let Batch(child, output) = &mut batch;
        child.stdin.as_mut().ok_or(ReadError::NotFetched)?.write_all(format!("{object}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or(ReadError::NotFetched)?;
        let (mut bytes, kept) = (Vec::new(), if size > limit { 0 } else { size });
        output.take(kept).read_to_end(&mut bytes)?;
        io::copy(&mut output.take(size - kept + 1), &mut io::sink())?;
        *running = Some(batch);
        if size > limit { Err(ReadError::TooLarge(limit)) } else { Ok(bytes) }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
