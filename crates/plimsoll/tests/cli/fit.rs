//! Nodes per pool, and the reasons why a pod does not fit.

use serde_json::{Value, json};

use crate::support::{Folder, object, plimsoll, repository, rule};

const SMALL: &str = "{name: web, machine: {allocatable: {cpu: 4, memory: 28Gi, pods: 10}}";

fn workload(kind: &str, name: &str, replicas: u64, requests: &str, more: &str) -> String {
    let pod = format!("containers: [{{name: c, image: c, resources: {{limits: {{{requests}}}}}}}], {more}");
    object(
        "apps/v1",
        kind,
        name,
        &format!(
            "replicas: {replicas}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{{pod}}}}}"
        ),
    )
}

fn web(replicas: u64, requests: &str, more: &str) -> String {
    workload("Deployment", "web", replicas, requests, more)
}

fn pool(more: &str) -> String {
    rule("ClusterCapacity", "c", &format!("pools: [{SMALL}, {more}}}]"))
}

/// Each pool's nodes, then each reason.
#[track_caller]
fn outcome(input: &str, flags: &str) -> String {
    let run = plimsoll(&format!("fit - --format json {flags}"), input);
    let report = run.json();
    assert_eq!(run.status, i32::from(report["fits"] != true));
    let nodes = report["pools"].as_array().unwrap().iter().map(|pool| pool["nodes"].to_string());
    let reasons = report["unplaced"]
        .as_array()
        .unwrap()
        .iter()
        .map(|left| format!("{} left: {}", left["pods"], left["reason"].as_str().unwrap()));
    nodes
        .chain(reasons)
        .chain(report["fits"].is_null().then(|| "in doubt".into()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn apart(key: &str) -> String {
    format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: web}}}}}}]}}}}"
    )
}

fn affinity(expression: &str) -> String {
    format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{{matchExpressions: [{expression}]}}]}}}}}}"
    )
}

fn spread(key: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{topologyKey: {key}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {{matchLabels: {{app: web}}}}}}]"
    )
}

#[test]
fn nodes_and_reasons() {
    let (host, zone, free) = ("kubernetes.io/hostname", "topology.kubernetes.io/zone", "autoscale: {}");
    let agent = workload("DaemonSet", "agent", 0, "cpu: 1, memory: 100Mi", "");
    let limited =
        |limits: &str| rule("ClusterCapacity", "c", &format!("limits: {limits}, pools: [{SMALL}, {free}}}]"));
    let cases = [
        (web(9, "cpu: 1", "") + &pool(free), "3"),
        (web(9, "cpu: 1", "") + &agent + &pool(free), "3"),
        (web(10, "cpu: 1", "") + &agent + &pool(free), "4"),
        (web(21, "cpu: 1m", "") + &pool(free), "3"),
        (web(1, "cpu: 1", "") + &pool("autoscale: {min: 5}"), "5"),
        (
            web(1, "memory: 31Gi", "") + &agent + &pool(free),
            "0, 1 left: needs 31Gi; pool web offers 27.9Gi after DaemonSets",
        ),
        (
            web(1, "nvidia.com/gpu: 1", "") + &pool(free),
            "0, 1 left: needs 1 nvidia.com/gpu; pool web offers 0",
        ),
        (web(9, "cpu: 1", "") + &pool("autoscale: {max: 2}"), "2, 1 left: pool web is at its maximum of 2"),
        (
            web(9, "cpu: 1", "") + &limited("{cpu: {max: 10}}"),
            "2, 1 left: one more node would pass the cluster's limit of 10 CPUs",
        ),
        (web(1, "cpu: 1", "") + &limited("{memory: {min: 100Gi}}"), "4"),
        (
            web(1, "cpu: 1", &affinity("{key: kubernetes.io/arch, operator: In, values: [arm64, s390x]}"))
                + &pool(free),
            "0, 1 left: pool web lacks the label kubernetes.io/arch=arm64 or s390x",
        ),
        (
            web(1, "cpu: 1", &affinity("{key: kubernetes.io/os, operator: NotIn, values: [linux]}"))
                + &pool(free),
            "0, 1 left: pool web has the label kubernetes.io/os=linux, which its node affinity rules out",
        ),
        (
            web(1, "cpu: 1", &affinity("{key: a, operator: Exists}")) + &pool(free),
            "0, 1 left: pool web lacks the label a",
        ),
        (web(1, "cpu: 1", "nodeSelector: {a: b}") + &pool(free), "0, 1 left: pool web lacks the label a=b"),
        (
            web(1, "cpu: 1", "") + &pool("size: 1, taints: [{key: k, effect: NoSchedule}]"),
            "1, 1 left: pool web has the taint k, which it does not tolerate",
        ),
        (web(4, "cpu: 1m", &apart(host)) + &pool(free), "4"),
        (
            web(3, "cpu: 1m", &apart(host)) + &pool("size: 2"),
            "2, 1 left: pool web is at its maximum of 2, and pod anti-affinity keeps it off the nodes that have room",
        ),
        (
            web(3, "cpu: 1m", &apart(zone)) + &pool("autoscale: {}, zones: [a, b]"),
            "2, 1 left: pod anti-affinity rules out a new node in pool web",
        ),
        (web(4, "cpu: 1", &spread(zone)) + &pool("autoscale: {}, zones: [a, b, c]"), "3"),
        (web(10, "cpu: 1", &spread(host)) + &pool("size: 3"), "3"),
        (
            web(3, "cpu: 1m", "hostNetwork: true")
                .replace("image: c", "image: c, ports: [{containerPort: 80}]")
                + &pool(free),
            "3",
        ),
        (
            web(1, "cpu: 1", "") + &workload("DaemonSet", "big", 0, "cpu: 5", "") + &pool("size: 2"),
            "2, 2 left: needs 5 cpu; pool web offers 4",
        ),
        (
            web(2, "memory: 1GB", "") + &pool(free),
            "0, 2 left: the API server will refuse it; `plimsoll check` says why",
        ),
        (
            web(2, "cpu: -1", "") + &pool(free),
            "0, 2 left: the API server will refuse it; `plimsoll check` says why",
        ),
    ];
    for (input, expected) in cases {
        assert_eq!(outcome(&input, ""), expected, "{input}");
    }
}

