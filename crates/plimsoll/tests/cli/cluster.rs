//! The commands that concern a cluster, as far as they can be tried without one.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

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

/// No real server can be made to expire a token on time, so this one is a stand-in.
#[test]
fn live_lists_again_when_its_token_has_expired() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut has_expired = false;
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let request = lines.first().cloned().unwrap_or_default();
            let page = |name: &str, next: &str| {
                let pod = json!({"metadata": {"name": name, "namespace": "shop", "uid": name}, "spec": {"containers": [{"name": "a", "image": "a"}]}, "status": {"phase": "Running"}});
                (200, json!({"metadata": {"continue": next}, "items": [pod]}))
            };
            let failure = |code: u16| (code, json!({"kind": "Status", "status": "Failure", "code": code}));
            let (code, body) = match (request.contains("/pods?"), request.contains("continue=")) {
                (false, _) => failure(404),
                (true, false) => page("first", "token"),
                (true, true) if std::mem::replace(&mut has_expired, true) => page("second", ""),
                (true, true) => failure(410),
            };
            drop(write!(stream, "HTTP/1.1 {code} X\r\nConnection: close\r\n\r\n{body}"));
        }
    });
    let kubeconfig = format!(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: a}}}}]\n\
         clusters: [{{name: a, cluster: {{server: 'http://{address}'}}}}]\n"
    );
    let shown = Folder::with(&[("config", &kubeconfig)]).run("show --live --kubeconfig config --format json");
    assert_eq!(shown.exits(0).json()["totals"]["pods"], 2);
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
