//! What an evaluation needs in order to size workloads from measured use.

mod operated;
mod survey;
mod told;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use plimsoll_base::{Error, text};
use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::selector::Pattern;
use plimsoll_core::{Code, Finding, Form, ObjectRef, Workload};
use plimsoll_manifest::read::Object;
use plimsoll_usage::advice::{Advice, Brief, advise};
use plimsoll_usage::runtime::Runtime;
use plimsoll_usage::{MeasuredOwner, Policy, Tune, Tuning};
pub(crate) use survey::Survey;
use told::told;

/// Its environment, its object and its path there.
pub(crate) type WorkloadId = (String, MeasuredOwner, CompactString);

/// What was measured of one workload.
#[derive(Clone, Default)]
pub(crate) struct Briefing {
    pub containers: BTreeMap<CompactString, Brief>,
    /// The other owners that its pods had.
    pub owners: Vec<MeasuredOwner>,
}

#[derive(Clone, Default)]
pub struct Advisor {
    pub(crate) tunes: Vec<Tune>,
    pub(crate) briefings: HashMap<WorkloadId, Briefing>,
    /// By environment.
    pub(crate) surveys: HashMap<String, Arc<Survey>>,
}

fn name(object: &ObjectRef) -> String {
    format!("{}/{}", object.namespace, object.name)
}

impl Advisor {
    /// The workload whose template `workload` runs, as a Rollout with a `workloadRef` does.
    pub(crate) fn template(&self, environment: &str, workload: &Workload) -> Option<&MeasuredOwner> {
        self.surveys
            .get(environment)?
            .templates
            .get(&MeasuredOwner::of(&workload.object))
            .filter(|_| workload.form == Form::Derived)
    }

    /// A template has one piece of advice, whoever runs it.
    pub(crate) fn id(&self, environment: &str, workload: &Workload) -> WorkloadId {
        match self.template(environment, workload) {
            Some(owner) => (environment.into(), owner.clone(), "spec.template".into()),
            None => (environment.into(), MeasuredOwner::of(&workload.object), workload.path.clone()),
        }
    }

    pub(crate) fn brief(
        &mut self,
        environment: &str,
        workload: &Workload,
        container: &str,
    ) -> Option<&mut Brief> {
        let id = self.id(environment, workload);
        self.briefings.get_mut(&id)?.containers.get_mut(container)
    }

    /// A misspelt name would leave unprotected the workload that it was to protect.
    pub(crate) fn expect_matches<'a>(
        &self,
        objects: impl Iterator<Item = &'a ObjectRef>,
    ) -> Result<(), Error> {
        let names: Vec<String> = objects.map(name).collect();
        let mut patterns = self.tunes.iter().filter_map(|tune| tune.workloads.as_ref());
        let Some(Pattern(unused)) = patterns.find(|each| !names.iter().any(|name| each.matches(name))) else {
            return Ok(());
        };
        let help = text::did_you_mean(unused, names.iter().map(String::as_str))
            .unwrap_or("name one that `plimsoll show` lists".into());
        Err(Error::new(format!("--tune names `{unused}`, and no workload matches it"), help))
    }

    pub(crate) fn policy(&self, object: &ObjectRef, annotation: &Tuning) -> Policy {
        let name = name(object);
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
        let text = annotation.map_or(Some(""), plimsoll_yaml::Node::text);
        let policy =
            match text.ok_or_else(|| format!("{} must be text", Tuning::ANNOTATION)).and_then(str::parse) {
                Ok(tuning) => self.policy(&object.id, &tuning),
                Err(message) => {
                    let span = annotation.map_or(object.span, plimsoll_yaml::Node::span);
                    let help = "write settings such as `cpu-percentile=99, memory-margin=25%`, or `off`";
                    findings
                        .push(Finding::new(Code::InvalidValue, span, message).about(&object.id).help(help));
                    Policy { is_off: true, ..Policy::default() }
                }
            };
        let found = self.briefings.get(&self.id(environment, workload)).zip(self.surveys.get(environment));
        let Some((briefing, survey)) = found else {
            return advise(workload, context, &BTreeMap::new(), &policy);
        };

        let (mut context, operated) = (context.clone(), operated::autoscaler(object, workload));
        let template = MeasuredOwner::of(&object.id);
        let runners = survey.templates.iter().filter(|(_, of)| **of == template).map(|(runner, _)| runner);
        let others = briefing.owners.iter().chain(runners).chain(self.template(environment, workload));
        for scaler in others.flat_map(|owner| survey.autoscalers_of(owner)).chain(&operated) {
            if context.horizontal.iter().all(|known| known.object != scaler.object) {
                context.horizontal.push(scaler);
            }
        }
        let mut briefs = briefing.containers.clone();
        for container in &workload.pod.containers {
            let Some(brief) = briefs.get_mut(&container.name) else { continue };
            brief.runtime = Runtime::of(container, &told(object, workload, container, survey));
        }
        match self.template(environment, workload) {
            Some(_) => {
                advise(&Workload { form: Form::Template, ..workload.clone() }, &context, &briefs, &policy)
            }
            None => advise(workload, &context, &briefs, &policy),
        }
    }
}
