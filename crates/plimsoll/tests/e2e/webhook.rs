//! The operator's webhooks, called by a real API server.

use std::process::Command;

use serde_json::{Value, json};

use crate::admission::{predicted, stored};
use crate::cluster::{Cluster, becomes, eventually};
use crate::generate::{Dice, stream};
use crate::operator::{
    Operator, Process, admitted, app, curl, enforce, free_port, pod, setting, sizes, workload,
};
use crate::support::{Folder, object, plimsoll, repository, rule};

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_webhook_gives_the_pod_that_show_and_render_give() {
    let mut dice = Dice::new(4);
    let (mut context, mut pods, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    for namespace in (0..40).map(|index| format!("n{index}")) {
        context.extend(dice.namespace(&namespace));
        rules.push(dice.rule("team", &namespace));
        // Each pod has a rule of its own, above or beside its namespace's.
        for name in (0..22).map(|index| format!("{namespace}-p{index}")) {
            pods.push(dice.pod(&name, &namespace));
            let mut own = dice.rule(&name, &namespace);
            own["spec"]["match"] = json!({"workloads": [{"name": name}]});
            own["spec"]["zeroLimits"] = dice.pick(&["Keep", "Remove"]).into();
            if dice.chance(50) {
                (own["kind"], own["metadata"]) = ("ClusterSizeRule".into(), json!({"name": name}));
            }
            rules.push(own);
        }
    }
    let folder = Folder::with(&[
        ("context.yaml", &stream(&context)),
        ("pods.yaml", &stream(&pods)),
        ("rules.yaml", &stream(&rules)),
    ]);
    let cluster = Cluster::start();
    cluster.each("create", &folder.read("context.yaml")).exits(0);
    crate::operator::install_crds(&cluster);
    cluster.kubectl("create --validate=false -f -", &folder.read("rules.yaml")).exits(0);
    cluster.awaits_quotas();
    cluster.namespace("plimsoll");

    let with_rules = "pods.yaml -r context.yaml -r rules.yaml";
    let plain = stored(&cluster, &folder.read("pods.yaml"));
    let rendered = stored(&cluster, &folder.run(&format!("render {with_rules}")).exits(0).stdout);
    let operator = Operator::start(&cluster, "");
    eventually(|| {
        sizes(&cluster, &pod("probe", ""));
        operator.get("/metrics").contains("plimsoll_admission_reviews_total{webhook=\"pods\"")
    });
    let admitted = stored(&cluster, &folder.read("pods.yaml"));

    let shown = predicted(&folder.run(&format!("show {with_rules} --format json")));
    let plan = folder.run(&format!("plan {with_rules} --format json")).json();
    let is_beyond_a_file = |name: &str| {
        let mut findings =
            plan["findings"].as_array().unwrap().iter().filter(|finding| finding["object"]["name"] == name);
        findings.any(|finding| finding["code"] == "limit-range-refills" || finding["code"] == "put-back")
    };
    for name in plain.keys() {
        assert!(admitted.contains_key(name), "the webhook got {name} refused");
    }
    let (mut changed, mut as_rendered) = (0, 0);
    for (name, pod) in &admitted {
        assert_eq!(*pod, shown[name], "{name}");
        assert!(
            rendered.get(name) == Some(pod) || is_beyond_a_file(name),
            "{name}: {pod:?} is not {:?}",
            rendered.get(name)
        );
        changed += usize::from(plain.get(name) != Some(pod));
        as_rendered += usize::from(rendered.get(name) == Some(pod));
    }
    println!("{} pods as shown, {as_rendered} as rendered, {changed} changed by rules", admitted.len());
    assert!(as_rendered >= 300 && changed >= 200);
}

/// These share a cluster to save time. Each has namespaces of its own.
#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_webhooks_keep_their_promises() {
    let cluster = Cluster::start();
    let operator = Operator::install(&cluster, "--exclude-namespaces=");
    only_sizes_and_one_annotation_change(&cluster);
    bad_rules_get_the_message_of_check(&cluster);
    an_eks_add_on_takes_a_limit_of_zero(&cluster);
    rules_reach_pods_through_their_controllers(&cluster);
    an_injected_sidecar_is_sized_in_either_order(&cluster);
    a_size_rule_stays_in_its_place(&cluster);
    profiles_size_pods_and_stackgres_may_come_later(&cluster);
    bad_requests_are_refused(&cluster, &operator);
}

