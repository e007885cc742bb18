//! What the VerticalPodAutoscalers in an environment recommend.

use std::collections::BTreeMap;

use plimsoll_core::{Quantity, Resource, Span};
use plimsoll_manifest::read::Object;
use plimsoll_usage::{ContainerKey, Evidence, Measured, VpaTarget, time};
use plimsoll_yaml::{self as yaml, Node};

use crate::input::Input;
use crate::objects::each_object;
use crate::source::Source;

const KIND: &str = "VerticalPodAutoscaler";

/// `environments` are indices. `namespace` is for objects that name none, and `now` gives each autoscaler's age.
pub fn targets(input: &Input, environments: &[usize], namespace: &str, now: i64) -> Measured {
    let (mut measured, mut has_target) = (Measured::default(), BTreeMap::<_, bool>::new());
    let environments = environments.iter().filter_map(|index| input.environments.get(*index));
    let chunks = environments.flat_map(|each| each.members(&input.sources)).flat_map(Source::chunks);
    let chunks = chunks.chain(input.statuses.iter().flat_map(|text| yaml::split(text, Span::NONE.source)));
    each_object(chunks, &[KIND], namespace, |object| {
        if object.is("autoscaling.k8s.io", KIND) {
            *has_target.entry(object.id.clone()).or_default() |= add(object, now, &mut measured).is_some();
        }
    });
    let silent = has_target.into_iter().filter(|(_, has_target)| !has_target);
    measured.notes.extend(silent.map(|(id, _)| format!("{id} has no recommendation in its status")));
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
        let key = ContainerKey {
            namespace: object.id.namespace.clone(),
            kind: root.text_at("spec.targetRef.kind")?.into(),
            name: root.text_at("spec.targetRef.name")?.into(),
            container: container.text_at("containerName")?.into(),
        };
        let target = VpaTarget {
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
