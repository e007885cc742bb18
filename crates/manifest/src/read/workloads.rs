//! Kubernetes's own workload kinds.

use plimsoll_core::placement::Volumes;
use plimsoll_core::{Ancestor, Code, Finding, Form, Replicas, Spanned, Workload, text};
use plimsoll_yaml::Node;

use super::object::api_group;
use super::placement::{VOLUMES, placement};
use super::sizes::{Dialect, SizeReader};
use super::strategy::strategy;
use super::values::is_on;
use super::volumes::claim;
use super::{Object, PodSite, pod};

pub(super) struct BuiltIn {
    api_group: &'static str,
    kind: &'static str,
    template: &'static str,
    /// Where the number of pods is. `None` for one on each node.
    replicas: Option<&'static str>,
    /// The controller that it makes to run its pods, if it does not run them itself.
    makes: Option<(&'static str, &'static str)>,
}

const fn built_in(api_group: &'static str, kind: &'static str, replicas: Option<&'static str>) -> BuiltIn {
    BuiltIn { api_group, kind, template: "spec.template", replicas, makes: None }
}

const REPLICAS: Option<&str> = Some("spec.replicas");

const BUILT_IN: [BuiltIn; 9] = [
    BuiltIn { makes: Some(("apps", "ReplicaSet")), ..built_in("apps", "Deployment", REPLICAS) },
    built_in("apps", "StatefulSet", REPLICAS),
    built_in("apps", "DaemonSet", None),
    built_in("apps", "ReplicaSet", REPLICAS),
    built_in("batch", "Job", Some("spec.parallelism")),
    BuiltIn {
        template: "spec.jobTemplate.spec.template",
        makes: Some(("batch", "Job")),
        ..built_in("batch", "CronJob", Some("spec.jobTemplate.spec.parallelism"))
    },
    BuiltIn { template: "", ..built_in("", "Pod", REPLICAS) },
    BuiltIn { template: "template", ..built_in("", "PodTemplate", REPLICAS) },
    built_in("", "ReplicationController", REPLICAS),
];

