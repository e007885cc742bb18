//! What an evaluation needs in order to size workloads from measured use.

use std::collections::{BTreeMap, HashMap};

use compact_str::CompactString;
use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::selector::Pattern;
use plimsoll_core::{Code, Finding, ObjectRef, Workload};
use plimsoll_manifest::read::Object;
use plimsoll_usage::advice::{Advice, Brief, advise};
use plimsoll_usage::{Policy, Tuning};

/// Its environment, its object and its path there.
pub(crate) type WorkloadId = (String, ObjectRef, CompactString);

pub(crate) fn id(environment: &str, workload: &Workload) -> WorkloadId {
    (environment.into(), workload.object.clone(), workload.path.clone())
}

/// Settings from the command line.
#[derive(Clone, Debug)]
pub struct Tune {
    /// A pattern for `NAMESPACE/NAME`. With none they are for all workloads, and an annotation outranks them.
    pub workloads: Option<Pattern>,
    pub tuning: Tuning,
}

#[derive(Clone, Default)]
pub struct Advisor {
    pub(crate) tunes: Vec<Tune>,
    /// By container.
    pub(crate) briefs: HashMap<WorkloadId, BTreeMap<CompactString, Brief>>,
}

impl Advisor {
    pub(crate) fn policy(&self, object: &ObjectRef, annotation: &Tuning) -> Policy {
        let name = format!("{}/{}", object.namespace, object.name);
        let general = self.tunes.iter().filter(|tune| tune.workloads.is_none());
        let own =
            self.tunes.iter().filter(|tune| tune.workloads.as_ref().is_some_and(|each| each.matches(&name)));
        let mut policy = Policy::default();
        let tunings =
            general.map(|tune| &tune.tuning).chain([annotation]).chain(own.map(|tune| &tune.tuning));
        tunings.for_each(|tuning| tuning.apply(&mut policy));
        policy
    }

    pub(crate) fn advise(
        &self,
        environment: &str,
        object: &Object,
        workload: &Workload,
        context: &WorkloadContext,
        findings: &mut Vec<Finding>,
    ) -> Advice {
        let annotation = object.node.at("metadata.annotations").and_then(|all| all.get(Tuning::ANNOTATION));
        // YAML reads a bare `off` as false.
        let text = annotation.map_or("", |node| node.text().unwrap_or("off"));
        let policy = match text.parse() {
            Ok(tuning) => self.policy(&workload.object, &tuning),
            Err(message) => {
                let span = annotation.map_or(object.span, plimsoll_yaml::Node::span);
                let help = "write settings such as `cpu-percentile=99, memory-margin=25%`, or `off`";
                findings.push(Finding::new(Code::InvalidValue, span, message).about(&object.id).help(help));
                Policy { is_off: true, ..Policy::default() }
            }
        };
        let none = BTreeMap::new();
        advise(workload, context, self.briefs.get(&id(environment, workload)).unwrap_or(&none), &policy)
    }
}
