//! `helm upgrade` from the released CRDs, with objects stored under them.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::operator::{Operator, enforce, pod, sizes};
use crate::support::{Folder, repository, rule};

const RELEASED_CRDS: &str = include_str!("../compatibility/released/crds.yaml");
const RELEASED_RULES: &str = include_str!("../compatibility/files/rules.yaml");
const OWN_KINDS: &str = "clustersizerules,sizerules,sizeprofiles --all-namespaces";

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn stored_rules_outlast_an_upgrade_that_brings_require_and_ratio() {
    let cluster = Cluster::start();
    let released = Folder::copy_of(&repository().join("charts/plimsoll"));
    released.write("files/crds.yaml", RELEASED_CRDS);
    cluster.namespace("plimsoll");
    cluster.namespace("shop");
    cluster.helm(&format!("install plimsoll {} -n plimsoll", released.path().display())).exits(0);
    cluster.kubectl("wait crd --all --for condition=Established", "").exits(0);
    cluster.apply(RELEASED_RULES);
    cluster.apply(&rule("SizeProfile", "small", "requests: {cpu: 1}"));
    let stored = || -> Vec<Value> {
        let all = cluster.get(OWN_KINDS);
        let kept =
            |item: &Value| json!([item["metadata"]["uid"], item["metadata"]["generation"], item["spec"]]);
        all["items"].as_array().unwrap().iter().map(kept).collect()
    };
    let knows_require =
        || cluster.get("crd/sizerules.plimsoll.dev")["spec"].to_string().contains("`Require`");
    let before = stored();
    assert_eq!((before.len(), knows_require()), (4, false));

    cluster.helm("upgrade plimsoll charts/plimsoll -n plimsoll").exits(0);
    assert!(knows_require());
    assert_eq!(stored(), before);

    let _operator = Operator::start(&cluster, "");
    cluster.kubectl(&format!("wait {OWN_KINDS} --all --for condition=Ready"), "").exits(0);
    assert_eq!(sizes(&cluster, &pod("db, namespace: shop", "")), json!({"requests": {"cpu": "1"}}));
    a_ratio_sizes_pods(&cluster);
    a_requirement_only_warns(&cluster);
}

fn a_ratio_sizes_pods(cluster: &Cluster) {
    let with =
        |values| rule("SizeRule", "ratio, namespace: shop", &format!("containers: [{{set: {values}}}]"));
    enforce(cluster, &with("{limits: {memory: {ratio: 1.5}}}"));
    let sized = sizes(cluster, &pod("web, namespace: shop", "requests: {memory: 101Mi}"));
    assert_eq!(sized, json!({"requests": {"memory": "101Mi"}, "limits": {"memory": "152Mi"}}));
    let refused = cluster.kubectl("apply --server-side -f -", &with("{limits: {memory: {ratio: 0.5}}}"));
    refused.exits(1).says("use 1 or more");
}

fn a_requirement_only_warns(cluster: &Cluster) {
    cluster.namespace("strict");
    let spec = "mode: Require, existingPods: Resize, containers: [{max: {limits: {cpu: {ratio: 2}}}}]";
    enforce(cluster, &rule("SizeRule", "policy, namespace: strict", spec));
    let create = |name: &str, limit: &str| {
        let resources = format!("requests: {{cpu: 1}}, limits: {{cpu: {limit}}}");
        cluster.kubectl("create -f -", &pod(&format!("{name}, namespace: strict"), &resources)).exits(0)
    };
    create("loose", "3").says("is 3, and rule policy allows at most 2");
    assert_eq!(create("exact", "2").stderr, "");
    let counts = json!({"matched": 2, "outdated": 0, "needRestart": 0, "resizePending": 0, "putBack": 0, "wouldChange": 1});
    cluster.awaits("-n strict sizerule/policy", "/status/pods", counts);
    cluster.awaits("-n strict sizerule/policy", "/status/conditions/0/reason", "Required");
    cluster.awaits("-n strict pod/loose", "/spec/containers/0/resources/limits/cpu", "3");
}
