//! `fit` against the real scheduler, quota sums against the real API server, and the page in a real browser.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::generate::{Dice, stream};
use crate::support::{Run, command, plimsoll, repository};

fn node(name: &str, labels: &Value, taints: &Value, allocatable: &Value) -> Value {
    let mut labels = labels.clone();
    labels["kubernetes.io/hostname"] = name.into();
    let status = json!({"capacity": allocatable, "allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints}, "status": status})
}

fn pod(name: &str, labels: &Value, spec: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": spec})
}

/// The server taints a new Node as not ready. Replacing it is quicker than waiting for the controller.
fn add_nodes(cluster: &Cluster, nodes: &[Value]) {
    cluster.each("create", &stream(nodes)).exits(0);
    let is_replaced = |_| cluster.each("replace", &stream(nodes)).status == 0;
    assert!((0..3).any(is_replaced));
}

/// Whether each pod has a node, once the scheduler has said so or refused it for all of them.
fn verdicts(cluster: &Cluster, expected: usize) -> BTreeMap<String, bool> {
    let deadline = Instant::now() + Duration::from_mins(3);
    loop {
        let pods = cluster.kubectl("get pods -o json", "").exits(0).json();
        let verdict = |pod: &Value| {
            Some((
                pod["metadata"]["name"].as_str()?.to_owned(),
                pod["status"]["conditions"].get(0)?["status"] == "True",
            ))
        };
        let verdicts: BTreeMap<_, _> = pods["items"].as_array().unwrap().iter().filter_map(verdict).collect();
        if verdicts.len() == expected {
            return verdicts;
        }
        assert!(
            Instant::now() < deadline,
            "the scheduler has seen only {} of {expected} pods",
            verdicts.len()
        );
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// A node, and one or two equal pods that may go to no other.
fn pair(dice: &mut Dice, id: &str) -> (Value, Vec<Value>) {
    let mut labels = json!({"pair": id, "disk": dice.pick(&["ssd", "hdd"]), "rank": dice.pick(&["1", "5"])});
    if dice.chance(70) {
        labels["topology.kubernetes.io/zone"] = id.into();
    }
    let taint = json!({"key": "k", "value": dice.pick(&["a", "b"]), "effect": dice.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"])});
    let allocatable = json!({"cpu": dice.pick(&["1", "1500m", "4"]), "memory": dice.pick(&["1G", "1Gi", "4Gi"]), "pods": dice.pick(&["1", "9", "9", "9"]), "example.com/gpu": dice.pick(&["0", "1", "2"])});
    let node = node(id, &labels, &if dice.chance(30) { json!([taint]) } else { json!([]) }, &allocatable);

    let mut sized = |name| json!({"name": name, "image": "app", "resources": {"requests": {"cpu": dice.pick(&["250m", "500m", "1"]), "memory": dice.pick(&["256Mi", "500M", "1Gi"])}}});
    let (mut app, mut init) = (sized("app"), sized("init"));
    if dice.chance(20) {
        app["resources"]["limits"] = json!({"example.com/gpu": 1});
    }
    if dice.chance(20) {
        app["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
    }
    if dice.chance(50) {
        init["restartPolicy"] = "Always".into();
    }
    let mut spec = json!({"containers": [app], "initContainers": if dice.chance(30) { json!([init]) } else { json!([]) }, "nodeSelector": {"pair": id}});
    let tolerations = [
        json!({"operator": "Exists"}),
        json!({"key": "k", "value": "a"}),
        json!({"key": "k", "operator": "Exists", "effect": "NoSchedule"}),
        json!({"key": "other", "operator": "Exists"}),
    ];
    spec["tolerations"] = json!([tolerations[dice.pick(&[0, 1, 2, 3])]]);
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    if dice.chance(35) {
        let (key, operator, values) = dice.pick(&[
            ("disk", "In", &["ssd"][..]),
            ("disk", "NotIn", &["ssd"]),
            ("gone", "NotIn", &["x"]),
            ("disk", "Exists", &[]),
            ("disk", "DoesNotExist", &[]),
            ("rank", "Gt", &["1"]),
            ("rank", "Lt", &["5"]),
        ]);
        spec["affinity"]["nodeAffinity"][required] = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]});
    }
    let mut term = json!({"labelSelector": {"matchLabels": {"pair": id}}, "topologyKey": dice.pick(&["kubernetes.io/hostname", "topology.kubernetes.io/zone"])});
    if dice.chance(20) {
        spec["affinity"]["podAntiAffinity"][required] = json!([term]);
    } else if dice.chance(25) {
        (term["maxSkew"], term["minDomains"], term["whenUnsatisfiable"]) =
            (1.into(), dice.pick(&[1, 2]).into(), "DoNotSchedule".into());
        spec["topologySpreadConstraints"] = json!([term]);
    }
    (
        node,
        (0..dice.pick(&[1, 2]))
            .map(|copy| pod(&format!("{id}-{copy}"), &json!({"pair": id}), &spec))
            .collect(),
    )
}

fn by_pair<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name.split('-').next().unwrap()).or_default() += 1);
    counts
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_scheduler_agrees_on_300_pairs() {
    let mut dice = Dice::new(1);
    let (nodes, pods): (Vec<Value>, Vec<Vec<Value>>) =
        (0..300).map(|index| pair(&mut dice, &format!("n{index}"))).unzip();
    let (pods, cluster) = (pods.concat(), Cluster::start());
    add_nodes(&cluster, &nodes);
    cluster.each("create", &stream(&pods)).exits(0);
    let verdicts = verdicts(&cluster, pods.len());
    let theirs = by_pair(verdicts.iter().filter(|(_, has_node)| !**has_node).map(|(name, _)| name.as_str()));
    assert!((80..220).contains(&theirs.len()), "{} pairs have a pod without a node", theirs.len());

    let report =
        Run::of(&mut cluster.aim(command(&repository(), "fit - --live --format json")), &stream(&pods))
            .exits(1)
            .json();
    assert_eq!(
        by_pair(
            report["unplaced"]
                .as_array()
                .unwrap()
                .iter()
                .map(|left| left["object"]["name"].as_str().unwrap())
        ),
        theirs
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_scheduler_needs_the_nodes_that_fit_expects() {
    let mut dice = Dice::new(1);
    let mut sized = |index| {
        let requests = json!({"cpu": dice.pick(&["100m", "250m", "500m", "1", "2"]), "memory": dice.pick(&["256Mi", "1Gi", "2Gi", "4Gi", "8Gi"])});
        pod(
            &format!("p{index}"),
            &json!({}),
            &json!({"containers": [{"name": "app", "image": "app", "resources": {"requests": requests}}]}),
        )
    };
    let pods = stream(&(0..200).map(&mut sized).collect::<Vec<_>>());
    let allocatable = json!({"cpu": "8", "memory": "32Gi", "pods": "110"});
    let capacity = crate::support::rule(
        "ClusterCapacity",
        "c",
        &format!("pools: [{{name: a, machine: {{allocatable: {allocatable}}}, autoscale: {{}}}}]"),
    );
    let pool =
        plimsoll("fit - --format json", &(pods.clone() + &capacity)).exits(0).json()["pools"][0].take();
    let [packed, expected] = ["fewestNodes", "nodes"].map(|key| pool[key].as_u64().unwrap());

    let cluster = Cluster::start();
    let numbered = |index| node(&format!("n{index}"), &json!({}), &json!([]), &allocatable);
    add_nodes(&cluster, &(0..packed).map(numbered).collect::<Vec<_>>());
    cluster.each("create", &pods).exits(0);
    // As an autoscaler would, add a node for as long as pods wait. Made anew, they are tried again at once.
    let mut needed = packed;
    loop {
        let waiting: BTreeSet<String> = verdicts(&cluster, 200)
            .into_iter()
            .filter(|(_, has_node)| !has_node)
            .map(|(name, _)| format!("\"{name}\""))
            .collect();
        if waiting.is_empty() {
            break;
        }
        let again: Vec<&str> =
            pods.split_inclusive("}\n").filter(|pod| waiting.iter().any(|name| pod.contains(name))).collect();
        cluster.kubectl("delete --wait=false -f -", &again.concat()).exits(0);
        add_nodes(&cluster, &[numbered(needed)]);
        cluster.each("create", &again.concat()).exits(0);
        needed += 1;
        assert!(
            needed <= packed * 3 / 2,
            "the scheduler needs over half as many nodes again as the {packed} packed"
        );
    }
    println!("200 pods: packed onto {packed} nodes, expected on {expected}, scheduled onto {needed}");
    assert!(needed.abs_diff(expected) <= 2, "{needed} nodes for the {expected} expected");
}

fn replay(trial: &[&str], answers: &str) {
    let mut python = Command::new("python3");
    python.current_dir(repository()).env("PLIMSOLL", env!("CARGO_BIN_EXE_plimsoll"));
    let answers = format!("crates/plimsoll/tests/e2e/{answers}");
    Run::of(python.arg("-B").args(trial).args(["--replay", &answers]), "").exits(0);
}

/// The file has how many pods kube-scheduler 1.34.3 left Pending for each of the trial's seeds.
#[test]
#[ignore = "needs Python: run tools/e2e.sh"]
fn verdicts_agree_with_what_the_scheduler_did() {
    replay(&["tools/scheduler_trial.py"], "scheduler-answers.csv");
}

/// The file has the nodes that Karpenter 1.14.1 ended with on its kwok provider, with its waits shortened.
#[test]
#[ignore = "needs Python: run tools/e2e.sh"]
fn nodes_agree_with_what_karpenter_did() {
    replay(&["tools/autoscaler_trial.py", "karpenter"], "karpenter-answers.jsonl");
}

/// The file has the nodes that the cluster autoscaler 1.35.0 ended with on its kwok provider, with its waits shortened.
#[test]
#[ignore = "needs Python: run tools/e2e.sh"]
fn nodes_agree_with_what_the_cluster_autoscaler_did() {
    replay(&["tools/autoscaler_trial.py", "cluster-autoscaler"], "cluster-autoscaler-answers.jsonl");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_server_agrees_on_100_quotas() {
    let (mut dice, mut context, mut pods) = (Dice::new(2), Vec::new(), Vec::new());
    for name in (0..100).map(|index| format!("n{index}")) {
        let object = |kind, own: &str, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": own, "namespace": name}, "spec": spec});
        let (key, hard) = dice.pick(&[
            ("cpu", "2"),
            ("requests.cpu", "2500m"),
            ("limits.cpu", "5"),
            ("requests.memory", "1Gi"),
            ("limits.memory", "4G"),
            ("pods", "2"),
            ("requests.example.com/gpu", "0"),
        ]);
        let scopes = if key.contains('/') {
            &[][..]
        } else {
            dice.pick(&[&[][..], &[], &["NotBestEffort"], &["Terminating"], &["NotTerminating"]])
        };
        context.extend([
            object("Namespace", &name, json!({})),
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "app", "namespace": name}}),
            object("LimitRange", "r", json!({"limits": [{"type": "Container", "default": {"cpu": "2", "memory": "2Gi"}, "defaultRequest": {"cpu": "100m", "memory": "64Mi"}}]})),
            object("ResourceQuota", "q", json!({"hard": {key: hard}, "scopes": scopes})),
        ]);
        let is_valid =
            |pod: &Value| plimsoll("check -", &stream([pod, &context[context.len() - 2]])).status == 0;
        pods.extend((0..).map(|index| dice.pod(&format!("p{index}"), &name)).filter(is_valid).take(3));
    }
    for pod in &mut pods {
        pod["spec"]["serviceAccountName"] = "app".into();
    }
    let cluster = Cluster::start();
    cluster.each("create", &stream(&context)).exits(0);
    cluster.awaits_quotas();
    let refusals = cluster.each("create", &stream(&pods)).stderr;
    assert!(
        refusals.lines().all(|line| line.contains("exceeded quota") || line.starts_with("Warning")),
        "{refusals}"
    );

    let listed =
        cluster.kubectl("get pods --all-namespaces -o jsonpath={.items[*].metadata.namespace}", "").stdout;
    let created = by_pair(listed.split(' '));
    let theirs: BTreeSet<String> = (0..100)
        .map(|index| format!("n{index}"))
        .filter(|name| created.get(name.as_str()) != Some(&3))
        .collect();
    assert!((20..80).contains(&theirs.len()), "{} quotas are exceeded", theirs.len());
    let report = plimsoll("check - --format json", &stream(context.iter().chain(&pods))).json();
    let exceeded =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["code"] == "quota-exceeded");
    assert_eq!(
        exceeded
            .map(|finding| finding["object"]["namespace"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>(),
        theirs
    );
}
