//! Runs the user's `git`. No command here writes to the repository.

#![expect(clippy::disallowed_methods, reason = "this is where the tree runs git")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use plimsoll_base::Error;

/// Git sets the first of these for its hooks. Each would make it read another repository, or read a path otherwise.
const REDIRECTS: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

const DEEPEN: &str = "fetch the history with `git fetch --unshallow`; in CI, set `fetch-depth: 0` (GitHub) or \
                      `GIT_DEPTH: 0` (GitLab)";

/// One checkout.
#[derive(Clone)]
pub(crate) struct Git {
    pub root: PathBuf,
    /// Whether a partial clone may fetch the files that it lacks.
    pub may_fetch: bool,
}

fn cannot_start(error: &io::Error) -> Error {
    Error::new(format!("cannot run git: {error}"), "install Git, and put it on PATH")
}

impl Git {
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new("git");
        // Through a relative entry of PATH, the repository could supply git, or a program that git starts.
        let given = env::var_os("PATH").unwrap_or_default();
        match env::join_paths(env::split_paths(&given).filter(|folder| folder.is_absolute())) {
            Ok(folders) if !folders.is_empty() => command.env("PATH", folders),
            _ => command.env_remove("PATH"),
        };
        for name in REDIRECTS {
            command.env_remove(name);
        }
        command.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(Path::new("/")));
        command.envs([("GIT_TERMINAL_PROMPT", "0"), ("LC_ALL", "C")]);
        if !self.may_fetch {
            // Git before 2.39.4 knows only the second.
            command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
        }
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(&self.root);
        command.stdin(Stdio::null());
        command
    }

    pub(super) fn inside(&self, folder: &str) -> Self {
        Self { root: self.root.join(folder), ..*self }
    }

    /// What git prints, or else what it complains of.
    fn ask(&self, arguments: &[&str]) -> Result<Result<String, String>, Error> {
        let output = self.command().args(arguments).output().map_err(|error| cannot_start(&error))?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
        Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
    }

    pub(super) fn answer(&self, arguments: &[&str]) -> Result<String, Error> {
        self.ask(arguments)?.map_err(|said| {
            let first = said.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
            let root = self.root.display();
            if said.contains("safe.directory") {
                let help = format!("if you trust it, run `git config --global --add safe.directory {root}`");
                Error::new(format!("git does not read {root}, which another user owns"), help)
            } else if said.contains("promisor") || said.contains("lazy fetching") {
                Error::new(
                    format!("the partial clone {root} lacks that revision's files"),
                    "run once without --offline",
                )
            } else {
                Error::new(format!("git cannot read {root}: {first}"), "check the clone with `git fsck`")
            }
        })
    }

    /// The entries that a command with `-z` prints.
    pub(super) fn list(&self, arguments: &[&str]) -> Result<Vec<String>, Error> {
        Ok(self.answer(arguments)?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(super) fn ignores(&self, path: &Path) -> bool {
        let path = Path::new(".").join(path);
        let mut command = self.command();
        command
            .args(["check-ignore", "--quiet", "--"])
            .arg(path)
            .output()
            .is_ok_and(|done| done.status.success())
    }

    pub(super) fn remotes(&self) -> Vec<String> {
        // Read as a file first, since git ignores the settings of a checkout that another user owns, as in CI.
        let pattern = r"^remote\..*\.(url|pushurl)$";
        let listed =
            [&["config", "--file", ".git/config", "--get-regexp", pattern][..], &["remote", "--verbose"]];
        let lines: Vec<String> = listed.iter().filter_map(|arguments| self.answer(arguments).ok()).collect();
        let urls =
            lines.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_whitespace().nth(1));
        urls.map(str::to_owned).collect()
    }

    pub(super) fn branch(&self) -> Option<String> {
        self.answer(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()
    }

    fn is_shallow(&self) -> bool {
        self.answer(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|said| said == "true")
    }

    pub(super) fn commit(&self, revision: &str) -> Result<String, Error> {
        let find = |name: &str| {
            self.answer(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
        };
        find(revision).map_err(|_| {
            let message = format!("Git has no revision `{revision}`");
            if let Err(unreadable) = self.answer(&["rev-parse", "--git-dir"]) {
                unreadable
            } else if find(&format!("origin/{revision}")).is_ok() {
                Error::new(message, format!("did you mean `origin/{revision}`?"))
            } else if self.is_shallow() {
                Error::new(format!("this shallow clone has no revision `{revision}`"), DEEPEN)
            } else {
                Error::new(
                    message,
                    "name a branch, tag or commit; fetch it first if it is only on the remote",
                )
            }
        })
    }

    pub(super) fn merge_base(&self, revision: &str) -> Result<String, Error> {
        self.answer(&["merge-base", "--end-of-options", revision, "HEAD"]).map_err(|_| {
            if let Err(missing) = self.commit(revision).and_then(|_| self.commit("HEAD")) {
                missing
            } else if self.is_shallow() {
                Error::new(
                    format!("this shallow clone lacks the commit where HEAD left `{revision}`"),
                    DEEPEN,
                )
            } else {
                let help = "name the branch that this one merges into";
                Error::new(format!("`{revision}` and HEAD share no history"), help)
            }
        })
    }

    /// The files that a filter such as git-crypt or Git LFS makes from what is stored, each with whether it is as
    /// in `commit`.
    pub(super) fn filtered(&self, commit: &str) -> Result<Vec<(String, bool)>, Error> {
        let keys =
            self.list(&["config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(smudge|process)$"]);
        let keys = keys.unwrap_or_default();
        let names = keys.iter().filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0));
        let pattern = |name: &str| {
            // A pattern cannot spell every name, so such a one stands for any filter.
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            if is_plain {
                Ok(format!(":(attr:filter={name})"))
            } else {
                Err(":(exclude,attr:!filter)".to_owned())
            }
        };
        let patterns: Vec<String> =
            names.map(pattern).collect::<Result<_, _>>().unwrap_or_else(|any| vec![any]);
        let patterns: Vec<&str> = patterns.iter().map(String::as_str).collect();
        let list = |arguments: &[&str]| self.list(&[arguments, &["--"], &patterns].concat());
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let all = list(&["ls-files", "-z", &format!("--with-tree={commit}")])?;
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut changed = list(&["diff-index", "-z", "--cached", "--name-only", commit])?;
        changed.extend(list(&["ls-files", "-z", "--modified"])?);
        changed.sort();
        Ok(all.into_iter().map(|file| (file.clone(), changed.binary_search(&file).is_err())).collect())
    }
}
