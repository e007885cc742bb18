//! Manifests from twenty public projects, in the folder that `PLIMSOLL_CORPUS` names.

use std::path::PathBuf;

use plimsoll_core::Quantity;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::support::{Folder, Run, command, files_in};

fn corpus() -> PathBuf {
    std::env::var_os("PLIMSOLL_CORPUS").expect("PLIMSOLL_CORPUS names the corpus").into()
}

fn run(arguments: &str) -> Run {
    Run::of(&mut command(&corpus(), arguments), "")
}

#[test]
#[ignore = "needs the corpus: see docs/testing.md"]
fn no_error_is_false() {
    let report = run("check . --format json").json();
    let errors =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    // One tutorial's pod shares its folder with other tutorials' policies. With their defaults it has limits of
    // 2400m and 2200Mi and requests 511Mi, where they allow 2 and 2Gi, and a ratio of 2.
    let quota = ("kubernetes-website/admin/resource/quota-mem-cpu.yaml", "quota-exceeded");
    let expected =
        [("kubernetes-website/admin/resource/limit-range-pod-1.yaml", "outside-limit-range"), quota, quota];
    assert_eq!(
        errors
            .map(|error| (error["file"].as_str().unwrap(), error["code"].as_str().unwrap()))
            .collect::<Vec<_>>(),
        expected
    );
    run(&format!("check {}", expected[0].0)).exits(0);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs the corpus: see docs/testing.md"]
fn show_agrees_with_an_independent_calculation() {
    let table = std::fs::read_to_string(corpus().join("expected.tsv")).unwrap();
    assert_eq!(table.lines().count(), 65);
    for row in table.lines().skip(1) {
        let [file, kind, _, name, replicas, millicores, bytes, qos] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let shown = run(&format!("show {file} --format json")).exits(0).json();
        let agrees = |workload: &Value| {
            let request = |resource| {
                workload["requests"][resource].as_str().map_or(Quantity::ZERO, |text| text.parse().unwrap())
            };
            (workload["object"]["kind"] == kind
                && workload["object"]["name"] == name
                && workload["qos"] == qos)
                && workload["replicas"].as_u64() == replicas.parse().ok()
                && request("cpu") == Quantity::millis(millicores.parse().unwrap())
                && request("memory") == Quantity::whole(bytes.parse().unwrap())
        };
        assert!(shown["workloads"].as_array().unwrap().iter().any(agrees), "{row}\n{shown:#}");
    }
}

#[test]
#[ignore = "needs the corpus: see docs/testing.md"]
fn render_changes_only_sizing_lines_and_only_once() {
    for (flags, least) in [("--set limits.cpu=none", 24), ("--set requests.cpu=123m,limits.memory=3Gi", 51)] {
        let copy = Folder::copy_of(&corpus());
        copy.run(&format!("render . {flags} --write")).exits(0);
        let mut changed = 0;
        for file in files_in(&corpus()) {
            let (old, new) = (std::fs::read_to_string(corpus().join(&file)).unwrap(), copy.read(&file));
            changed += usize::from(old != new);
            // In JSON, the line before a new key gains a comma, and an empty map that gains a key loses its braces.
            let [old, new] = [old, new].map(|text| text.replace(",\n", "\n").replace(": {}\n", ":\n") + "\n");
            for change in TextDiff::from_lines(&old, &new)
                .iter_all_changes()
                .filter(|change| change.tag() != ChangeTag::Equal)
            {
                let key = change.value().split(':').next().unwrap().trim().trim_matches('"');
                assert!(
                    [
                        "runnerPodTemplate",
                        "spec",
                        "resources",
                        "requests",
                        "limits",
                        "cpu",
                        "memory",
                        "}",
                        "{}"
                    ]
                    .contains(&key),
                    "{}: {change}",
                    file.display()
                );
            }
        }
        assert!(changed >= least, "only {changed} files changed");
        assert_eq!(copy.run(&format!("render . {flags} --diff --exit-code")).exits(0).stdout, "");
    }
}
