//! From a profile and a cluster's switches to the sizes of its pod.

use std::collections::BTreeMap;

use super::table::{INIT, MAIN, rounded};
use super::{Entries, Half, InstanceProfile};
use crate::{
    Code, Container, Finding, Origin, Pod, Quantity, Resource, ResourceList, Role, Side, SizeValue, Sizes,
    Span,
};

/// What a cluster says about its pod.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "StackGres has this many independent switches")]
pub struct Switches {
    /// Where findings about the pod point.
    pub span: Span,
    pub sidecars: Vec<&'static str>,
    /// The user's own containers and init containers, already under their `custom-` names.
    pub custom: Vec<Container>,
    /// `pods.resources.containers` and `initContainers`, by name and whether it is an init container.
    pub overrides: BTreeMap<(String, bool), Sizes>,
    /// `enableClusterLimitsRequirements`
    pub limits_for_all: bool,
    /// `disableResourcesRequestsSplitFromTotal`
    pub no_split: bool,
    /// `failWhenTotalIsHigher`
    pub fails_when_short: bool,
    /// `disablePatroniResourceRequirements`
    pub nothing_for_main: bool,
    /// `disableClusterResourceRequirements`
    pub nothing_for_others: bool,
}

/// The pod, with findings for a total that its sidecars use up.
pub fn pod(profile: &InstanceProfile, switches: &Switches) -> (Pod, Vec<Finding>) {
    let blank =
        |name: &str, role| Container { name: name.into(), role, span: switches.span, ..Container::default() };
    let built_in = [blank(INIT, Role::Init)]
        .into_iter()
        .chain(switches.sidecars.iter().map(|name| blank(name, Role::App)));
    let mut containers: Vec<Container> = built_in.chain(switches.custom.iter().cloned()).collect();
    containers.sort_by_key(|container| container.role == Role::App);
    for container in &mut containers {
        size_other(container, profile, switches);
    }
    let (mut main, mut findings) = (blank(MAIN, Role::App), Vec::new());
    if !switches.nothing_for_main {
        main.sizes = size_main(profile, switches, &containers, &mut findings);
    }
    containers.insert(containers.partition_point(|container| container.role != Role::App), main);
    (Pod { containers, ..Pod::default() }, findings)
}

/// The pod of the CronJob that makes backups. Its entry in the profile has the prefix `backup.`.
pub fn backup_pod(profile: &InstanceProfile, switches: &Switches) -> Pod {
    let mut container =
        Container { name: "backup.create-backup".into(), span: switches.span, ..Container::default() };
    size_other(&mut container, profile, switches);
    container.name = "create-backup".into();
    Pod { containers: vec![container], ..Pod::default() }
}

impl InstanceProfile {
    /// A value as it arrives in a pod, whose own text does not hold it.
    fn given(&self, value: &SizeValue, detail: &str) -> SizeValue {
        let how = if matches!(value.origin, Origin::Explained(..)) { ", filled in by StackGres" } else { "" };
        value.explained(&format!("SGInstanceProfile {}{how}{detail}", self.object.name))
    }

    fn all_given<'a>(&self, list: impl IntoIterator<Item = (&'a Resource, &'a SizeValue)>) -> ResourceList {
        list.into_iter().map(|(resource, value)| (resource.clone(), self.given(value, ""))).collect()
    }

    /// These limits, with their huge pages as requests too.
    fn with_limits(&self, limits: &ResourceList) -> Sizes {
        Sizes {
            requests: self.all_given(limits.iter().filter(|(resource, _)| resource.is_huge_pages())),
            limits: self.all_given(limits),
        }
    }
}

fn size_other(container: &mut Container, profile: &InstanceProfile, switches: &Switches) {
    let is_init = container.role != Role::App;
    let entries: fn(&Half) -> &Entries =
        if is_init { |half| &half.init_containers } else { |half| &half.containers };
    let [requests, limits] = Side::BOTH.map(|side| entries(profile.half(side)).get(container.name.as_str()));
    // A request or an override counts only if the limits have the same key.
    let Some(limits) = limits.filter(|_| !switches.nothing_for_others) else { return };
    container.sizes = if switches.limits_for_all { profile.with_limits(limits) } else { Sizes::default() };
    container.sizes.requests.extend(profile.all_given(requests.into_iter().flatten()));
    if let Some(overrides) = switches.overrides.get(&(container.name.to_string(), is_init)) {
        container.sizes.overlay(overrides, &SizeValue::clone);
    }
}

fn size_main(
    profile: &InstanceProfile,
    switches: &Switches,
    others: &[Container],
    findings: &mut Vec<Finding>,
) -> Sizes {
    let mut sizes = profile.with_limits(&profile.limits.own);
    let overridden =
        switches.overrides.get(&(MAIN.into(), false)).map(|sizes| sizes.requests.clone()).unwrap_or_default();
    for (resource, total) in
        profile.requests.own.iter().filter(|(resource, _)| !overridden.contains_key(resource))
    {
        let sidecars = others.iter().filter(|container| container.role == Role::App && !switches.no_split);
        let taken: Vec<_> = sidecars
            .filter_map(|container| Some((&container.name, container.sizes.requests.get(resource)?)))
            .collect();
        let terms: Vec<String> =
            taken.iter().map(|(name, value)| format!(" - {name} {}", value.amount)).collect();
        let subtraction = format!("{}{}", total.amount, terms.concat());
        let mut request =
            profile.given(total, &if terms.is_empty() { String::new() } else { format!(": {subtraction}") });
        request.amount = taken
            .iter()
            .fold(total.amount.clone(), |left, (_, value)| left.combine(&value.amount, |a, b| a - b));
        if let Some(left) = request.known() {
            request.amount = crate::Amount::Known(rounded(resource, left.max(Quantity::ZERO)));
            findings.extend(
                (!left.is_positive() && !terms.is_empty())
                    .then(|| starved(switches, resource, total, left, &subtraction)),
            );
        }
        sizes.requests.insert(resource.clone(), request);
    }
    for (resource, value) in overridden {
        let limit = value.explained("the override's request, which StackGres also takes as patroni's limit");
        sizes.limits.insert(resource.clone(), limit);
        sizes.requests.insert(resource, value);
    }
    sizes
}

fn starved(
    switches: &Switches,
    resource: &Resource,
    total: &SizeValue,
    left: Quantity,
    subtraction: &str,
) -> Finding {
    // StackGres rounds a shortfall of cpu up to whole cores before it tests it.
    let is_short = if resource.is_cpu() { left <= -Quantity::ONE } else { left.is_negative() };
    let finding = if switches.fails_when_short && is_short {
        let message = format!(
            "the sidecars request more {resource} than the total, so StackGres will not reconcile it"
        );
        Finding::new(Code::ProfileExhausted, switches.span.or(total.span()), message)
    } else {
        let message = format!("the sidecars use up the {resource} total, so patroni silently requests 0");
        Finding::new(Code::PatroniStarved, switches.span.or(total.span()), message)
    };
    let finding = if total.span().is_none() { finding } else { finding.related(total.span(), "the total") };
    finding
        .note(subtraction)
        .help("raise the total, turn sidecars off, or set `disableResourcesRequestsSplitFromTotal: true`")
}
