//! The small inputs in `tests/cases`, which need jq, and some helm, kustomize or OpenTofu.

use std::process::Command;

use rayon::prelude::*;

use crate::support::{Run, repository};

#[test]
#[ignore = "needs jq, helm and kustomize: run tools/e2e.sh"]
fn every_case_holds() {
    let groups = repository().join("crates/plimsoll/tests/cases").read_dir().unwrap();
    let groups: Vec<_> = groups.map(|group| group.unwrap().path()).collect();
    let run = |group| {
        let mut script = Command::new(repository().join("tools/cases.sh"));
        Run::of(script.arg(group).env("PLIMSOLL", env!("CARGO_BIN_EXE_plimsoll")), "")
    };
    let failed = groups.par_iter().map(run).filter(|run| run.status != 0);
    let report: String = failed.map(|run| run.stdout + &run.stderr).collect();
    assert!(!groups.is_empty() && report.is_empty(), "{report}");
}
