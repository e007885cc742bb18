//! Quota sums and injected containers, in `check` and `show`.

use crate::support::{Folder, container, deployment, limit_range, object, plimsoll, rule, sizes};

fn web(spec: &str) -> String {
    deployment("resources: {requests: {cpu: 1}, limits: {example.com/gpu: 1}}").replacen(
        "spec:\n",
        &format!("spec:\n  {spec}\n"),
        1,
    )
}

fn quota(spec: &str) -> String {
    object("v1", "ResourceQuota", "q", spec)
}

#[test]
fn steady_state_rollout_and_peak() {
    let hpa = object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "h",
        "scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 9",
    );
    let cases = [
        (web("replicas: 4"), "hard: {cpu: 5}", ""),
        (web("replicas: 5"), "hard: {cpu: 6}", "quota-exceeded-in-rollout"),
        (web("replicas: 5\n  strategy: {type: Recreate}"), "hard: {cpu: 5}", ""),
        (web("replicas: 5\n  strategy: {rollingUpdate: {maxSurge: 1}}"), "hard: {requests.cpu: 6}", ""),
        (web("replicas: 5"), "hard: {requests.cpu: 4999m}", "quota-exceeded"),
        (web("replicas: 5"), "hard: {pods: 4, services: 0}", "quota-exceeded"),
        (web("replicas: 5"), "hard: {requests.example.com/gpu: 4}", "quota-exceeded"),
        (web("replicas: 5"), "hard: {pods: 1}, scopes: [BestEffort]", ""),
        (
            web("replicas: 2") + &limit_range("default: {memory: 1Gi}"),
            "hard: {limits.memory: 1Gi}",
            "quota-exceeded",
        ),
        (web("") + &hpa, "hard: {cpu: 8}", "quota-exceeded-at-peak"),
        (
            web("replicas: 5") + &rule("SizeRule", "r", "containers: [{set: {requests: {cpu: 10m}}}]"),
            "hard: {cpu: 1}",
            "",
        ),
    ];
    for (input, spec, code) in cases {
        assert_eq!(
            plimsoll("check - --format json", &(input.clone() + &quota(spec))).codes().join(" "),
            code,
            "{input}{spec}"
        );
    }
}

#[test]
fn the_largest_contributors_are_named() {
    let input =
        web("replicas: 2") + &web("replicas: 7").replace("name: web", "name: big") + &quota("hard: {cpu: 5}");
    plimsoll("check -", &input)
        .exits(1)
        .says("cpu adds up to 9 at steady state, and the quota is 5")
        .says("Deployment default/big takes 7 with 7 pods");
    plimsoll("check - --allow quota-exceeded", &input).exits(0);
    plimsoll(
        "check -",
        &input.replace("name: q", "name: q, annotations: {plimsoll.dev/allow: quota-exceeded}"),
    )
    .exits(0);
}

#[test]
fn a_base_and_its_overlay_are_not_summed() {
    let folder = Folder::with(&[
        ("quota.yaml", &quota("hard: {cpu: 5}")),
        ("a/web.yaml", &web("replicas: 4")),
        ("b/web.yaml", &web("replicas: 4")),
    ]);
    folder.run("check .").exits(0).says("ResourceQuota default/q is not summed").says("--build");
}

#[test]
fn an_injected_container_counts_and_is_never_written() {
    let proxy = "{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 2}}}";
    let injection = rule(
        "Injection",
        "mesh",
        &format!("match: {{selector: {{matchLabels: {{app: web}}}}}}, initContainers: [{proxy}]"),
    );
    let input = web("") + &injection;
    let shown = plimsoll("show - --format json", &input).json()["workloads"][0].take();
    assert_eq!((sizes(&shown).as_str(), &container(&shown, "proxy")["type"]), ("3/- -/-", &"sidecar".into()));
    plimsoll("check -", &(input.clone() + &quota("hard: {cpu: 2}"))).exits(1).says("quota-exceeded");
    assert_eq!(
        plimsoll("render - --set requests.cpu=7", &input).exits(0).stdout,
        web("").replace("cpu: 1", "cpu: 7")
    );

    let already_there = plimsoll("show - --format json", &input.replace("name: app", "name: proxy")).json();
    assert_eq!(sizes(&already_there["workloads"][0]), "1/- -/-");
    plimsoll("check -", &injection.replace("cpu: 2", "cpu: -2")).exits(2);
}

#[test]
fn pods_that_do_not_run_are_not_counted() {
    let pod = "template: {spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}";
    let check = |more: &str| {
        plimsoll(
            "check -",
            &(object("batch/v1", "Job", "j", &format!("parallelism: 10, {pod}, {more}"))
                + &quota("hard: {cpu: 3}")),
        )
        .status
    };
    assert_eq!(["", "completions: 2", "suspend: true"].map(check), [1, 0, 0]);

    let owned = object(
        "apps/v1",
        "ReplicaSet",
        "web-1, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]",
        pod,
    );
    plimsoll("check -", &(web("strategy: {type: Recreate}") + &owned + &quota("hard: {cpu: 1}")))
        .exits(0)
        .says("with its owner");
}

#[test]
fn plan_and_render_report_the_harm_that_a_rule_does() {
    let input = web("replicas: 2") + &quota("hard: {cpu: 3}");
    plimsoll("plan - --set requests.cpu=2", &input).exits(1).says("error[quota-exceeded]");
    plimsoll("plan - --set requests.cpu=1500m", &input.replace("replicas: 2", "replicas: 9")).exits(0);
    plimsoll("render - --set limits.memory=400m", &input).exits(0).says("warning[memory-unit]");
    plimsoll("render - --set limits.memory=512Mi", &deployment("args: [-Xmx1g]"))
        .exits(0)
        .says("warning[heap-above-limit]");
}
