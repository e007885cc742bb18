//! A real control plane, started by `tools/cluster.sh` and stopped when the test ends.

use std::net::TcpListener;
use std::process::Command;

use crate::support::{Run, repository};

pub(crate) struct Cluster {
    state: tempfile::TempDir,
    port: u16,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        // etcd takes the two ports after the API server's.
        let is_free = |port: &u16| (0..3).all(|next| TcpListener::bind(("127.0.0.1", port + next)).is_ok());
        let first = 16_000 + u16::try_from(std::process::id() % 1000).unwrap() * 9;
        let cluster = Self {
            state: tempfile::tempdir().unwrap(),
            port: (first..32_000).step_by(3).find(is_free).unwrap(),
        };
        cluster.script("up").exits(0);
        cluster
    }

    fn script(&self, verb: &str) -> Run {
        let mut script = Command::new(repository().join("tools/cluster.sh"));
        Run::of(
            script.arg(verb).env("CLUSTER_DIR", self.state.path()).env("CLUSTER_PORT", self.port.to_string()),
            "",
        )
    }

    /// `arguments` are split at spaces.
    pub(crate) fn kubectl(&self, arguments: &str, stdin: &str) -> Run {
        let mut kubectl = Command::new("kubectl");
        kubectl
            .env("KUBECONFIG", self.state.path().join("kubeconfig"))
            .env("KUBECACHEDIR", self.state.path().join("cache"));
        Run::of(kubectl.args(arguments.split_whitespace()), stdin)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.script("down");
    }
}
