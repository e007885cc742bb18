//! StackGres's own numbers. The expected values are worked out from its documentation and source.

use serde_json::{Value, json};

use crate::support::{Folder, container, object, plimsoll, repository, rule, sizes};

fn profile(spec: &str) -> String {
    object("stackgres.io/v1", "SGInstanceProfile", "size", spec)
}

fn cluster(kind: &str, spec: &str) -> String {
    object("stackgres.io/v1", kind, "db", spec)
}

fn shown(input: &str) -> Value {
    plimsoll("show - --format json", input).exits(0).json()["workloads"].take()
}

fn pod(profile_spec: &str, cluster_spec: &str) -> Value {
    shown(
        &(profile(profile_spec) + &cluster("SGCluster", &format!("sgInstanceProfile: size, {cluster_spec}"))),
    )[0]
    .take()
}

const FOUR: &str = "cpu: '4', memory: 8Gi";
const NO_SPLIT: &str = "resources: {disableResourcesRequestsSplitFromTotal: true}";

#[test]
fn twelve_worked_examples() {
    let all = |more: &str| {
        format!("distributedLogs: {{sgDistributedLogs: logs}}, pods: {{disableEnvoy: false, {more}}}")
    };
    let limited = "resources: {enableClusterLimitsRequirements: true}";
    let cases = [
        (FOUR, all(""), "250m 250m 250m 250m 1 250m", "1750m/7Gi 4/8Gi"),
        (FOUR, all(NO_SPLIT), "250m 250m 250m 250m 1 250m", "4/8Gi 4/8Gi"),
        (FOUR, all(limited), "250m 250m 250m 250m 1 250m", "1750m/7Gi 4/8Gi"),
        ("cpu: 500m, memory: 512Mi", String::new(), "250m 32m 32m 250m", "0/0 500m/512Mi"),
        ("cpu: '1', memory: 2Gi", String::new(), "250m 63m 63m 250m", "374m/1152Mi 1/2Gi"),
        ("cpu: '32', memory: 64Gi", all(""), "1 1 1 1 1 1", "26/63Gi 32/64Gi"),
        ("cpu: 1500m, memory: 1.3Gi", String::new(), "250m 94m 94m 250m", "812m/436Mi 1500m/1395864371200m"),
        (
            "cpu: '4', memory: 8Gi, requests: {cpu: '2', memory: 4Gi}",
            String::new(),
            "250m 125m 125m 250m",
            "1250m/3200Mi 4/8Gi",
        ),
        (
            "cpu: '4', memory: 8Gi, requests: {cpu: '2'}",
            String::new(),
            "250m 125m 125m 250m",
            "1250m/8Gi 4/8Gi",
        ),
        (
            "cpu: '2', memory: 4Gi, requests: {cpu: '2', memory: 4Gi, containers: {pgbouncer: {cpu: 100m}}}",
            String::new(),
            "100m 125m 125m 250m",
            "1400m/3264Mi 2/4Gi",
        ),
        (
            "cpu: '2', memory: 4Gi, containers: {cluster-controller: {cpu: 500m, memory: 1Gi}}",
            String::new(),
            "250m 125m 125m 250m",
            "1250m/3200Mi 2/4Gi",
        ),
        (
            "cpu: '8', memory: 16Gi, hugePages: {hugepages-1Gi: 8Gi}",
            String::new(),
            "500m 500m 500m 500m",
            "6/15488Mi 8/16Gi",
        ),
    ];
    let pods = cases.each_ref().map(|(profile, cluster, ..)| pod(profile, cluster));
    for (pod, (profile, _, sidecars, patroni)) in pods.iter().zip(&cases) {
        let cpus = pod["containers"]
            .as_array()
            .unwrap()
            .iter()
            .skip(2)
            .map(|c| c["requests"]["cpu"].as_str().unwrap());
        assert_eq!(
            [cpus.collect::<Vec<_>>().join(" "), sizes(container(pod, "patroni"))],
            [*sidecars, *patroni],
            "{profile}"
        );
    }
    let remarks = [
        (1, "envoy", "1/64Mi -/-"),
        (1, "setup-filesystem", "4/8Gi -/-"),
        (3, "envoy", "1/64Mi 1/64Mi"),
        (7, "setup-filesystem", "1500m/1332Mi -/-"),
        (8, "setup-filesystem", "2/4Gi -/-"),
        (9, "postgres-util", "125m/- -/-"),
        (10, "pgbouncer", "100m/- -/-"),
        (11, "cluster-controller", "250m/512Mi -/-"),
    ];
    for (number, name, expected) in remarks {
        assert_eq!(sizes(container(&pods[number - 1], name)), expected, "example {number}");
    }
    assert_eq!(sizes(&pods[1]), "6250m/9Gi -/-");
    assert_eq!(
        ["requests", "limits"].map(|side| &container(&pods[11], "patroni")[side]["hugepages-1Gi"]),
        ["8Gi", "8Gi"]
    );
}

