//! What `check`, `show` and `render` predict, against what the API server does.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_core::Quantity;
use serde_json::Value;

use crate::cluster::Cluster;
use crate::generate::{Dice, stream};
use crate::support::{Folder, Run};

const NAMESPACES: usize = 30;
const PODS_IN_EACH: usize = 20;

/// A pod's QoS class, and each number by container and field.
pub(crate) type Sized = (String, BTreeMap<String, Quantity>);

fn numbers<'a>(containers: impl Iterator<Item = (&'a Value, &'a Value)>) -> BTreeMap<String, Quantity> {
    let mut numbers = BTreeMap::new();
    for (name, sizes) in containers {
        for side in ["requests", "limits"] {
            for (resource, amount) in sizes[side].as_object().into_iter().flatten() {
                numbers
                    .insert(format!("{name} {side}.{resource}"), amount.as_str().unwrap().parse().unwrap());
            }
        }
    }
    numbers
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The pods that the server accepts, by name.
pub(crate) fn stored(cluster: &Cluster, pods: &str) -> BTreeMap<String, Sized> {
    let output = cluster.each("create --dry-run=server -o json", pods).stdout;
    let values: Vec<Value> =
        serde_json::Deserializer::from_str(&output).into_iter().map(Result::unwrap).collect();
    let convert = |pod: &Value| {
        let containers = list(&pod["spec"]["initContainers"]).chain(list(&pod["spec"]["containers"]));
        let blocks = containers
            .map(|c| (&c["name"], &c["resources"]))
            .chain([(&Value::Null, &pod["spec"]["resources"])]);
        (text(&pod["metadata"]["name"]), (text(&pod["status"]["qosClass"]), numbers(blocks)))
    };
    values.iter().map(convert).collect()
}

/// The pods in the JSON of `show`, by name.
pub(crate) fn predicted(show: &Run) -> BTreeMap<String, Sized> {
    let convert = |pod: &Value| {
        let blocks =
            list(&pod["containers"]).map(|c| (&c["name"], c)).chain([(&Value::Null, &pod["podLevel"])]);
        (text(&pod["object"]["name"]), (text(&pod["qos"]), numbers(blocks)))
    };
    list(&show.json()["workloads"]).map(convert).collect()
}

fn named_in(run: &Run, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    list(&run.json()["findings"])
        .filter(|finding| is_wanted(finding))
        .map(|finding| text(&finding["object"]["name"]))
        .collect()
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_server_does_what_plimsoll_predicts() {
    let mut dice = Dice::new(1);
    let (mut context, mut pods, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    for namespace in (0..NAMESPACES).map(|index| format!("n{index}")) {
        context.extend(dice.namespace(&namespace));
        pods.extend((0..PODS_IN_EACH).map(|index| dice.pod(&format!("{namespace}-p{index}"), &namespace)));
        rules.extend(["a", "b"].map(|name| dice.rule(name, &namespace)));
    }
    let files =
        [("context.yaml", stream(&context)), ("pods.yaml", stream(&pods)), ("rules.yaml", stream(&rules))];
    let folder = Folder::with(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    let cluster = Cluster::start();
    cluster.each("create", &files[0].1).exits(0);
    cluster.awaits_quotas();
    cluster.kubectl(&format!("wait -n n{} serviceaccount/default --for create", NAMESPACES - 1), "").exits(0);

    let accepted = stored(&cluster, &files[1].1);
    let refused = named_in(&folder.run("check pods.yaml -r context.yaml --format json"), |finding| {
        finding["severity"] == "error"
    });
    assert!(
        accepted.len() > 200 && refused.len() > 100,
        "{} accepted, {} refused",
        accepted.len(),
        refused.len()
    );
    for (name, prediction) in predicted(&folder.run("show pods.yaml -r context.yaml --format json")) {
        assert_eq!(accepted.get(&name), Some(&prediction).filter(|_| !refused.contains(&name)), "{name}");
    }

    let with_rules = "pods.yaml -r context.yaml -r rules.yaml";
    let rendered = stored(&cluster, &folder.run(&format!("render {with_rules}")).exits(0).stdout);
    let plan = folder.run(&format!("plan {with_rules} --format json"));
    let short_of_the_rule =
        named_in(&plan, |finding| finding["code"] == "limit-range-refills" || finding["code"] == "put-back");
    let expected = predicted(&folder.run(&format!("show {with_rules} --format json")));
    let mut changed = 0;
    for (name, before) in &accepted {
        let after = rendered.get(name).unwrap_or_else(|| panic!("render made {name} invalid"));
        assert!(
            *after == expected[name] || short_of_the_rule.contains(name),
            "{name}: {after:?} is not {:?}",
            expected[name]
        );
        changed += usize::from(after != before);
    }
    assert!(changed > 100, "the rules changed only {changed} pods");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tools/e2e.sh"]
fn the_advice_for_dropping_replicas_keeps_the_pods() {
    let cluster = Cluster::start();
    let without = crate::support::deployment("");
    let with = without.replacen("spec:\n", "spec:\n  replicas: 4\n", 1);
    let handover = crate::support::object("apps/v1", "Deployment", "web", "replicas: 4");
    let replicas_after = |steps: &[(&str, &str)]| {
        for (flags, manifest) in steps {
            cluster.kubectl(&format!("apply {flags} -f -"), manifest).exits(0);
        }
        let replicas = cluster.kubectl("get deployment web -o jsonpath={.spec.replicas}", "").stdout;
        cluster.kubectl("delete deployment web", "").exits(0);
        replicas
    };
    assert_eq!(replicas_after(&[("", &with), ("", &without)]), "1");
    assert_eq!(replicas_after(&[("", &with), ("set-last-applied", &without), ("", &without)]), "4");
    let (apply, hand_over) = ("--server-side", "--server-side --field-manager=handover --validate=false");
    assert_eq!(replicas_after(&[(apply, &with), (apply, &without)]), "1");
    assert_eq!(replicas_after(&[(apply, &with), (hand_over, &handover), (apply, &without)]), "4");
}