impl BuiltIn {
    pub(super) fn of(object: &Object) -> Option<&'static Self> {
        let group = if object.id.api_group == "extensions" { "apps" } else { &object.id.api_group };
        BUILT_IN.iter().find(|known| known.kind == object.id.kind && known.api_group == group)
    }

    pub(super) fn read(
        &self,
        object: &Object,
        is_patch: bool,
        findings: &mut Vec<Finding>,
    ) -> Option<PodSite> {
        let template = object.node.at(self.template)?;
        let spec = template.get("spec")?;
        // A workload cannot be applied without its images, so one that lacks any is a patch.
        let lacks_image = || spec.items_at("containers").any(|container| container.get("image").is_none());
        let form = match self.kind {
            _ if is_patch || has_patch_directive(object.node, spec) => Form::Patch,
            "Pod" => Form::Pod,
            _ if lacks_image() || spec.get("containers").is_none() => Form::Patch,
            _ => Form::Template,
        };
        let dialect = if form == Form::Patch { Dialect::Overlay } else { Dialect::Server };
        let path = object.path.join(self.template);
        let mut site = pod::read(object, spec, &path.join("spec"), &mut SizeReader { dialect, findings });
        let templates = object.node.items_at("spec.volumeClaimTemplates");
        site.workload
            .claims
            .extend(templates.map(|template| claim(template, &mut SizeReader { dialect, findings })));
        findings.extend(self.misplaced_blocks(object.node));

        pod::add_metadata(&mut site, template.get("metadata"));
        let workload = &mut site.workload;
        workload.form = form;
        workload.path = self.template.into();
        if form != Form::Patch {
            self.add_controller_labels(object, workload);
        }
        workload.is_held_back = is_held_back(object.node);
        workload.placement = placement(spec, workload);
        workload.strategy = strategy(object.node, self.kind);
        for template in object.node.items_at("spec.volumeClaimTemplates") {
            // With the empty class, a claim takes a volume that exists.
            let is_given = template.text_at("spec.storageClassName") == Some("");
            let placement = &mut workload.placement;
            placement.volumes = placement.volumes.max(if is_given { Volumes::Given } else { Volumes::Made });
            placement.not_modelled.push(VOLUMES);
        }
        workload.replicas =
            self.replicas.map_or(Replicas::PerNode.into(), |path| replicas(object.node.at(path)));
        workload.replicas.value = self.running(object, workload.replicas.value);
        workload.lineage = lineage(object, self.makes);
        (!workload.pod.containers.is_empty()).then_some(site)
    }

    /// The labels that its controller puts on each pod, so that a rule matches a file as it does the pod.
    fn add_controller_labels(&self, object: &Object, workload: &mut Workload) {
        const JOB: [&str; 5] = [
            "batch.kubernetes.io/job-completion-index",
            "batch.kubernetes.io/controller-uid",
            "controller-uid",
            "batch.kubernetes.io/job-name",
            "job-name",
        ];
        let job = |key| object.node.at(self.template.strip_suffix(".template")?)?.get(key);
        workload.generated_labels = match self.kind {
            "Deployment" => &["pod-template-hash"],
            "DaemonSet" => &["controller-revision-hash", "pod-template-generation"],
            "StatefulSet" => &[
                "controller-revision-hash",
                "statefulset.kubernetes.io/pod-name",
                "apps.kubernetes.io/pod-index",
            ],
            "Job" | "CronJob" => {
                let is_indexed = job("completionMode").and_then(Node::text) == Some("Indexed");
                let is_manual = job("manualSelector").and_then(Node::as_bool) == Some(true);
                &JOB[usize::from(!is_indexed)..if is_manual { 1 } else { JOB.len() }]
            }
            _ => &[],
        };
        if self.kind == "Job" && object.node.at("metadata.name").is_some() {
            for key in workload.generated_labels.iter().filter(|key| key.ends_with("job-name")) {
                workload.labels.entry((*key).into()).or_insert_with(|| object.id.name.clone());
            }
        }
    }

    /// A Job runs no more pods than it has completions, and none while it is suspended. A pod that has ended takes no room.
    fn running(&self, object: &Object, written: Replicas) -> Replicas {
        let has_ended =
            self.kind == "Pod" && matches!(object.node.text_at("status.phase"), Some("Succeeded" | "Failed"));
        let job = self
            .template
            .strip_suffix(".template")
            .filter(|_| self.api_group == "batch")
            .and_then(|spec| object.node.at(spec));
        let is_suspended = job.is_some() && is_on(object.node, "spec.suspend");
        match (written, job.and_then(|job| job.get("completions")?.as_count())) {
            _ if has_ended || is_suspended => Replicas::Count(0),
            (Replicas::Count(count), Some(completions)) => Replicas::Count(count.min(completions)),
            _ => written,
        }
    }

    /// `resources` on the way to the pod's spec, where Kubernetes has no such key.
    fn misplaced_blocks(&self, object: Node) -> Vec<Finding> {
        let levels = self.template.split('.').filter(|key| !key.is_empty()).scan(object, |node, key| {
            *node = node.get(key)?;
            Some(*node)
        });
        let misplaced = levels.chain([object]).filter_map(|node| node.entry("resources"));
        misplaced
            .map(|entry| {
                let message = format!("a {} has no `resources` at this level", self.kind);
                Finding::new(Code::UnknownField, entry.key.span(), message).help("move it into a container")
            })
            .collect()
    }
}

/// A paused Deployment, a suspended Job, or a StatefulSet whose partition keeps some pods at the old template.
fn is_held_back(object: Node) -> bool {
    let switch = if object.text_at("kind") == Some("Job") { "spec.suspend" } else { "spec.paused" };
    is_on(object, switch)
        || object.at("spec.updateStrategy.rollingUpdate.partition").and_then(Node::as_count) > Some(0)
}

/// A kind that its API lacks, and that is nearly one which bears on sizes. It would be passed over in silence.
pub(super) fn misspelt_kind(object: &Object) -> Option<Finding> {
    let others = [
        ("", "LimitRange"),
        ("", "ResourceQuota"),
        ("autoscaling", "HorizontalPodAutoscaler"),
        ("helm.toolkit.fluxcd.io", "HelmRelease"),
        ("kustomize.toolkit.fluxcd.io", "Kustomization"),
        ("argoproj.io", "Application"),
        ("argoproj.io", "ApplicationSet"),
    ];
    let known = BUILT_IN.iter().map(|known| (known.api_group, known.kind)).chain(others);
    let written = object.id.kind.as_str();
    // Most objects are of other kinds, and comparing lengths and initials rules those out quickly.
    let trimmed = written.trim();
    let is_alike = |kind: &str| {
        kind.len().abs_diff(trimmed.len()) <= 2
            && trimmed.get(..1).is_some_and(|initial| initial.eq_ignore_ascii_case(&kind[..1]))
    };
    let kinds =
        known.filter(|(group, kind)| is_alike(kind) && *group == object.id.api_group).map(|(_, kind)| kind);
    let meant = text::closest(trimmed, kinds).filter(|meant| *meant != written)?;
    let message = format!("{} has no kind `{}`", object.api_version, text::shortened(written));
    let finding = Finding::new(Code::InvalidValue, object.node.get("kind")?.span(), message);
    Some(finding.help(format!("did you mean `{meant}`?")).replace_with(meant))
}