#[test]
fn switches() {
    let cases = [
        (
            "pods: {disableConnectionPooling: true, disablePostgresUtil: true, disableMetricsExporter: true}",
            "3750m/7680Mi 4/8Gi",
        ),
        ("configurations: {observability: {disableMetrics: true}}", "3250m/7552Mi 4/8Gi"),
        ("pods: {customContainers: [{name: x, resources: {requests: {cpu: 1}}}]}", "2/7296Mi 4/8Gi"),
        ("pods: {resources: {containers: {pgbouncer: {requests: {cpu: 750m}}}}}", "2500m/7296Mi 4/8Gi"),
        (
            "pods: {resources: {containers: {patroni: {requests: {cpu: 1}, limits: {cpu: 2}}}}}",
            "1/7296Mi 1/8Gi",
        ),
        ("nonProductionOptions: {disableClusterResourceRequirements: true}", "4/8Gi 4/8Gi"),
        ("profile: development", "-/- -/-"),
        (
            "profile: development, nonProductionOptions: {disablePatroniResourceRequirements: false}",
            "4/8Gi 4/8Gi",
        ),
    ];
    for (spec, expected) in cases {
        assert_eq!(sizes(container(&pod(FOUR, spec), "patroni")), expected, "{spec}");
    }
    assert_eq!(sizes(container(&shown(&cluster("SGCluster", ""))[0], "patroni")), "374m/1152Mi 1/2Gi");
}

#[test]
fn sharded_clusters_and_log_servers() {
    let summary = |kind, spec: String| {
        let pods = shown(&(profile(FOUR) + &cluster(kind, &spec)));
        let row =
            |pod: &Value| json!([pod["path"], pod["replicas"], container(pod, "patroni")["requests"]["cpu"]]);
        pods.as_array().unwrap().iter().map(row).collect::<Value>()
    };
    let sharded = |coordinator: &str, shards: &str, first: &str| {
        let overrides =
            format!("[{{index: 1, instancesPerCluster: 5, pods: {{{first}}}}}, {{index: 1}}, {{index: 9}}]");
        let spec = format!(
            "coordinator: {{instances: 2, sgInstanceProfile: size, pods: {{{coordinator}}}}}, \
             shards: {{clusters: 4, instancesPerCluster: 2, sgInstanceProfile: size, pods: {{{shards}}}, overrides: {overrides}}}"
        );
        summary("SGShardedCluster", spec)
    };
    let expected = |a, b, c| {
        json!([["spec.coordinator", 2, a], ["spec.shards", 6, b], ["spec.shards.overrides[0]", 5, c]])
    };
    assert_eq!(sharded(NO_SPLIT, "", ""), expected("4", "3", "3"));
    assert_eq!(sharded("", NO_SPLIT, ""), expected("3", "4", "4"));
    assert_eq!(sharded("", "", NO_SPLIT), expected("3", "3", "4"));
    assert_eq!(sharded("", NO_SPLIT, &NO_SPLIT.replace("true", "false")), expected("3", "4", "3"));
    assert_eq!(summary("SGDistributedLogs", "sgInstanceProfile: size".into()), json!([["spec", 1, "3"]]));
    assert_eq!(
        summary("SGDistributedLogs", format!("sgInstanceProfile: size, {NO_SPLIT}")),
        json!([["spec", 1, "4"]])
    );
}

