//! A real control plane, started by `tools/cluster.sh` and stopped when the test ends.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Run, command, documents, repository};

/// Generous, since a test waits only as long as it must.
const PATIENCE: Duration = Duration::from_secs(90);

pub(crate) struct Cluster {
    state: tempfile::TempDir,
    port: u16,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        Self::up("up")
    }

    /// With a kubelet and containerd, so that pods run.
    pub(crate) fn with_node() -> Self {
        Self::up("up --node")
    }

    fn up(arguments: &str) -> Self {
        // No port is offered twice, as tests start their clusters at the same time.
        static TAKEN: AtomicU16 = AtomicU16::new(0);
        // etcd takes the two ports after the API server's.
        let is_free = |port: &u16| (0..3).all(|next| TcpListener::bind(("127.0.0.1", port + next)).is_ok());
        let first = 16_000 + u16::try_from(std::process::id() % 1000).unwrap() * 9;
        let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(3, Ordering::Relaxed));
        let cluster = Self { state: tempfile::tempdir().unwrap(), port: ports.find(is_free).unwrap() };
        cluster.script(arguments).exits(0);
        cluster
    }

    /// Runs `tools/cluster.sh`.
    pub(crate) fn script(&self, arguments: &str) -> Run {
        let mut script = Command::new(repository().join("tools/cluster.sh"));
        script.env("CLUSTER_DIR", self.state.path()).env("CLUSTER_PORT", self.port.to_string());
        Run::of(script.args(arguments.split_whitespace()), "")
    }

    /// A file among the cluster's state.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.state.path().join(name)
    }

    pub(crate) fn aim(&self, mut program: Command) -> Command {
        program.env("KUBECONFIG", self.file("kubeconfig")).env("KUBECACHEDIR", self.file("cache"));
        program
    }

    /// `arguments` are split at spaces.
    pub(crate) fn kubectl(&self, arguments: &str, stdin: &str) -> Run {
        Run::of(self.aim(Command::new("kubectl")).args(arguments.split_whitespace()), stdin)
    }

    /// For many objects. kubectl reads the API's schema again for each document, which takes 60 to 200 ms, but only
    /// once for a List. The server is as strict with both.
    pub(crate) fn each(&self, arguments: &str, manifests: &str) -> Run {
        let items = documents(manifests);
        let list = (items.len() > 10)
            .then(|| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
        self.kubectl(&format!("{arguments} -f -"), list.as_deref().unwrap_or(manifests))
    }

    /// Waits until every quota is in force. `kubectl wait` would take 0.2 s for each.
    pub(crate) fn awaits_quotas(&self) {
        eventually(|| {
            let quotas = self.get("resourcequotas --all-namespaces");
            quotas["items"].as_array().unwrap().iter().all(|quota| quota["status"]["used"].is_object())
        });
    }

    pub(crate) fn helm(&self, arguments: &str) -> Run {
        Run::of(
            self.aim(Command::new("helm")).current_dir(repository()).args(arguments.split_whitespace()),
            "",
        )
    }

    pub(crate) fn plimsoll(&self, arguments: &str, stdin: &str) -> Run {
        Run::of(&mut self.aim(command(&repository(), arguments)), stdin)
    }

    #[track_caller]
    pub(crate) fn apply(&self, manifests: &str) {
        self.kubectl("apply --server-side -f -", manifests).exits(0);
    }

    #[track_caller]
    pub(crate) fn get(&self, arguments: &str) -> Value {
        self.kubectl(&format!("get {arguments} -o json"), "").exits(0).json()
    }

    /// Makes a namespace in which pods can be created.
    pub(crate) fn namespace(&self, name: &str) {
        self.kubectl(&format!("create namespace {name}"), "").exits(0);
        self.kubectl(&format!("wait -n {name} serviceaccount/default --for create"), "").exits(0);
    }

    /// Waits until the object has `expected` at a JSON Pointer.
    #[track_caller]
    pub(crate) fn awaits(&self, object: &str, pointer: &str, expected: impl Into<Value>) {
        let read = || {
            let object: Value =
                serde_json::from_str(&self.kubectl(&format!("get {object} -o json"), "").stdout)
                    .unwrap_or_default();
            object.pointer(pointer).cloned().unwrap_or_default()
        };
        becomes(read, &expected.into());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.script("down");
    }
}

#[track_caller]
pub(crate) fn becomes<T: PartialEq + std::fmt::Debug>(mut read: impl FnMut() -> T, expected: &T) {
    let started = Instant::now();
    let mut actual = read();
    while actual != *expected && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(100));
        actual = read();
    }
    assert_eq!(actual, *expected);
}

#[track_caller]
pub(crate) fn eventually(condition: impl FnMut() -> bool) {
    becomes(condition, &true);
}