fn only_sizes_and_one_annotation_change(cluster: &Cluster) {
    cluster.namespace("plain");
    let web = pod("web, namespace: plain, annotations: {a: b}", "limits: {cpu: 1}");
    let stable = |mut pod: Value| {
        pod["metadata"]["uid"].take();
        pod["metadata"]["creationTimestamp"].take();
        pod["spec"]["volumes"][0]["name"].take();
        pod["spec"]["containers"][0]["volumeMounts"][0]["name"].take();
        pod
    };
    let mut expected = stable(admitted(cluster, &web));
    enforce(cluster, &setting("plain", "match: {namespaces: [plain, plimsoll]},", "limits: {cpu: none}"));
    expected["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "1"}});
    expected["metadata"]["annotations"]["plimsoll.dev/sized"] =
        r#"{"rules":["ClusterSizeRule/plain"],"before":{"app":{"limits.cpu":"1"}}}"#.into();
    becomes(|| stable(admitted(cluster, &web)), &expected);
    let mirror = "static, namespace: plain, annotations: {kubernetes.io/config.mirror: x}";
    let mirror = object("v1", "Pod", mirror, &format!("nodeName: node1, {}", app("limits: {cpu: 1}")));
    assert_eq!(sizes(cluster, &mirror)["limits"]["cpu"], "1");
    assert_eq!(sizes(cluster, &pod("own, namespace: plimsoll", "limits: {cpu: 1}"))["limits"]["cpu"], "1");
}

fn bad_rules_get_the_message_of_check(cluster: &Cluster) {
    for spec in [
        "match: {workload: [{name: cart}]}",
        "mode: audit",
        "match: {namespaces: [other]}",
        "containers: [{set: {limits: {cpu: null}}}]",
        "containers: [{set: {limits: {memory: 1GB}}}]",
        "containers: [{set: {requests: {cpu: 2}, limits: {cpu: 0.5}}}]",
    ] {
        let bad = rule("SizeRule", "bad", spec);
        let checked = plimsoll("check -", &bad).exits(2).stderr;
        let message = checked
            .lines()
            .next()
            .unwrap()
            .strip_prefix("error[invalid-rule]: SizeRule default/bad: ")
            .unwrap();
        cluster.kubectl("create -f -", &bad).exits(1).says(message);
    }
    cluster
        .kubectl("create -f -", &rule("SizeProfile", "bad", "request: {cpu: 1}"))
        .exits(1)
        .says("did you mean `requests`?");
}

fn an_eks_add_on_takes_a_limit_of_zero(cluster: &Cluster) {
    let apply = |manifest: &str| {
        cluster.kubectl("apply -n kube-system --server-side --field-manager eks -f -", manifest)
    };
    let cases =
        [("Deployment", "cpu", "300m"), ("DaemonSet", "memory", "100Mi")].map(|(kind, resource, request)| {
            let add_on = |limit| {
                workload(
                    kind,
                    "add-on",
                    resource,
                    &format!("requests: {{{resource}: {request}}}, limits: {{{resource}: '{limit}'}}"),
                )
            };
            apply(&add_on(request)).exits(0);
            apply(&add_on("0"))
                .exits(1)
                .says(&format!("must be less than or equal to {resource} limit of 0"));
            (kind, add_on("0"), json!({"requests": {resource: request}}))
        });
    enforce(
        cluster,
        &rule("ClusterSizeRule", "add-ons", "match: {namespaces: [kube-system]}, zeroLimits: Remove"),
    );
    for (kind, manifest, expected) in cases {
        let stored = || cluster.get(&format!("-n kube-system {kind}/add-on"));
        apply(&manifest).exits(0);
        let first = stored();
        assert_eq!(first["spec"]["template"]["spec"]["containers"][0]["resources"], expected);
        apply(&manifest).exits(0);
        assert_eq!(stored()["metadata"]["generation"], first["metadata"]["generation"]);
        cluster.kubectl(&format!("delete -n kube-system {kind}/add-on"), "").exits(0);
        apply(&manifest).exits(0);
    }
    let job = format!(
        "template: {{spec: {{restartPolicy: Never, {}}}}}",
        app("requests: {cpu: 1}, limits: {cpu: 0m}")
    );
    apply(&object(
        "batch/v1",
        "CronJob",
        "add-on",
        &format!("schedule: '@yearly', jobTemplate: {{spec: {{{job}}}}}"),
    ))
    .exits(0);
}

fn rules_reach_pods_through_their_controllers(cluster: &Cluster) {
    let Some(crd) = crate::support::upstream_if_wanted("terraforms-crd-v0.16.0-rc.2.yaml") else { return };
    cluster.kubectl(&format!("create -f {}", crd.display()), "").exits(0);
    cluster.kubectl("wait crd --all --for condition=Established", "").exits(0);
    cluster.namespace("owners");
    let terraform = |more: &str| {
        let spec = format!("interval: 1m, sourceRef: {{kind: GitRepository, name: infra}}, {more}");
        object("infra.contrib.fluxcd.io/v1alpha2", "Terraform", "network, namespace: owners", &spec)
    };
    let with_sizes = terraform("runnerPodTemplate: {spec: {resources: {requests: {cpu: 1}}}}");
    cluster.kubectl("create -f -", &with_sizes).exits(1).says("unknown field");
    cluster.plimsoll("check - --live", &with_sizes).exits(1).says("field-not-in-crd");
    cluster.apply(&terraform(""));

    let workloads =
        "[{kind: Deployment, name: cart}, {kind: CronJob, name: report}, {kind: Terraform, name: network}]";
    enforce(
        cluster,
        &setting("owners", &format!("match: {{workloads: {workloads}}},"), "requests: {cpu: 70m}"),
    );
    let runner = |name| {
        pod(
            &format!("{name}-tf-runner, namespace: owners, labels: {{app.kubernetes.io/name: tf-runner}}"),
            "",
        )
    };
    assert_eq!(sizes(cluster, &runner("network"))["requests"]["cpu"], "70m");
    assert_eq!(sizes(cluster, &runner("other")), json!({}));

    let job = format!("jobTemplate: {{spec: {{template: {{spec: {{restartPolicy: Never, {}}}}}}}}}", app(""));
    cluster.apply(&object(
        "batch/v1",
        "CronJob",
        "report, namespace: owners",
        &format!("schedule: '@yearly', {job}"),
    ));
    cluster.kubectl("create -n owners job by-hand --from cronjob/report", "").exits(0);
    cluster.apply(&workload("Deployment", "cart, namespace: owners", "cart", ""));
    let request = "/items/0/spec/containers/0/resources/requests/cpu";
    cluster.awaits("-n owners pods -l app=cart", request, "70m");
    // Only the watch of Jobs can tell that this one is the CronJob's.
    let owner = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: by-hand, uid: a}]";
    let by_hand = pod(&format!("by-hand, namespace: owners, {owner}"), "");
    becomes(|| sizes(cluster, &by_hand), &json!({"requests": {"cpu": "70m"}}));
}