#[test]
fn faults_in_a_profile() {
    let stored = "containers: {envoy: {cpu: 500m}}, initContainers: {setup-filesystem: {cpu: '2'}}, requests: {cpu: '2'}";
    let cases = [
        ("", ""),
        ("cpu: '4', memory: 8Gi, containers: {pgbouncer: {cpu: null}, envoy: null}", ""),
        ("cpu: 4", "invalid-instance-profile"),
        ("cpu: '2.5'", "invalid-instance-profile"),
        ("memory: 8G", "invalid-instance-profile"),
        ("containers: {a: {memory: .25Gi}}", "invalid-instance-profile"),
        ("containers: {patroni: {}}", "invalid-instance-profile"),
        ("hugePages: {}", "invalid-instance-profile"),
        ("memory: 2Gi, hugePages: {hugepages-2Mi: 3Mi}", "invalid-instance-profile"),
        ("memory: 2Gi, hugePages: {hugepages-1Gi: 2Gi}", ""),
        ("memory: 2Gi, hugePages: {hugepages-1Gi: 2Gi, hugepages-2Mi: 2Mi}", "invalid-instance-profile"),
        ("memroy: 2Gi", "unknown-field"),
        ("cpu: '2', requests: {cpu: '4'}", "request-above-limit"),
        ("cpu: '2', requests: {cpu: 2100m}", "latent-request-above-limit"),
        ("cpu: '2', containers: {envoy: {cpu: 100m}}", "latent-request-above-limit"),
        ("memory: 2Gi, requests: {memory: 896Mi}", "patroni-starved"),
        ("cpu: '1'", "small-instance-profile"),
        (&format!("cpu: '2', {stored}"), ""),
        (&format!("cpu: '8', {stored}"), "stale-instance-profile"),
    ];
    for (spec, code) in cases {
        assert_eq!(plimsoll("check - --format json", &profile(spec)).codes().join(" "), code, "{spec}");
    }
    plimsoll("check -", &profile("cpu: '2.5'")).says("write 2500m");
}

#[test]
fn faults_in_a_cluster() {
    let failing =
        cluster("SGCluster", "sgInstanceProfile: size, pods: {resources: {failWhenTotalIsHigher: true}}");
    let check = |spec| plimsoll("check -", &(profile(spec) + &failing));
    check("cpu: 500m, memory: 2Gi").exits(0).says("SGCluster default/db: the sidecars use up the cpu total");
    check("cpu: '2', memory: 512Mi").exits(1).says("error[profile-exhausted]");

    let misnamed = cluster("SGCluster", "sgInstanceProfile: sise");
    plimsoll("check -", &(profile(FOUR) + &misnamed)).exits(1).says("did you mean `size`?");
    plimsoll("check -", &misnamed).exits(0).says("warning[profile-not-given]");
    assert_eq!(sizes(container(&shown(&misnamed)[0], "patroni")), "?/? ?/?");
}

#[test]
fn a_rule_applies_an_instance_profile_to_any_workload() {
    let pod = object("v1", "Pod", "p", "containers: [{name: postgres}, {name: pgbouncer}]");
    let input = pod
        + &profile("cpu: 1500m, memory: 1.3Gi")
        + &rule("SizeRule", "r", "profile: {kind: SGInstanceProfile, name: size}");
    let rendered = plimsoll("render -", &input).exits(0).stdout;
    assert!(rendered.contains("{name: postgres, resources: {requests: {cpu: 1250m, memory: 1268Mi}, limits: {cpu: 1500m, memory: 1.3Gi}}}"), "{rendered}");
    assert!(
        rendered.contains("{name: pgbouncer, resources: {requests: {cpu: 250m, memory: 64Mi}}}"),
        "{rendered}"
    );
}

#[test]
fn the_example_is_shown_and_never_rewritten() {
    let folder = Folder::copy_of(&repository().join("examples/stackgres"));
    folder.run("check . --deny warnings").exits(0);
    insta::assert_snapshot!(folder.run("show profile.yaml").exits(0).stdout + &folder.run("show .").stdout);
    folder.run("render . --set limits.cpu=none --diff --exit-code").exits(0).says("warning[admission-only]");
}
