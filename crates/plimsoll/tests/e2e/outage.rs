//! Pods keep being created while parts of the system die.

use std::process::Command;

use crate::cluster::{Cluster, becomes, eventually};
use crate::operator::{Operator, enforce, pod, setting, sizes, under_steady_creation};
use crate::support::Run;

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn no_pod_is_refused_through_an_outage() {
    let cluster = Cluster::start();
    let leader = Operator::install(&cluster, "");
    let follower = Operator::start(&cluster, "--identity second");
    let set =
        |request: &str| enforce(&cluster, &setting("all", "", &format!("requests: {{cpu: {request}}}")));
    let is_sized = |request: &str| {
        becomes(|| sizes(&cluster, &pod("probe", ""))["requests"]["cpu"].take(), &request.into())
    };
    set("10m");
    is_sized("10m");
    assert!(leader.has_metric("plimsoll_leader 1") && follower.has_metric("plimsoll_leader 0"));

    // Outside a cluster no Service spreads the calls: they go to the leader's URL.
    let mut successor = None;
    let runs = under_steady_creation(&cluster, || {
        drop(leader);
        eventually(|| follower.has_metric("plimsoll_leader 1"));
        is_sized("10m");
        drop(follower);
        // As a restarted container does, it finds its own name in the Lease.
        successor = Some(Operator::start(&cluster, "--drain 3s --identity second"));
        is_sized("10m");
    });
    let requests: Vec<String> = runs.into_iter().map(|run| run.exits(0).stdout).collect();
    let missed = requests.iter().filter(|request| request.is_empty()).count();
    assert!(missed > 0);
    cluster.awaits("clustersizerule/all", "/status/pods/outdated", missed);

    let runs = under_steady_creation(&cluster, || drop(cluster.script("restart").exits(0)));
    // A server that is down or starting takes no pod, with us or without.
    for run in &runs {
        assert!(!run.stderr.contains("webhook") && !run.stderr.contains("plimsoll"), "{run:?}");
    }
    set("20m");
    is_sized("20m");

    let mut operator = successor.unwrap();
    let signal = |operator: &Operator, name: &str| {
        Run::of(Command::new("kill").args([name, &operator.process.0.id().to_string()]), "").exits(0)
    };
    signal(&operator, "-STOP");
    cluster.kubectl("create -f -", &pod("while-it-hangs", "")).exits(0);
    signal(&operator, "-CONT");

    signal(&operator, "-TERM");
    becomes(|| operator.get("/readyz"), &"draining\n".into());
    assert!(operator.process.0.wait().unwrap().success());
    assert!(cluster.get("-n plimsoll lease/plimsoll")["spec"]["holderIdentity"].is_null());
}