fn an_injected_sidecar_is_sized_in_either_order(cluster: &Cluster) {
    cluster.namespace("mesh");
    enforce(
        cluster,
        &setting("mesh", "match: {namespaces: [mesh]},", "requests: {cpu: 30m}, limits: {cpu: none}"),
    );
    let port = free_port();
    let mut injector = Command::new(repository().join("tools/injector.py"));
    injector.arg(port.to_string()).args(["pki/server.crt", "pki/server.key"].map(|name| cluster.file(name)));
    let _injector = Process(injector.stderr(std::process::Stdio::null()).spawn().unwrap());
    let authority = cluster
        .kubectl("config view --flatten -o jsonpath={.clusters[0].cluster.certificate-authority-data}", "")
        .stdout;
    let containers = || {
        let pod = admitted(cluster, &pod("web, namespace: mesh", "limits: {cpu: 1}"));
        pod["spec"]["containers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|container| container["resources"].clone())
            .collect::<Vec<_>>()
    };
    // Webhooks are called in the order of their configurations' names.
    for name in ["a-injector", "z-injector"] {
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": name},
            "webhooks": [{
                "name": "inject.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "failurePolicy": "Ignore",
                "clientConfig": {"url": format!("https://127.0.0.1:{port}"), "caBundle": authority},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "mesh"}},
                "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}],
            }],
        });
        cluster.apply(&configuration.to_string());
        becomes(containers, &vec![json!({"requests": {"cpu": "30m"}}); 2]);
        cluster.kubectl(&format!("delete mutatingwebhookconfiguration {name}"), "").exits(0);
        becomes(|| containers().len(), &1);
    }
}

