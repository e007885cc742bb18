//! The commands that concern a cluster, as far as they can be tried without one.

use std::net::TcpListener;

use crate::docs::assert_fresh;
use crate::support::{Folder, plimsoll, repository};

#[test]
fn the_chart_holds_the_crds_and_the_version_of_the_code() {
    assert_fresh("charts/plimsoll/files/crds.yaml", &plimsoll("crds", "").exits(0).stdout);
    let chart = std::fs::read_to_string(repository().join("charts/plimsoll/Chart.yaml")).unwrap();
    assert!(chart.contains(&format!("appVersion: {}\n", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn live_says_why_it_has_no_cluster() {
    // A server that hangs up on whoever connects.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let kubeconfig = format!(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a}}}}]\n\
         clusters: [{{name: a, cluster: {{server: 'https://{address}', insecure-skip-tls-verify: true}}}}]\n"
    );
    let folder = Folder::with(&[("config", &kubeconfig)]);
    folder
        .run("check --live --kubeconfig config")
        .exits(2)
        .says(&format!("cannot reach the cluster at https://{address}"));
    folder
        .run("show --live --kubeconfig config --context b")
        .exits(2)
        .says("no cluster to use")
        .says("get-contexts");
    folder.run("plan --live --kubeconfig missing").exits(2).says("missing");
    folder.run("plan --live --kubeconfig config -n a/b").exits(2).says("cannot name a namespace");
    folder.run("check --live --kubeconfig config --fix").exits(2).says("<PATH>");
    folder.run("check config --context a").exits(2).says("--live");
}

#[test]
fn the_operator_refuses_flags_that_cannot_work() {
    for (flags, message) in [
        ("--webhook-url http://127.0.0.1:1", "only over HTTPS"),
        ("--certificate-lifetime 1s", "10s or more"),
        ("--drain soon", "a whole number"),
        ("--exclude-namespaces kube-*", "lower-case letters"),
        ("", "no cluster to use"),
    ] {
        plimsoll(&format!("operator -n plimsoll --kubeconfig missing {flags}"), "").exits(2).says(message);
    }
}
