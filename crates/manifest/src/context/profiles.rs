//! The profiles of a run, by the names that rules, pods and clusters call them.

use std::collections::BTreeSet;
use std::path::Path;

use compact_str::CompactString;
use plimsoll_core::profile::{Profile, ProfileKind, ProfileRef};
use plimsoll_core::rules::Rule;
use plimsoll_core::stackgres::InstanceProfile;
use plimsoll_core::{Code, Finding, Spanned, Workload, text};

use super::folder_scoped::{FolderScoped, Home};
use crate::read::Object;

/// A kind, a namespace (empty for a SizeProfile) and a name.
type Key = (ProfileKind, CompactString, CompactString);

fn key(kind: ProfileKind, namespace: &str, name: &str) -> Key {
    (kind, if kind == ProfileKind::SizeProfile { "" } else { namespace }.into(), name.into())
}

#[derive(Default)]
pub struct Profiles {
    by_name: FolderScoped<Key, (Profile, Option<InstanceProfile>)>,
}

impl Profiles {
    pub(super) fn add(
        &mut self,
        profile: Profile,
        instance: Option<InstanceProfile>,
        object: &Object,
        home: Home,
    ) {
        let key = key(profile.kind, &object.id.namespace, &profile.name);
        self.by_name.add(key, (profile, instance), object, home);
    }

    /// A profile applies only where it is named, so one without variants can safely be seen from every folder.
    pub(super) fn finish(&mut self) {
        self.by_name.finish_by_name(|_, _| false);
    }

    /// Every SGInstanceProfile, in the order of the input.
    pub fn instances(&self) -> impl Iterator<Item = &InstanceProfile> {
        self.by_name.all().filter_map(|(_, instance)| instance.as_ref())
    }

    pub(crate) fn instance(
        &self,
        namespace: &str,
        name: &str,
        folder: Option<&Path>,
    ) -> Option<&InstanceProfile> {
        self.by_name.named(&key(ProfileKind::SGInstanceProfile, namespace, name), folder)?.1.as_ref()
    }

    pub(super) fn get(&self, wanted: &ProfileRef, namespace: &str) -> Option<&Profile> {
        self.by_name.named(&key(wanted.kind, namespace, &wanted.name), None).map(|(profile, _)| profile)
    }

    /// The profiles that a workload's rules and annotation name.
    pub(super) fn named(
        &self,
        workload: &Workload,
        rules: &[&Rule],
        folder: Option<&Path>,
        findings: &mut Vec<Finding>,
    ) -> Vec<&Profile> {
        let namespace = &workload.object.namespace;
        let annotated = workload.annotated_profile();
        let by_rules = rules.iter().filter_map(|rule| Some((rule.spec.profile.as_ref()?, Some(*rule))));
        let look_up = |(wanted, rule): (&ProfileRef, Option<&Rule>)| {
            let found = self.by_name.named(&key(wanted.kind, namespace, &wanted.name), folder);
            if found.is_none() {
                let missing = self.missing(wanted.kind, &wanted.name, namespace, rule.is_some());
                findings.extend(missing.map(|finding| {
                    finding.about(&rule.and_then(Rule::object).unwrap_or(workload.object.clone()))
                }));
            }
            found.map(|(profile, _)| profile)
        };
        by_rules.chain(annotated.iter().map(|wanted| (wanted, None))).filter_map(look_up).collect()
    }

    /// Unless it is needed, a profile may be in the cluster when the input holds none of its kind.
    pub(crate) fn missing(
        &self,
        kind: ProfileKind,
        name: &Spanned<String>,
        namespace: &str,
        is_needed: bool,
    ) -> Option<Finding> {
        let (_, home, _) = key(kind, namespace, "");
        let of_kind: BTreeSet<_> = self
            .by_name
            .keys()
            .filter(|known| known.0 == kind)
            .map(|known| (&known.1, known.2.as_str()))
            .collect();
        let names: Vec<&str> =
            of_kind.iter().filter(|(namespace, _)| **namespace == home).map(|(_, name)| *name).collect();
        let code =
            if is_needed || !of_kind.is_empty() { Code::MissingProfile } else { Code::ProfileNotGiven };
        let within = if home.is_empty() { String::new() } else { format!(" in namespace {home}") };
        let help = match (
            text::closest(name, names.iter().copied()),
            of_kind.iter().find(|(_, known)| *known == name.value),
        ) {
            (_, Some((other, _))) if **other != home => {
                format!("there is one in namespace {other}, but it must be in the pod's")
            }
            (_, Some(_)) => "it has variants in other folders; pass the right one with -r".into(),
            (Some(meant), _) => format!("did you mean `{meant}`?"),
            _ if names.is_empty() => "pass the profile with -r".into(),
            _ => format!(
                "pass it with -r, or name {}",
                text::list(names.iter().take(8).map(|name| format!("`{name}`")), "or")
            ),
        };
        let finding =
            Finding::new(code, name.span, format!("the input has no {kind} `{}`{within}", name.value))
                .help(help);
        (!text::is_placeholder(name)).then_some(finding)
    }
}