fn a_size_rule_stays_in_its_place(cluster: &Cluster) {
    cluster.namespace("team-a");
    cluster.namespace("team-b");
    let house = "match: {namespaces: [team-a]}, containers: [{set: {requests: {cpu: 100m}}, max: {limits: {memory: 1Gi}}}]";
    let team =
        "priority: 1000, containers: [{set: {requests: {cpu: 4, memory: 8Gi}, limits: {memory: none}}}]";
    enforce(
        cluster,
        &(rule("ClusterSizeRule", "house", house) + &rule("SizeRule", "team, namespace: team-a", team)),
    );
    let sized =
        |namespace| sizes(cluster, &pod(&format!("web, namespace: {namespace}"), "limits: {memory: 2Gi}"));
    assert_eq!(
        sized("team-a"),
        json!({"requests": {"cpu": "100m", "memory": "1Gi"}, "limits": {"memory": "1Gi"}})
    );
    assert_eq!(sized("team-b"), json!({"requests": {"memory": "2Gi"}, "limits": {"memory": "2Gi"}}));
}

fn profiles_size_pods_and_stackgres_may_come_later(cluster: &Cluster) {
    cluster.namespace("db");
    enforce(
        cluster,
        &rule(
            "SizeProfile",
            "small",
            "requests: {cpu: 0.5}, containers: {proxy: {requests: {cpu: {share: 10%}}}}",
        ),
    );
    let annotated = pod("db, namespace: db, annotations: {plimsoll.dev/profile: small}", "");
    assert_eq!(sizes(cluster, &annotated), json!({"requests": {"cpu": "500m"}}));

    enforce(
        cluster,
        &rule("SizeRule", "db, namespace: db", "profile: {kind: SGInstanceProfile, name: size-s}"),
    );
    let version = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}";
    let crd = format!(
        "group: stackgres.io, scope: Namespaced, names: {{kind: SGInstanceProfile, plural: sginstanceprofiles}}, versions: [{version}]"
    );
    cluster.apply(&object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "sginstanceprofiles.stackgres.io",
        &crd,
    ));
    cluster.kubectl("wait crd --all --for condition=Established", "").exits(0);
    cluster.apply(&object(
        "stackgres.io/v1",
        "SGInstanceProfile",
        "size-s, namespace: db",
        "cpu: '2', memory: 4Gi",
    ));
    let patroni = pod("db, namespace: db", "").replace("name: app", "name: patroni");
    becomes(|| sizes(cluster, &patroni)["limits"].take(), &json!({"cpu": "2", "memory": "4Gi"}));
}

fn bad_requests_are_refused(cluster: &Cluster, operator: &Operator) {
    let answer = cluster.file("answer");
    let post = format!(
        "--insecure --http1.1 -o {} -w %{{http_code}} --data-binary @- https://127.0.0.1:{}/mutate/pods",
        answer.display(),
        operator.port
    );
    for (body, status) in [
        ("{".into(), "400"),
        ("{}".into(), "400"),
        ("[".repeat(1 << 20), "400"),
        (" ".repeat(9 << 20), "413"),
    ] {
        assert_eq!(curl(&post, &body).stdout, status);
    }
    assert!(
        operator.has_metric("plimsoll_admission_reviews_total{webhook=\"pods\",outcome=\"malformed\"} 4")
    );
    assert_eq!(operator.get("/healthz"), "ok\n");
}
