//! `show --format json`

use std::collections::BTreeMap;

use plimsoll_capacity::fargate::Provisioned;
use plimsoll_core::{ObjectRef, Qos, Role, Side, Sizes, Span, Totals};
use serde::Serialize;

use super::ShowArgs;
use crate::commands::totals::Sums;
use crate::input::Skipped;
use crate::output::findings::JsonFinding;
use crate::session::Subject;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub workloads: Vec<&'a Workload>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub capacities: Vec<super::capacity::Json<'a>>,
    pub totals: Option<Sums>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<super::Stored<'a>>,
    pub findings: Vec<JsonFinding<'a>>,
    pub skipped: &'a [Skipped],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Workload {
    #[serde(flatten)]
    place: Option<Place>,
    object: ObjectRef,
    path: String,
    replicas: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    autoscaler: Option<Autoscaler>,
    qos: Option<Qos>,
    requests: Totals,
    limits: Totals,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod_level: Option<Block>,
    containers: Vec<Container>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assumptions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fargate: Option<Fargate>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Fargate {
    Fits(Provisioned),
    DoesNot { reason: &'static str },
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
}

#[derive(Serialize)]
struct Autoscaler {
    object: ObjectRef,
    min: Option<u64>,
    max: Option<u64>,
}

#[derive(Serialize)]
struct Container {
    name: String,
    r#type: Role,
    #[serde(flatten)]
    block: Block,
}

#[derive(Serialize)]
struct Block {
    requests: Totals,
    limits: Totals,
    #[serde(skip_serializing_if = "Option::is_none")]
    origins: Option<BTreeMap<String, Origin>>,
}

#[derive(Serialize)]
struct Origin {
    reason: String,
    #[serde(flatten)]
    place: Option<Place>,
}

pub(super) fn workload(subject: &Subject, args: &ShowArgs) -> Workload {
    let pod = &subject.sizing.after;
    let place =
        |span: Span| subject.sources.locate(span).map(|at| Place { file: at.file.into(), line: at.line });
    let block = |sizes: &Sizes, container: Option<&plimsoll_core::Container>| {
        let present = sizes
            .values()
            .map(|(side, resource, value)| (side.of(resource), value.origin.to_string(), value.span()));
        let removed = container.into_iter().flat_map(plimsoll_core::Container::removals);
        let origins =
            present.chain(removed.map(|(field, cause)| (field.clone(), cause.to_string(), cause.span)));
        let origins =
            origins.map(|(field, reason, span)| (field.to_string(), Origin { reason, place: place(span) }));
        Block {
            requests: sizes.amounts(Side::Request),
            limits: sizes.amounts(Side::Limit),
            origins: args.why.then(|| origins.collect()),
        }
    };
    let scaler = subject.workload_context.horizontal.first();
    Workload {
        place: place(subject.workload.span),
        object: subject.workload.object.clone(),
        path: subject.workload.path.to_string(),
        replicas: subject.workload.replicas.count(),
        autoscaler: scaler.map(|scaler| Autoscaler {
            object: scaler.object.clone(),
            min: scaler.min,
            max: scaler.max,
        }),
        assumptions: subject.workload.assumptions.clone(),
        fargate: args.fargate.then(|| {
            super::fargate::size(subject).map_or_else(|reason| Fargate::DoesNot { reason }, Fargate::Fits)
        }),
        qos: pod.qos(),
        requests: pod.requests(),
        limits: pod.limits(),
        pod_level: pod.pod_resources.as_deref().map(|pod_resources| block(pod_resources, None)),
        containers: pod
            .containers
            .iter()
            .map(|c| Container { name: c.name.to_string(), r#type: c.role, block: block(&c.sizes, Some(c)) })
            .collect(),
    }
}
