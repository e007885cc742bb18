//! Reads revisions with the user's `git`. No command here writes to the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use plimsoll_base::Error;

use crate::memo::lock;
use crate::path;

const MAX_LINKS: usize = 40;

fn command(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").arg("-C").arg(root).stdin(Stdio::null());
    command
}

fn cannot_start(error: &io::Error) -> Error {
    Error::new(format!("cannot run git: {error}"), "install Git, and put it on PATH")
}

/// What git prints, or else what it complains of.
fn ask(root: &Path, arguments: &[&str]) -> Result<Result<String, String>, Error> {
    let output = command(root).args(arguments).output().map_err(|error| cannot_start(&error))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

pub(super) fn remotes(root: &Path) -> Vec<String> {
    // Read as a file first, since git ignores the settings of a checkout that another user owns, as in CI.
    let pattern = r"^remote\..*\.(url|pushurl)$";
    let listed =
        [&["config", "--file", ".git/config", "--get-regexp", pattern][..], &["remote", "--verbose"]];
    let lines: Vec<String> = listed.iter().filter_map(|arguments| ask(root, arguments).ok()?.ok()).collect();
    let urls = lines.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_whitespace().nth(1));
    urls.map(str::to_owned).collect()
}

pub(super) fn branch(root: &Path) -> Option<String> {
    ask(root, &["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()?.ok()
}

fn is_shallow(root: &Path) -> bool {
    ask(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|said| said.as_deref() == Ok("true"))
}

const DEEPEN: &str = "fetch the history with `git fetch --unshallow`; in CI, set `fetch-depth: 0` (GitHub) or \
                      `GIT_DEPTH: 0` (GitLab)";

pub(super) fn commit(root: &Path, revision: &str) -> Result<String, Error> {
    if let Err(said) = ask(root, &["rev-parse", "--git-dir"])? {
        let said = said.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        return Err(Error::new(format!("git cannot read this folder: {said}"), "run this in a Git checkout"));
    }
    let find = |name: &str| {
        ask(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    };
    find(revision)?.map_err(|_| {
        if find(&format!("origin/{revision}")).is_ok_and(|found| found.is_ok()) {
            Error::new(
                format!("Git has no revision `{revision}`"),
                format!("did you mean `origin/{revision}`?"),
            )
        } else if is_shallow(root) {
            Error::new(format!("this shallow clone has no revision `{revision}`"), DEEPEN)
        } else {
            Error::new(
                format!("Git has no revision `{revision}`"),
                "name a branch, tag or commit; fetch it first if it is only on the remote",
            )
        }
    })
}

pub(super) fn merge_base(root: &Path, revision: &str) -> Result<String, Error> {
    let (theirs, ours) = (commit(root, revision)?, commit(root, "HEAD")?);
    ask(root, &["merge-base", &theirs, &ours])?.map_err(|_| {
        if is_shallow(root) {
            Error::new(format!("this shallow clone lacks the commit where HEAD left `{revision}`"), DEEPEN)
        } else {
            Error::new(
                format!("`{revision}` and HEAD share no history"),
                "name the branch that this one merges into",
            )
        }
    })
}

pub(super) struct Entry {
    object: String,
    reader: usize,
    is_link: bool,
    pub is_executable: bool,
}

/// A commit's files, with its submodules'. Unlike `git archive`, this ignores `export-ignore`.
#[derive(Default)]
pub(super) struct Revision {
    pub entries: BTreeMap<String, Entry>,
    /// Ignored files and other checkouts in the working tree, such as downloaded charts. They have no history,
    /// so every revision has them as they are now.
    pub borrowed: BTreeSet<String>,
    readers: Vec<Mutex<(Child, BufReader<ChildStdout>)>>,
}

impl Revision {
    pub(super) fn open(root: &Path, commit: &str) -> Result<Self, Error> {
        let mut revision = Self::default();
        let submodules = revision.add(root, "", commit)?;
        let untracked = |flags: &[&str]| {
            let listed = ask(root, &[&["ls-files", "-z", "--others", "--exclude-standard"], flags].concat())?;
            Ok::<_, Error>(listed.unwrap_or_default().split('\0').map(str::to_owned).collect::<Vec<_>>())
        };
        // Git lists another checkout as a folder, and nothing in it.
        let checkouts = untracked(&[])?.into_iter().filter(|path| path.ends_with('/'));
        let paths = untracked(&["--ignored", "--directory"])?.into_iter().chain(checkouts);
        let is_absent = |path: &String| {
            !path.is_empty()
                && !revision.entries.contains_key(path)
                && revision.under(path).next().is_none()
                && !submodules.contains(path)
        };
        revision.borrowed = paths.map(|path| path::join("", &path)).filter(is_absent).collect();
        Ok(revision)
    }

    /// Returns the submodules.
    fn add(&mut self, root: &Path, folder: &str, commit: &str) -> Result<Vec<String>, Error> {
        let checkout = root.join(folder);
        let listed = ask(&checkout, &["ls-tree", "-r", "-z", "--full-tree", commit])?.map_err(|said| {
            Error::new(format!("git cannot list {commit}: {said}"), "check the clone with `git fsck`")
        })?;
        let mut batch = command(&checkout);
        batch
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = batch.spawn().map_err(|error| cannot_start(&error))?;
        let output = child.stdout.take().ok_or_else(|| cannot_start(&io::ErrorKind::BrokenPipe.into()))?;
        let (reader, mut submodules) = (self.readers.len(), Vec::new());
        self.readers.push(Mutex::new((child, BufReader::new(output))));
        for (facts, name) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
            let path = path::join(folder, name);
            match facts.split(' ').collect::<Vec<_>>()[..] {
                _ if name.split('/').any(|step| step == "..") => {}
                [mode, "blob", object] => {
                    let (is_link, is_executable) = (mode == "120000", mode == "100755");
                    self.entries
                        .insert(path, Entry { object: object.into(), reader, is_link, is_executable });
                }
                [_, "commit", commit] => {
                    // One that is not checked out, or lacks the commit, stays empty. A build that needs it says so.
                    if root.join(&path).join(".git").exists() {
                        _ = self.add(root, &path, commit);
                    }
                    submodules.push(path);
                }
                _ => {}
            }
        }
        Ok(submodules)
    }

    pub(super) fn borrows(&self, path: &str) -> bool {
        std::iter::once(path).chain(path::ancestors(path)).any(|step| self.borrowed.contains(step))
    }

    pub(super) fn read(&self, entry: &Entry, limit: u64) -> io::Result<Vec<u8>> {
        let (child, output) = &mut *lock(&self.readers[entry.reader]);
        let input = child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{}\n", entry.object).as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("the clone lacks its content"))?;
        let mut bytes = Vec::new();
        let kept = if size > limit { 0 } else { size };
        output.take(kept).read_to_end(&mut bytes)?;
        io::copy(&mut output.take(size - kept + 1), &mut io::sink())?;
        if size > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    }

    /// With links followed. `None` if one leaves the repository or loops.
    pub(super) fn resolve(&self, given: &str) -> Option<String> {
        let mut current = given.to_owned();
        for _ in 0..MAX_LINKS {
            let link = std::iter::once(current.as_str())
                .chain(path::ancestors(&current))
                .find_map(|step| Some((step, self.entries.get(step).filter(|entry| entry.is_link)?)));
            let Some((step, entry)) = link else { return Some(current) };
            let target = String::from_utf8(self.read(entry, 4096).ok()?).ok()?;
            current =
                path::join(&path::join_inside(path::parent(step), &target).ok()?, &current[step.len()..]);
        }
        None
    }

    pub(super) fn under<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Drop for Revision {
    fn drop(&mut self) {
        // `wait` closes a reader's input, which ends it.
        self.readers.iter().for_each(|reader| _ = lock(reader).0.wait());
    }
}
