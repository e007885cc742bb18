//! Real OpenTofu and providers in a network namespace, where `tools/clouds.py` stands in for the clouds.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, Run, files_in, repository};

pub(crate) struct Offline {
    pub folder: Folder,
    state: tempfile::TempDir,
    server: Child,
}

impl Offline {
    /// In a copy of a configuration from `tests/tofu`.
    pub(crate) fn start(configuration: &str) -> Self {
        let state = tempfile::tempdir().unwrap();
        let mut script = Command::new(repository().join("tools/offline.sh"));
        let mut server = script
            .arg("serve")
            .arg(state.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next().and_then(Result::ok);
        let folder = Folder::copy_of(&repository().join("crates/plimsoll/tests/tofu").join(configuration));
        let offline = Self { folder, state, server };
        assert_eq!(greeting.as_deref(), Some("ready"));
        offline
    }

    /// `line` is split at spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let words = line
            .split_whitespace()
            .map(|word| if word == "plimsoll" { env!("CARGO_BIN_EXE_plimsoll") } else { word });
        let mut script = Command::new(repository().join("tools/offline.sh"));
        script.current_dir(self.folder.path()).arg("run").arg(self.state.path()).args(words);
        script
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), "")
    }

    /// Takes the cloud and the pool, and a size to set first as an autoscaler would.
    pub(crate) fn size(&self, arguments: &str) -> u32 {
        let mut command = self.command("python3");
        command.arg(repository().join("tools/clouds.py")).arg("size").args(arguments.split(' '));
        Run::of(&mut command, "").exits(0).stdout.trim().parse().unwrap()
    }

    pub(crate) fn leftovers(&self) -> Vec<String> {
        let names = files_in(self.folder.path()).into_iter().map(|path| path.display().to_string());
        names.filter(|name| name.contains("plimsoll")).collect()
    }
}

impl Drop for Offline {
    /// Waiting closes the server's standard input, which ends it.
    fn drop(&mut self) {
        self.server.wait().ok();
    }
}
