//! What the VerticalPodAutoscalers in an environment recommend.

use plimsoll_core::{Quantity, Resource};
use plimsoll_manifest::read::{Object, objects};
use plimsoll_usage::{Evidence, Key, Measured, Target, time};
use plimsoll_yaml::{self as yaml, Node};

use crate::input::{Environment, Input};

const KIND: &str = "VerticalPodAutoscaler";

/// `namespace` is for objects that name none, and `now` gives each autoscaler's age.
pub fn targets(input: &Input, environment: &Environment, namespace: &str, now: i64) -> Measured {
    let mut measured = Measured::default();
    let chunks = environment.members(&input.sources).flat_map(crate::source::Source::chunks);
    // Syntax errors are reported when the environment is evaluated.
    for document in chunks.filter(|chunk| chunk.text.contains(KIND)).flat_map(yaml::parse).flatten() {
        for object in objects(&document, namespace).iter().filter(|each| each.is("autoscaling.k8s.io", KIND))
        {
            if add(object, now, &mut measured).is_none() {
                measured.notes.push(format!("{} has no recommendation in its status", object.id));
            }
        }
    }
    measured
}

fn add(object: &Object, now: i64, measured: &mut Measured) -> Option<()> {
    let root = object.node;
    let has = |condition, status| {
        let mut all = root.items_at("status.conditions");
        all.any(|each| each.text_at("type") == Some(condition) && each.text_at("status") == Some(status))
    };
    let containers = root.at("status.recommendation.containerRecommendations")?;
    containers.items().next().filter(|_| !has("RecommendationProvided", "False"))?;
    let created = root.text_at("metadata.creationTimestamp").and_then(time::parse);
    for container in containers.items() {
        let key = Key {
            namespace: object.id.namespace.clone(),
            kind: root.text_at("spec.targetRef.kind")?.into(),
            name: root.text_at("spec.targetRef.name")?.into(),
            container: container.text_at("containerName")?.into(),
        };
        let target = Target {
            autoscaler: object.id.name.clone(),
            target: sizes(container.get("target")),
            upper_bound: sizes(container.get("upperBound")),
            days: created.map(|created| time::days(now - created)),
            is_unsure: has("LowConfidence", "True"),
        };
        measured.containers.insert(key, Evidence::Target(target.into()));
    }
    Some(())
}

fn sizes(list: Option<Node>) -> [Option<Quantity>; 2] {
    Resource::COMPUTE.map(|resource| list?.get(resource.as_str())?.scalar()?.to_text().parse().ok())
}
