//! Rules in Require mode, and limits that are a multiple of their request.

use crate::support::{Folder, Run, deployment, limit_range, rule, sizes};

fn run(command: &str, resources: &str, spec: &str, more: &str) -> Run {
    let input = deployment(&format!("resources: {{{resources}}}")) + more;
    let folder = Folder::with(&[("a.yaml", &input), ("r.yaml", &rule("ClusterSizeRule", "house", spec))]);
    folder.run(&format!("{command} a.yaml -r r.yaml --allow no-request --format json"))
}

#[test]
fn a_ratio_is_of_the_request_that_the_rules_leave() {
    for (resources, entry, expected) in [
        ("requests: {cpu: 1}", "set: {requests: {cpu: 2}, limits: {cpu: {ratio: 2}}}", "2/- 4/-"),
        ("requests: {cpu: 8}", "default: {limits: {cpu: {ratio: 2}}}, max: {requests: {cpu: 1}}", "1/- 2/-"),
        ("requests: {cpu: 2}", "set: {limits: {cpu: {ratio: 4}}}, max: {limits: {cpu: 5}}", "2/- 5/-"),
        ("limits: {cpu: 1}", "set: {limits: {cpu: {ratio: 2}}}", "1/- 2/-"),
        ("", "default: {requests: {cpu: 1}, limits: {cpu: {ratio: 1.5}}}", "1/- 1500m/-"),
        ("", "set: {limits: {cpu: {ratio: 2}}}", "-/- -/-"),
        ("requests: {cpu: 0}, limits: {cpu: 1}", "set: {limits: {cpu: {ratio: 2}}}", "0/- 1/-"),
        ("limits: {cpu: 1}", "set: {requests: {cpu: none}}, min: {limits: {cpu: {ratio: 2}}}", "1/- 1/-"),
        (
            "requests: {memory: 100M}, limits: {memory: 200M}",
            "min: {limits: {memory: {ratio: 2}}}",
            "-/100M -/200M",
        ),
    ] {
        let shown = run("show", resources, &format!("containers: [{{{entry}}}]"), "").json();
        assert_eq!(sizes(&shown["workloads"][0]["containers"][0]), expected, "{resources} with {entry}");
    }
}

#[test]
fn a_ratio_that_cannot_hold_is_refused() {
    for (values, words) in [
        ("requests: {cpu: {ratio: 2}}", "only a limit in a rule can be a `ratio`"),
        ("limits: {cpu: {ratio: 0.5}}", "use 1 or more"),
        ("limits: {cpu: {ratio: 1e9}}", "1000 at most"),
        ("limits: {cpu: {ratoi: 2}}", "ratio"),
        ("limits: {example.com/gpu: {ratio: 2}}", "it must equal its request"),
    ] {
        run("check", "", &format!("containers: [{{set: {{{values}}}}}]"), "").exits(2).says(words);
    }
}

#[test]
fn a_requirement_is_judged_on_the_pod_that_the_cluster_gets() {
    let range = limit_range("default: {memory: 1Gi}");
    for (resources, entry, more, expected) in [
        ("", "default: {limits: {memory: 1Gi}}", "", "breaks-rule"),
        ("", "default: {limits: {memory: 2Gi}}", &range, ""),
        ("limits: {memory: 8Gi}", "max: {limits: {memory: 1Gi}}", "", "breaks-rule"),
        ("limits: {cpu: '${CPU}'}", "set: {limits: {cpu: 1}}", "", ""),
        (
            "requests: {cpu: 2}, limits: {cpu: 1}",
            "set: {limits: {cpu: none}}",
            "",
            "request-above-limit breaks-rule",
        ),
        ("limits: {cpu: 4}", "max: {limits: {cpu: 1}}", &limit_range("min: {cpu: 2}"), "put-back"),
    ] {
        let spec = format!("mode: Require, containers: [{{{entry}}}]");
        assert_eq!(
            run("check", resources, &spec, more).codes().join(" "),
            expected,
            "{resources} with {entry}"
        );
    }
}

#[test]
fn a_requirement_is_planned_and_is_not_shown_as_met() {
    let spec = "mode: Require, containers: [{max: {limits: {cpu: 2}}}]";
    let resources = "requests: {cpu: 1}, limits: {cpu: 4}";
    assert_eq!(sizes(&run("show", resources, spec, "").json()["workloads"][0]), "1/- 4/-");
    let plan = run("plan --exit-code", resources, spec, "").exits(1).json();
    let change = &plan["changes"][0];
    assert_eq!([&change["after"], &change["mode"]], ["2", "Require"]);
}
