//! Runs another program, within limits of time and output.

use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::leftovers::{kill_with_descendants, making};
use super::scratch::scratch;
use crate::memo::lock;

const MAX_OUTPUT_MIB: u64 = 128;
const MAX_COMPLAINT_BYTES: i64 = 64 << 10;
/// Helm, kustomize and kubectl are all larger.
const MAX_SHIM_BYTES: u64 = 8 << 20;
/// Variables that lead to a cluster, or that would change a build behind its key in the cache.
const WITHHELD: [&str; 6] =
    ["HELM_KUBE", "HELMFILE_KUBE", "KUBERNETES_SERVICE_", "HELM_NAMESPACE", "HELM_DEBUG", "HELM_DRIVER"];

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub name: &'static str,
    pub file: PathBuf,
    /// Changes when it is upgraded.
    pub identity: String,
}

impl Program {
    /// A relative entry of PATH is skipped, as the repository could put a program there.
    pub(super) fn find(name: &'static str, timeout: Duration) -> Option<Self> {
        env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute()).find_map(|folder| {
            let file = folder.join(name);
            let facts = file
                .metadata()
                .ok()
                .filter(|facts| facts.is_file() && facts.permissions().mode() & 0o111 != 0)?;
            let real = file.canonicalize().ok()?;
            let mut identity = format!("{} {} {}", real.display(), facts.len(), facts.mtime());
            // A version manager's shim stays the same whatever it runs. Only it is asked, as asking costs more than
            // a whole cached run. Helmfile's builds are never cached, and it would look online for a newer version.
            if name != "helmfile" && (facts.len() < MAX_SHIM_BYTES || !real.ends_with(name)) {
                let mut command = Command::new(&file);
                command.arg("version").args((name == "kubectl").then_some("--client"));
                identity += &String::from_utf8_lossy(&run(command, &[], timeout).unwrap_or_default());
            }
            Some(Self { name, file, identity })
        })
    }
}

pub(super) enum Fault {
    Io(io::Error),
    TimedOut,
    /// With the end of its standard error.
    Exited(ExitStatus, String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Nothing that reads a repository gets the user's cluster.
fn without_cluster(command: &mut Command) {
    for (name, _) in env::vars_os() {
        if WITHHELD.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            command.env_remove(name);
        }
    }
    // With no configuration, kubectl would try port 8080. Nothing can listen on port 0.
    command.env("KUBECONFIG", "/dev/null").env("KUBERNETES_MASTER", "http://127.0.0.1:0");
}

/// What it prints. Its input and complaints go through unnamed files, so no pipe can fill up.
pub(super) fn run(mut command: Command, input: &[u8], timeout: Duration) -> Result<Vec<u8>, Fault> {
    let (mut given, mut complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
    given.write_all(input)?;
    given.rewind()?;
    without_cluster(&mut command);
    // Helm and kustomize end soon after they start. With no garbage collection they take a quarter less time.
    if ["GOGC", "GOMEMLIMIT"].iter().all(|name| env::var_os(name).is_none()) {
        command.envs([("GOGC", "off"), ("GOMEMLIMIT", "512MiB")]);
    }
    // Nothing reads their memory profile, which costs a twentieth.
    if env::var_os("GODEBUG").is_none() {
        command.env("GODEBUG", "memprofilerate=0");
    }
    // One that is killed cannot remove its own temporary files.
    let temporary = scratch().map_err(|error| io::Error::other(error.message))?;
    command
        .env("TMPDIR", temporary.path())
        .stdin(given)
        .stdout(Stdio::piped())
        .stderr(complaints.try_clone()?);
    let mut child = making(|leftovers| {
        command.spawn().inspect(|child| _ = lock(&leftovers.programs).insert(child.id()))
    })?;
    let finished = finish(&mut child, timeout).inspect_err(|_| {
        kill_with_descendants(child.id());
        _ = child.wait();
    });
    making(|leftovers| lock(&leftovers.programs).remove(&child.id()));
    let (status, printed) = finished?;
    if status.success() {
        return Ok(printed);
    }
    complaints
        .seek(io::SeekFrom::End(-MAX_COMPLAINT_BYTES))
        .or_else(|_| complaints.seek(io::SeekFrom::Start(0)))?;
    let mut said = Vec::new();
    complaints.read_to_end(&mut said)?;
    Err(Fault::Exited(status, String::from_utf8_lossy(&said).into_owned()))
}

fn finish(child: &mut Child, timeout: Duration) -> Result<(ExitStatus, Vec<u8>), Fault> {
    let started = Instant::now();
    let output = child.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut printed = Vec::new();
        let read = output.take((MAX_OUTPUT_MIB << 20) + 1).read_to_end(&mut printed);
        _ = sender.send(read.map(|_| printed));
    })?;
    let printed = receiver.recv_timeout(timeout).map_err(|_| Fault::TimedOut)??;
    if printed.len() as u64 > MAX_OUTPUT_MIB << 20 {
        return Err(io::Error::other(format!("it prints more than {MAX_OUTPUT_MIB} MiB")).into());
    }
    // A program that has closed its output is nearly always gone.
    let mut pause = Duration::from_micros(100);
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok((status, printed));
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    Err(Fault::TimedOut)
}

/// Whether helm or kustomize refused its input, and so would again. A fault of the machine may pass.
pub(super) fn blames_input(status: ExitStatus, said: &str) -> bool {
    // Go's words for the errors of system calls.
    const MACHINE: [&str; 9] = [
        "no space left",
        "quota exceeded",
        "too many open files",
        "cannot allocate",
        "temporarily unavailable",
        "permission denied",
        "read-only file system",
        "input/output error",
        "signal: ",
    ];
    status.code() == Some(1) && said.lines().any(is_error) && !MACHINE.iter().any(|it| said.contains(it))
}

fn is_error(line: &str) -> bool {
    line.starts_with("Error: ") || line.starts_with("error: ")
}

/// A program's error on one line, without its warnings and hints.
pub(super) fn complaint(said: &str, scratch: &Path) -> String {
    let is_noise = |line: &&str| {
        ["# Warning", "WARNING", "level=WARN", "level=INFO", "Use --debug"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let lines: Vec<&str> =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line)).collect();
    let text = match lines.iter().copied().position(is_error) {
        Some(first) => {
            // Helmfile prints helm's error twice.
            let own = lines[first..].iter().copied().take_while(|line| *line != "COMBINED OUTPUT:");
            own.collect::<Vec<_>>().join(" ")["Error: ".len()..].to_owned()
        }
        None => lines[lines.len().saturating_sub(5)..].join(" "),
    };
    // After helm's own error, kustomize gives the command line and asks whether helm is installed.
    let text = innermost(text.split(": unable to run: '").next().unwrap_or_default());
    let folder = scratch.canonicalize().unwrap_or_else(|_| scratch.to_owned()).display().to_string();
    let text =
        if folder.len() > 1 { text.replace(&format!("{folder}/"), "").replace(&folder, ".") } else { text };
    text.replace(char::is_control, " ")
}

/// kustomize tries each resource as a file and as a folder, and reports both failures at every level. Only one is the cause.
fn innermost(text: &str) -> String {
    let text = text.rsplit("' must resolve to a file': ").next().unwrap_or(text);
    let text = text.split("': must build at directory: ").next().unwrap_or(text);
    text.replace("accumulating resources: accumulation err='", "")
        .replace("recursed accumulation of path", "in")
}
