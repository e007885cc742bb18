//! What the leader writes: statuses, resizes and Events.

use serde_json::{Value, json};

use crate::cluster::{Cluster, becomes, eventually};
use crate::operator::{Operator, conditions, enforce, install_crds, pod, setting, sizes, workload};
use crate::support::{limit_range, rule};

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_leader_reports_and_resizes() {
    let cluster = Cluster::start();
    install_crds(&cluster);
    cluster.apply(&setting("invalid", "match: {namespace: [a]},", "requests: {cpu: 9}"));
    let operator = Operator::install(&cluster, "");
    an_invalid_rule_is_ignored_and_says_why(&cluster);
    a_rule_for_an_excluded_namespace_says_so(&cluster);
    a_rule_waits_for_its_profile(&cluster);
    pods_are_audited_then_counted_then_resized(&cluster, &operator);
    a_value_that_is_put_back_is_an_event(&cluster);
    an_owner_that_keeps_replacing_pods_is_an_event(&cluster);
    assert!(operator.log().iter().any(|line| line["level"] == "WARN" && line["name"] == "invalid"));
}

fn an_invalid_rule_is_ignored_and_says_why(cluster: &Cluster) {
    cluster.awaits("clustersizerule/invalid", "/status/observedGeneration", 1);
    assert_eq!(
        conditions(cluster, "clustersizerule/invalid"),
        ["Ready=False Invalid", "Stalled=True Invalid"]
    );
    cluster
        .kubectl("get clustersizerules -o wide", "")
        .says("did you mean `namespaces`?")
        .says("NEED RESTART");
    assert_eq!(sizes(cluster, &pod("web", "")), json!({}));
    enforce(cluster, &setting("invalid", "match: {namespaces: [a]},", "requests: {cpu: 9}"));
    assert_eq!(conditions(cluster, "clustersizerule/invalid"), ["Ready=True Enforced"]);
}

fn a_rule_for_an_excluded_namespace_says_so(cluster: &Cluster) {
    let reaching = |name, namespaces| {
        setting(name, &format!("match: {{namespaces: [{namespaces}]}},"), "requests: {cpu: 9}")
    };
    enforce(cluster, &(reaching("only", "kube-system") + &reaching("also", "'kube-*'")));
    let excluded = "NamespaceExcluded=True NamespaceExcluded";
    assert_eq!(conditions(cluster, "clustersizerule/only"), ["Ready=False NamespaceExcluded", excluded]);
    assert_eq!(conditions(cluster, "clustersizerule/also"), ["Ready=True Enforced", excluded]);
    assert_eq!(sizes(cluster, &pod("web, namespace: kube-system", "")), json!({}));
}

fn a_rule_waits_for_its_profile(cluster: &Cluster) {
    enforce(cluster, &rule("ClusterSizeRule", "db", "match: {namespaces: [db]}, profile: {name: small}"));
    assert_eq!(conditions(cluster, "clustersizerule/db"), ["Ready=False ProfileNotFound"]);
    enforce(cluster, &rule("SizeProfile", "small", "requests: {cpu: 1}"));
    cluster.kubectl("wait clustersizerule/db sizeprofile/small --for condition=Ready", "").exits(0);
}

fn pods_are_audited_then_counted_then_resized(cluster: &Cluster, operator: &Operator) {
    cluster.namespace("old");
    let kinds = [
        ("burstable", "requests: {cpu: 100m}"),
        ("limited", "requests: {cpu: 100m}, limits: {cpu: 1}"),
        ("best-effort", ""),
    ];
    cluster
        .apply(&kinds.map(|(name, resources)| pod(&format!("{name}, namespace: old"), resources)).concat());
    let pods = |pointer: &str| {
        let all = cluster.get("-n old pods");
        all["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| pod.pointer(pointer).unwrap().clone())
            .collect::<Value>()
    };
    let (uids, resources) = (pods("/metadata/uid"), "/spec/containers/0/resources");
    let untouched = pods(resources);
    let counts_after = |more: &str, [outdated, need_restart, would_change]: [u32; 3]| {
        enforce(
            cluster,
            &setting(
                "old",
                &format!("match: {{namespaces: [old]}}, {more}"),
                "requests: {cpu: 200m}, limits: {cpu: none}",
            ),
        );
        let counts = json!({"matched": 3, "outdated": outdated, "needRestart": need_restart, "resizePending": 0, "putBack": 0, "wouldChange": would_change});
        cluster.awaits("clustersizerule/old", "/status/pods", counts);
    };
    counts_after("mode: Audit, existingPods: Resize,", [0, 0, 3]);
    assert_eq!(sizes(cluster, &pod("new, namespace: old", "")), json!({}));
    assert!(operator.has_metric("plimsoll_admission_reviews_total{webhook=\"pods\",outcome=\"audited\"} 1"));
    counts_after("", [3, 2, 0]);
    assert_eq!(pods(resources), untouched);
    counts_after("existingPods: Resize,", [2, 2, 0]);
    becomes(
        || pods(resources),
        &json!([{}, {"requests": {"cpu": "200m"}}, {"requests": {"cpu": "200m"}, "limits": {"cpu": "1"}}]),
    );
    assert_eq!(pods("/metadata/uid"), uids);
    eventually(|| operator.has_metric("plimsoll_resizes_total{outcome=\"resized\"} 2"));
    assert!(operator.has_metric("plimsoll_rule_pods{kind=\"ClusterSizeRule\",rule_namespace=\"\",rule=\"old\",state=\"need_restart\"} 2"));
    cluster.awaits(
        "-n old events --field-selector involvedObject.name=burstable,reason=Resized",
        "/items/0/message",
        "Resized in place: app requests.cpu=200m",
    );
}

fn a_value_that_is_put_back_is_an_event(cluster: &Cluster) {
    cluster.namespace("capped");
    cluster.kubectl("create -n capped -f -", &limit_range("max: {cpu: 1}")).exits(0);
    enforce(cluster, &rule("SizeRule", "big, namespace: capped", "containers: [{set: {limits: {cpu: 2}}}]"));
    cluster
        .kubectl("create -f -", &pod("web, namespace: capped", "limits: {cpu: 1}"))
        .exits(0)
        .says("is left as it was");
    cluster.awaits("-n capped sizerule/big", "/status/pods/putBack", 1);
    for name in ["big", "web"] {
        cluster.awaits(
            &format!("-n capped events --field-selector involvedObject.name={name},reason=PutBack"),
            "/items/0/type",
            "Warning",
        );
    }
}

fn an_owner_that_keeps_replacing_pods_is_an_event(cluster: &Cluster) {
    cluster.namespace("churn");
    enforce(cluster, &setting("churn", "match: {namespaces: [churn]},", "requests: {cpu: 10m}"));
    cluster.apply(&workload("ReplicaSet", "db, namespace: churn", "db", ""));
    for _ in 0..3 {
        cluster.awaits("-n churn pods", "/items/0/kind", "Pod");
        cluster.kubectl("delete -n churn pods --all", "").exits(0);
    }
    cluster.awaits(
        "-n churn events --field-selector reason=PodsKeepBeingReplaced",
        "/items/0/involvedObject/name",
        "db",
    );
}