/// Whether a strategic merge patch's `$patch` stands on the object, a container or its sizes.
pub(crate) fn has_patch_directive(object: Node, spec: Node) -> bool {
    let containers = spec.items_at("containers").chain(spec.items_at("initContainers"));
    let mut levels = containers
        .flat_map(|container| [Some(container), container.get("resources")])
        .flatten()
        .chain([object, spec]);
    levels.any(|node| node.get("$patch").is_some())
}

pub(crate) fn replicas(node: Option<Node>) -> Spanned<Replicas> {
    node.map_or(Replicas::Unset.into(), |node| Spanned {
        value: node.as_count().map_or(Replicas::Unknown, Replicas::Count),
        span: node.span(),
    })
}

/// The object, the owners that it names, and what the cluster will make from it, down to the pod.
pub(crate) fn lineage(object: &Object, makes: Option<(&str, &str)>) -> Vec<Ancestor> {
    let id = &object.id;
    let is_generated = object.node.at("metadata.name").is_none();
    let mut lineage = Vec::with_capacity(3);
    lineage.push(ancestor(&id.api_group, &id.kind, &id.name, is_generated));
    for owner in object.node.items_at("metadata.ownerReferences") {
        let [api_version, kind, name] =
            ["apiVersion", "kind", "name"].map(|key| owner.text_at(key).unwrap_or_default());
        lineage.push(ancestor(api_group(api_version), kind, name, false));
        // A Deployment names its ReplicaSets by the hash that it also puts on their pods.
        let hash = object.node.at("metadata.labels").and_then(|labels| labels.text_at("pod-template-hash"));
        if let Some(deployment) = hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-')) {
            lineage.push(ancestor("apps", "Deployment", deployment, false));
        }
        if let Some(cron_job) =
            scheduling_cron_job(name).filter(|_| (api_version, kind) == ("batch/v1", "Job"))
        {
            lineage.push(ancestor("batch", "CronJob", cron_job, false));
        }
    }
    if let Some(terraform) = terraform_of_runner(object) {
        lineage.push(ancestor("infra.contrib.fluxcd.io", "Terraform", terraform, false));
    }
    if !object.is("", "Pod") {
        let prefix = if is_generated { id.name.clone() } else { id.name.clone() + "-" };
        lineage.extend(offspring(makes, &prefix));
    }
    lineage
}

/// The same for a workload of the `apps` group that is known only by its kind and name.
pub(crate) fn named_lineage(kind: &str, name: &str) -> Vec<Ancestor> {
    let makes = BUILT_IN.iter().find(|known| known.kind == kind).and_then(|known| known.makes);
    [ancestor("apps", kind, name, false)].into_iter().chain(offspring(makes, &format!("{name}-"))).collect()
}

fn offspring(makes: Option<(&str, &str)>, prefix: &str) -> impl Iterator<Item = Ancestor> {
    makes.into_iter().chain([("", "Pod")]).map(move |(group, kind)| ancestor(group, kind, prefix, true))
}

fn ancestor(api_group: &str, kind: &str, name: &str, is_generated: bool) -> Ancestor {
    Ancestor { api_group: api_group.into(), kind: kind.into(), name: name.into(), is_generated }
}

/// A CronJob names each Job by its scheduled minute since 1970. A date such as 20260131 is too small to be one.
fn scheduling_cron_job(job: &str) -> Option<&str> {
    const FROM_2019_TO_2084: std::ops::Range<u32> = 26_000_000..60_000_000;
    let (cron_job, minute) = job.rsplit_once('-')?;
    FROM_2019_TO_2084.contains(&minute.parse().ok()?).then_some(cron_job)
}

/// Before v0.16.5, tofu-controller gives a runner no owner reference.
fn terraform_of_runner<'d>(object: &Object<'d>) -> Option<&'d str> {
    let terraform = object.node.text_at("metadata.name")?.strip_suffix("-tf-runner")?;
    let label = object.node.at("metadata.labels")?.get("app.kubernetes.io/name")?.text();
    (object.is("", "Pod") && label == Some("tf-runner")).then_some(terraform)
}