#[test]
fn scenarios() {
    let hpa = object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "h",
        "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 20",
    );
    let input = web(8, "cpu: 1", "") + &hpa + &pool("autoscale: {}");
    assert_eq!(
        ["steady", "rollout", "peak"].map(|scenario| outcome(&input, &format!("--scenario {scenario}"))),
        ["2", "3", "5"]
    );
}

#[test]
fn pods_with_one_pool_to_choose_from_get_it() {
    let pools = rule(
        "ClusterCapacity",
        "c",
        &format!(
            "pools: [{SMALL}, size: 1, labels: {{a: b}}}}, {{name: other, machine: {{cpu: 4, memory: 8Gi}}, autoscale: {{}}}}]"
        ),
    );
    let with = |more: &str| {
        let picky = workload("Deployment", "picky", 4, "cpu: 1", &format!("nodeSelector: {{a: b}}, {more}"));
        outcome(&(web(2, "cpu: 2", "") + &picky + &pools), "")
    };
    assert_eq!(with("priorityClassName: system-cluster-critical"), "1, 1");
    // Without a priority, they wait for good if the others come first.
    assert_eq!(with(""), "1, 1, in doubt");
}

#[test]
fn a_nodes_own_allocatable_wins_over_an_estimate() {
    let node = |name: &str| {
        let labels = json!({"eks.amazonaws.com/nodegroup": "web"});
        format!(
            "---\n{}\n",
            json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": {"allocatable": {"cpu": "1", "pods": "9"}}})
        )
    };
    let declared = web(3, "cpu: 500m", "")
        + &rule(
            "ClusterCapacity",
            "c",
            "cloud: eks, pools: [{name: web, machine: {type: m5.large}, autoscale: {}}]",
        );
    let first_pool = |input: &str| {
        let pool = plimsoll("fit - --format json", input).json()["pools"][0].take();
        json!([pool["nodes"], pool["estimated"], pool["allocatable"]["cpu"], pool["allocatable"]["pods"]])
    };
    assert_eq!(first_pool(&declared), json!([1, true, "1930m", "29"]));
    assert_eq!(first_pool(&(declared + &node("a"))), json!([3, false, "3", "27"]));
    assert_eq!(
        outcome(&(web(3, "cpu: 600m", "") + &node("a") + &node("b")), ""),
        "2, 1 left: pool web is at its maximum of 2"
    );
}

#[test]
fn pools_come_from_terraform_too() {
    let group = "resource \"aws_eks_node_group\" \"web\" {\n  node_group_name = \"web\"\n  instance_types = [\"m6i.xlarge\"]\n  \
                 scaling_config {\n    desired_size = 2\n    min_size = 2\n    max_size = 2\n  }\n}\n";
    let folder = Folder::with(&[("main.tf", group), ("web.yaml", &web(7, "cpu: 1", ""))]);
    folder.run("fit .").exits(1).says("1 pod of Deployment default/web: pool web is at its maximum of 2");
}

#[test]
fn what_cannot_be_packed_is_refused_with_a_help() {
    plimsoll("fit -", &web(1, "cpu: 1", "")).exits(2).says("no node pools");
    plimsoll("fit -", &(web(2_000_000_000, "cpu: 1", "") + &pool("autoscale: {}")))
        .exits(2)
        .says("over 5000000 pods");
    plimsoll("fit -", &(web(1, "cpu: 1", "") + &pool("size: 2000000000"))).exits(2).says("nodes");
    plimsoll("fit -", &(web(1, "cpu: 1", "").repeat(2) + &pool("size: 1")))
        .exits(2)
        .says("appears twice")
        .says("--build");
    let unknown = rule("ClusterCapacity", "c", "pools: [{name: web, machine: {type: z9.huge}, size: 1}]");
    plimsoll("fit -", &unknown)
        .exits(2)
        .says("`z9.huge` is not known")
        .says("machine: {cpu: 8, memory: 32Gi}");
    plimsoll("fit -", &(web(1, "cpu: '${C}'", "priorityClassName: high") + &pool("size: 1")))
        .exits(0)
        .says("priority and preemption")
        .says("is not known");
}

#[test]
fn the_example() {
    let folder = Folder::copy_of(&repository().join("examples/fit"));
    folder.run("check . --deny warnings").exits(0);
    let plan = folder.run("plan . --set requests.cpu=300m").exits(0).stdout;
    insta::assert_snapshot!(
        folder.run("fit . --compare e2-standard-8,n2-highmem-8").exits(0).stdout
            + &plan[plan.find("\nNodes").unwrap()..]
    );
    let nodes: Value =
        folder.run("plan . --set requests.cpu=300m --format json").json()["nodes"]["pools"][0].take();
    assert!(nodes["name"] == "web" && nodes["after"].as_u64() < nodes["before"].as_u64(), "{nodes}");
}
