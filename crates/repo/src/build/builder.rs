//! Starts programs, and remembers what they gave.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs, io};

use plimsoll_base::Error;
use plimsoll_base::text::count;
use tempfile::TempDir;

use super::cache::{Cache, Lookup};
use super::process::{self, Fault, Program};
use crate::digest::{Blob, Digest};
use crate::memo::{Memo, lock};
use crate::problem::Problem;

/// How long a version range or a remote base is trusted to mean the same.
const REMOTE_LIFETIME: Duration = Duration::from_hours(1);

#[derive(Clone, Debug)]
pub struct Settings {
    /// Nothing reaches the network.
    pub offline: bool,
    /// Programs that the repository names may run.
    pub allow_exec: bool,
    /// For each run of a program.
    pub timeout: Duration,
    /// `None` keeps nothing between runs.
    pub cache: Option<PathBuf>,
    pub cache_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            offline: false,
            allow_exec: false,
            timeout: Duration::from_mins(2),
            cache: None,
            cache_bytes: 1 << 30,
        }
    }
}

impl Settings {
    /// With the user's cache folder, `PLIMSOLL_CACHE_DIR` and `PLIMSOLL_BUILD_TIMEOUT`.
    pub fn from_environment() -> Result<Self, Error> {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let users =
            set("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache =
            set("PLIMSOLL_CACHE_DIR").map(PathBuf::from).or(users.map(|folder| folder.join("plimsoll")));
        let mut settings = Self { cache, ..Self::default() };
        if let Some(given) = set("PLIMSOLL_BUILD_TIMEOUT") {
            let seconds = given.to_str().and_then(|text| text.trim_end_matches('s').parse::<u32>().ok());
            let seconds = seconds.filter(|seconds| *seconds > 0).ok_or_else(|| {
                let message = format!("PLIMSOLL_BUILD_TIMEOUT is `{}`", given.display());
                Error::new(message, "set it to a number of seconds, such as 300")
            })?;
            settings.timeout = Duration::from_secs(seconds.into());
        }
        Ok(settings)
    }
}

/// Sent when a program starts.
pub struct Progress<'a> {
    /// Such as "helm template web".
    pub running: &'a str,
    /// How many have started, with this one.
    pub started: usize,
}

type Listener = Box<dyn Fn(&Progress<'_>) + Send + Sync>;

/// One for a whole run, so that equal builds of several trees happen once. Cheap to clone.
#[derive(Clone)]
pub struct Builder {
    shared: Arc<Shared>,
    is_cached: bool,
}

#[derive(Default)]
struct Shared {
    settings: Settings,
    listener: OnceLock<Listener>,
    cache: OnceLock<Option<Cache>>,
    has_written: AtomicBool,
    started: AtomicUsize,
    programs: Memo<&'static str, Option<Program>>,
    results: Memo<Digest, Result<Arc<[u8]>, Problem>>,
    folders: Memo<Digest, Result<Arc<TempDir>, Error>>,
    silent_hosts: Mutex<BTreeSet<String>>,
    notes: Mutex<BTreeSet<String>>,
}

/// How long a result stays true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    Always,
    /// The network had a part in it.
    Briefly,
    /// It may depend on anything.
    ThisRun,
}

/// All that a build may read, by its path in a scratch folder.
pub(super) type Files = BTreeMap<String, Blob>;

pub(super) fn digest_of(files: &Files) -> Digest {
    Digest::of_parts(files.iter().flat_map(|(path, blob)| [path.as_bytes(), &blob.digest.0]))
}

pub(super) fn cannot_stage(error: &io::Error) -> Error {
    Error::new(
        format!("cannot write a scratch copy: {error}"),
        "make room in the temporary folder, or set TMPDIR",
    )
}

pub(super) fn scratch() -> Result<TempDir, Error> {
    let private = fs::Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("plimsoll-")
        .permissions(private)
        .tempdir()
        .map_err(|error| cannot_stage(&error))
}

pub(super) fn write(folder: &Path, path: &str, bytes: &[u8], is_executable: bool) -> Result<(), Error> {
    let file = folder.join(crate::path::join_inside("", path)?);
    let written = fs::write(&file, bytes).or_else(|_| {
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        fs::write(&file, bytes)
    });
    let allow = |()| {
        if is_executable { fs::set_permissions(&file, fs::Permissions::from_mode(0o700)) } else { Ok(()) }
    };
    written.and_then(allow).map_err(|error| cannot_stage(&error))
}

pub(super) fn stage(files: &Files) -> Result<TempDir, Error> {
    let folder = scratch()?;
    for (path, blob) in files {
        write(
            folder.path(),
            path,
            &blob.bytes,
            blob.bytes.starts_with(b"#!") || blob.bytes.starts_with(b"\x7fELF"),
        )?;
    }
    Ok(folder)
}

impl Builder {
    pub fn new(settings: Settings) -> Self {
        let mut shared = Shared::default();
        shared.settings = settings;
        Self { shared: Arc::new(shared), is_cached: true }
    }

    pub fn with_progress(self, listener: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        _ = self.shared.listener.set(Box::new(listener));
        self
    }

