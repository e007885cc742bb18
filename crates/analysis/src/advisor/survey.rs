//! What an environment's other objects say about a workload: its ConfigMaps, and who runs and scales its pods.

use std::collections::{BTreeMap, HashMap};

use compact_str::CompactString;
use plimsoll_core::autoscaler::HorizontalScaler;
use plimsoll_core::{Pod, Workload};
use plimsoll_manifest::context::{Context, Home};
use plimsoll_manifest::read::Object;
use plimsoll_usage::{MeasuredOwner, runtime};

use crate::input::{Environment, Input};
use crate::objects::each_object;
use crate::source::Source;

/// One of these is in the text of each object that is read here.
const WORDS: [&str; 5] =
    ["ConfigMap", "HorizontalPodAutoscaler", "ScaledObject", "workloadRef", "flagger.app"];

#[derive(Default)]
pub(crate) struct Survey {
    /// By namespace and name: the keys that may size a heap or a cache, as lines of text.
    pub config_maps: HashMap<(CompactString, CompactString), Vec<String>>,
    /// The owners of pods that are made from another's template, each with that other.
    pub templates: BTreeMap<MeasuredOwner, MeasuredOwner>,
    autoscalers: Context,
}

impl Survey {
    pub(crate) fn of(input: &Input, environment: &Environment, namespace: &str) -> Self {
        let mut survey = Self::default();
        let chunks = environment.members(&input.sources).flat_map(Source::chunks);
        each_object(chunks, &WORDS, namespace, |object| survey.add(object));
        survey.autoscalers.finish(None);
        survey
    }

    fn add(&mut self, object: &Object) {
        let (id, node) = (&object.id, object.node);
        let named = |reference: &str| {
            let reference = node.at(reference)?;
            let (kind, name) = (reference.text_at("kind")?.into(), reference.text_at("name")?.into());
            Some(MeasuredOwner { namespace: id.namespace.clone(), kind, name })
        };
        match (id.api_group.as_str(), id.kind.as_str()) {
            ("", "ConfigMap") => {
                let entries = node.entries_at("data").into_iter();
                let texts = entries.filter_map(|entry| {
                    // A key with a dot is a file, and any other is a variable.
                    let separator = if entry.name().contains('.') { '\n' } else { '=' };
                    Some(format!("{}{separator}{}", entry.name(), entry.value.text()?))
                });
                let texts = texts.filter(|text| runtime::may_declare(text));
                self.config_maps.entry((id.namespace.clone(), id.name.clone())).or_default().extend(texts);
            }
            ("argoproj.io", "Rollout") => {
                self.templates
                    .extend(named("spec.workloadRef").map(|template| (MeasuredOwner::of(id), template)));
            }
            // Flagger copies its target, and the copy takes the traffic.
            ("flagger.app", "Canary") => {
                let primary = |target: MeasuredOwner| {
                    (MeasuredOwner { name: target.name.clone() + "-primary", ..target.clone() }, target)
                };
                self.templates.extend(named("spec.targetRef").map(primary));
            }
            (_, "HorizontalPodAutoscaler" | "ScaledObject") => {
                _ = self.autoscalers.add(object, Home::Everywhere)
            }
            _ => {}
        }
    }

    pub(super) fn autoscalers_of(&self, owner: &MeasuredOwner) -> Vec<&HorizontalScaler> {
        self.autoscalers
            .for_workload(&Workload::new(owner.object(), Pod::default()), None, &mut Vec::new())
            .horizontal
    }
}
