//! Starts programs, and remembers what they gave.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use plimsoll_base::Error;
use plimsoll_base::text::count;
use tempfile::TempDir;

use super::cache::{Cache, Lookup, Shelf};
use super::process::{self, Fault, Program, complaint};
use super::scratch::{Files, stage};
use super::settings::BuildSettings;
use crate::digest::Digest;
use crate::memo::{Memo, lock};
use crate::problem::Problem;

/// How long a version range or a remote base is trusted to mean the same.
const REMOTE_LIFETIME: Duration = Duration::from_hours(1);
const SHELF_BYTES: u64 = 512 << 20;

/// Sent when a program starts.
pub struct BuildProgress<'a> {
    /// Such as "helm template web".
    pub running: &'a str,
    /// How many have started, with this one.
    pub started: usize,
}

type Listener = Box<dyn Fn(&BuildProgress<'_>) + Send + Sync>;

/// One for a whole run, so that equal builds of several trees happen once. Cheap to clone.
#[derive(Clone)]
pub struct Builder {
    shared: Arc<Shared>,
    is_cached: bool,
}

#[derive(Default)]
struct Shared {
    settings: BuildSettings,
    listener: OnceLock<Listener>,
    /// By shelf.
    caches: [OnceLock<Option<Cache>>; 2],
    has_written: AtomicBool,
    started: AtomicUsize,
    programs: Memo<&'static str, Option<Program>>,
    results: Memo<Digest, Result<Arc<[u8]>, Problem>>,
    folders: Memo<Digest, Arc<Mutex<Weak<TempDir>>>>,
    /// What keeps those folders between builds.
    session: Mutex<Weak<Session>>,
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

impl Builder {
    pub fn new(settings: BuildSettings) -> Self {
        Self { shared: Arc::new(Shared { settings, ..Shared::default() }), is_cached: true }
    }

    pub fn with_progress(self, listener: impl Fn(&BuildProgress<'_>) + Send + Sync + 'static) -> Self {
        _ = self.shared.listener.set(Box::new(listener));
        self
    }

    /// One that runs `helm template` again, to show what differs between two equal builds.
    pub fn uncached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), is_cached: false }
    }

    pub fn settings(&self) -> &BuildSettings {
        &self.shared.settings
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

    pub fn has_kustomize(&self) -> bool {
        self.program(&["kustomize", "kubectl"]).is_ok()
    }

    /// The first of these that is installed.
    pub(super) fn program(&self, names: &[&'static str]) -> Result<Program, Problem> {
        let find = |name| self.shared.programs.get(name, || Program::find(name, self.settings().timeout));
        names.iter().copied().find_map(find).ok_or_else(|| {
            let names = names.join(" or ");
            Problem::failed(format!("it needs {names}, which is not on PATH"), format!("install {names}"))
        })
    }

    fn cache(&self, shelf: Shelf) -> Option<&Cache> {
        let open = || {
            let folder = self.settings().cache.as_ref()?;
            Cache::open(folder, shelf).inspect_err(|error| self.cannot_cache(error)).ok()
        };
        self.shared.caches[shelf as usize].get_or_init(open).as_ref()
    }

    fn cannot_cache(&self, error: &io::Error) {
        let folder = self.settings().cache.as_deref().unwrap_or(Path::new("")).display();
        self.note(format!(
            "builds are not cached in {folder}: {}; set PLIMSOLL_CACHE_DIR to another folder",
            error.kind()
        ));
    }

    fn put(&self, cache: &Cache, key: Digest, bytes: &[u8]) {
        self.shared.has_written.store(true, Ordering::Relaxed);
        _ = cache.put(key, bytes).inspect_err(|error| self.cannot_cache(error));
    }

    /// The result for a key, from this run, the cache or `make`.
    pub(super) fn remember(
        &self,
        shelf: Shelf,
        key: Digest,
        keep: Keep,
        make: impl FnOnce() -> Result<Vec<u8>, Problem>,
    ) -> Result<Arc<[u8]>, Problem> {
        self.shared.results.get(key, || {
            let cache = (keep != Keep::ThisRun).then(|| self.cache(shelf)).flatten();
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
                self.put(cache, key, &bytes);
            }
            Ok(bytes.into())
        })
    }

    /// Builds share their scratch folders while the result lives.
    pub(crate) fn session(&self) -> Arc<Session> {
        let mut current = lock(&self.shared.session);
        let session = current
            .upgrade()
            .unwrap_or_else(|| Arc::new(Session { builder: self.clone(), folders: Mutex::default() }));
        *current = Arc::downgrade(&session);
        session
    }

    /// A scratch folder that the builds of a session share.
    pub(super) fn shared_folder(
        &self,
        key: Digest,
        files: impl FnOnce() -> Result<Files, Error>,
    ) -> Result<Arc<TempDir>, Error> {
        let slot = self.shared.folders.get(key, Arc::default);
        let mut slot = lock(&slot);
        if let Some(folder) = slot.upgrade() {
            return Ok(folder);
        }
        let folder = Arc::new(stage(&files()?)?);
        *slot = Arc::downgrade(&folder);
        if let Some(session) = lock(&self.shared.session).upgrade() {
            lock(&session.folders).push(Arc::clone(&folder));
        }
        Ok(folder)
    }

    /// What a program prints. `scratch` is left out of its complaints.
    pub(super) fn run(&self, job: Job<'_>) -> Result<Vec<u8>, Problem> {
        self.run_keyed(job, None)
    }

    /// `key` stands for all that the program reads. With it, a failure is cached too.
    pub(super) fn run_keyed(&self, job: Job<'_>, key: Option<Digest>) -> Result<Vec<u8>, Problem> {
        let Job { name, subject, command, input, scratch, host, help } = job;
        let failed = |complaint: &str| Problem::failed(format!("{name} failed: {complaint}"), help);
        let failures = key.and_then(|key| Some((key, self.cache(Shelf::Builds)?)));
        let failures = failures.map(|(key, cache)| (Digest::of_parts([&key.0[..], b"failed"]), cache));
        if let Some(Lookup::Found { bytes, .. }) = failures.map(|(key, cache)| cache.get(key)) {
            return Err(failed(&String::from_utf8_lossy(&bytes)));
        }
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
            listener(&BuildProgress { running: format!("{name} {subject}").trim_end(), started });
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
            Fault::Exited(status, said) => {
                let complaint = complaint(&said, scratch);
                if let Some((key, cache)) = failures.filter(|_| process::blames_input(status, &said)) {
                    self.put(cache, key, complaint.as_bytes());
                }
                failed(&complaint)
            }
        })
    }
}

/// One run of a program. Helm and kustomize run in the working directory, where a version manager finds its settings.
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

/// One reading of a tree. Its end removes the scratch folders and trims the cache, since a process need not drop
/// its builder.
pub(crate) struct Session {
    builder: Builder,
    folders: Mutex<Vec<Arc<TempDir>>>,
}

impl Drop for Session {
    fn drop(&mut self) {
        let shared = &self.builder.shared;
        if shared.has_written.swap(false, Ordering::Relaxed) {
            for cache in shared.caches.iter().filter_map(OnceLock::get).flatten() {
                cache.trim(SHELF_BYTES);
            }
        }
    }
}