    /// One that runs `helm template` again, to show what differs between two equal builds.
    pub fn uncached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), is_cached: false }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// How many programs it has run.
    pub fn started(&self) -> usize {
        self.shared.started.load(Ordering::Relaxed)
    }

    pub(super) fn is_cached(&self) -> bool {
        self.is_cached
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        lock(&self.shared.notes).iter().cloned().collect()
    }

    fn note(&self, note: String) {
        lock(&self.shared.notes).insert(note);
    }

    /// The first of these that is installed.
    pub(super) fn program(&self, names: &[&'static str]) -> Result<Program, Problem> {
        names.iter().find_map(|name| self.shared.programs.get(name, || Program::find(name))).ok_or_else(
            || {
                let names = names.join(" or ");
                Problem::failed(format!("it needs {names}, which is not on PATH"), format!("install {names}"))
            },
        )
    }

    fn cache(&self) -> Option<&Cache> {
        let open = || {
            let folder = self.settings().cache.as_ref()?;
            Cache::open(folder).inspect_err(|error| self.cannot_cache(error)).ok()
        };
        self.shared.cache.get_or_init(open).as_ref()
    }

    fn cannot_cache(&self, error: &io::Error) {
        let folder = self.settings().cache.as_deref().unwrap_or(Path::new("")).display();
        self.note(format!(
            "builds are not cached in {folder}: {}; set PLIMSOLL_CACHE_DIR to another folder",
            error.kind()
        ));
    }

    /// The result for a key, from this run, the cache or `make`. A problem is kept for this run only.
    pub(super) fn remember(
        &self,
        key: Digest,
        keep: Keep,
        make: impl FnOnce() -> Result<Vec<u8>, Problem>,
    ) -> Result<Arc<[u8]>, Problem> {
        self.shared.results.get(key, || {
            let cache = (keep != Keep::ThisRun).then(|| self.cache()).flatten();
            match cache.map_or(Lookup::Absent, |cache| cache.get(key)) {
                Lookup::Found { bytes, age }
                    if keep == Keep::Always || age < REMOTE_LIFETIME || self.settings().offline =>
                {
                    return Ok(bytes.into());
                }
                Lookup::Damaged => self.note("the cache held damaged entries, which were not used".into()),
                _ => {}
            }
            let bytes = make()?;
            if let Some(cache) = cache {
                self.shared.has_written.store(true, Ordering::Relaxed);
                _ = cache.put(key, &bytes).inspect_err(|error| self.cannot_cache(error));
            }
            Ok(bytes.into())
        })
    }

    /// Keeps the cache within its bound.
    pub(crate) fn trim(&self) {
        self.shared.trim();
    }

    /// A scratch folder that the builds of this run share.
    pub(super) fn shared_folder(
        &self,
        key: Digest,
        files: impl FnOnce() -> Result<Files, Error>,
    ) -> Result<Arc<TempDir>, Error> {
        self.shared.folders.get(key, || stage(&files()?).map(Arc::new))
    }

    /// What a program prints. `scratch` is left out of its complaints.
    pub(super) fn run(&self, job: Job<'_>) -> Result<Vec<u8>, Problem> {
        let Job { name, subject, command, input, scratch, host, help } = job;
        let seconds = self.settings().timeout.as_secs_f32();
        let too_slow = || {
            let help = "find what it waits for, or set PLIMSOLL_BUILD_TIMEOUT to more seconds";
            Problem::failed(format!("{name} did not finish in {}", count(seconds, "second")), help)
        };
        // One wait is enough to know that a host does not answer.
        if host.is_some_and(|host| lock(&self.shared.silent_hosts).contains(host)) {
            return Err(too_slow());
        }
        let started = self.shared.started.fetch_add(1, Ordering::Relaxed) + 1;
        if let Some(listener) = self.shared.listener.get() {
            listener(&Progress { running: format!("{name} {subject}").trim_end(), started });
        }
        process::run(command, input, self.settings().timeout).map_err(|fault| match fault {
            Fault::Io(error) => Problem::failed(format!("cannot run {name}: {error}"), help),
            Fault::TimedOut => {
                lock(&self.shared.silent_hosts).extend(host.map(str::to_owned));
                too_slow()
            }
            Fault::Exited(status, said) if said.trim().is_empty() => {
                Problem::failed(format!("{name} failed with {status}"), help)
            }
            Fault::Exited(_, said) => {
                Problem::failed(format!("{name} failed: {}", complaint(&said, scratch)), help)
            }
        })
    }
}

/// One run of a program.
pub(super) struct Job<'a> {
    /// Such as "helm template".
    pub name: &'a str,
    pub subject: &'a str,
    pub command: Command,
    pub input: &'a [u8],
    pub scratch: &'a Path,
    /// The host that it contacts.
    pub host: Option<&'a str>,
    pub help: &'a str,
}

/// A program's error on one line, without its warnings and hints.
fn complaint(said: &str, scratch: &Path) -> String {
    let is_noise = |line: &&str| {
        ["# Warning", "WARNING", "level=WARN", "level=INFO", "Use --debug"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let lines: Vec<&str> =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line)).collect();
    let is_error = |line: &&str| line.starts_with("Error: ") || line.starts_with("error: ");
    let text = match lines.iter().position(is_error) {
        Some(first) => {
            // Helmfile prints helm's error twice.
            let own = lines[first..].iter().copied().take_while(|line| *line != "COMBINED OUTPUT:");
            own.collect::<Vec<_>>().join(" ")["Error: ".len()..].to_owned()
        }
        None => lines[lines.len().saturating_sub(5)..].join(" "),
    };
    let folder = scratch.canonicalize().unwrap_or_else(|_| scratch.to_owned()).display().to_string();
    let text =
        if folder.len() > 1 { text.replace(&format!("{folder}/"), "").replace(&folder, ".") } else { text };
    text.replace(char::is_control, " ")
}

impl Shared {
    fn trim(&self) {
        if self.has_written.swap(false, Ordering::Relaxed)
            && let Some(Some(cache)) = self.cache.get()
        {
            cache.trim(self.settings.cache_bytes);
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.trim();
    }
}
