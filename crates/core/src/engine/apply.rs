//! Merges the matching rules and applies them to each container.

use std::collections::BTreeSet;

use super::Hindrance;
use crate::autoscaler::VerticalScaler;
use crate::rules::{Directive, Rule, Setting, Verb, ZeroLimits, resolve};
use crate::{Action, Cause, Container, Form, Pod, Quantity, Resource, Side, Sizes, Workload};

/// `pod` with `rules` applied, whether or not the server would take the result.
pub(super) fn apply(
    workload: &Workload,
    pod: &Pod,
    rules: &[&Rule],
    vertical: &[&VerticalScaler],
    hindrances: &mut Vec<Hindrance>,
) -> Pod {
    let mut sized = pod.clone();
    let zero_limits = rules.iter().find_map(|rule| Some((rule, rule.spec.zero_limits?)));
    let remove_zeros = zero_limits.filter(|(_, choice)| choice.value == ZeroLimits::Remove);
    let remove_zeros = remove_zeros.map(|(rule, choice)| rule.cause(Action::RemoveZeroLimit, choice.span));

    let directives: Vec<_> =
        pod.containers.iter().map(|container| directives_for(container, rules)).collect();
    if pod.has_budget() {
        let cause = directives.iter().flatten().next().map(|directive| directive.cause.clone());
        hindrances.extend(cause.map(Hindrance::PodLevel));
        return sized;
    }
    for (index, (container, directives)) in sized.containers.iter_mut().zip(directives).enumerate() {
        if let Some(cause) = &remove_zeros {
            remove_zero_limits(container, cause);
        }
        size_container(container, index, directives, vertical, hindrances);
        if workload.form == Form::Fragment {
            keep_only_held(container, &workload.pod.containers[index].sizes, &pod.containers[index].sizes);
        }
    }
    sized
}

/// Everything that the rules say about a container, highest first.
fn directives_for<'a>(container: &Container, rules: &[&'a Rule]) -> Vec<Directive<'a>> {
    let entries =
        rules.iter().flat_map(|rule| rule.spec.containers.iter().rev().map(move |entry| (*rule, entry)));
    let mut directives = Vec::new();
    for (rank, (rule, entry)) in entries.enumerate().filter(|(_, (_, entry))| entry.matches(container)) {
        let blocks = [
            (Verb::Set, Action::Set, &entry.set),
            (Verb::Default, Action::Default, &entry.default),
            (Verb::Min, Action::Min, &entry.min),
            (Verb::Max, Action::Max, &entry.max),
        ];
        for (verb, action, settings) in blocks {
            directives.extend(settings.iter().map(|(side, resource, setting)| {
                let cause = rule.cause(action.clone(), setting.span);
                Directive { verb, side, resource, setting: setting.value, cause, scope: &rule.scope, rank }
            }));
        }
    }
    directives
}

fn size_container(
    container: &mut Container,
    index: usize,
    mut directives: Vec<Directive>,
    vertical: &[&VerticalScaler],
    hindrances: &mut Vec<Hindrance>,
) {
    directives.sort_by_key(|directive| directive.resource);
    for directives in directives.chunk_by(|a, b| a.resource == b.resource) {
        let resource = directives[0].resource;
        let field = Side::Request.of(resource);
        let had_request = container.sizes.requests.contains_key(resource);
        let owner = vertical.iter().position(|scaler| scaler.controls(container, resource));
        resolve(container, resource, directives, owner.is_some());

        let is_in_effect = |d: &&Directive| d.verb == Verb::Set || (d.verb == Verb::Default && !had_request);
        let Some(wish) = directives.iter().filter(|d| d.side == Side::Request).find(is_in_effect) else {
            continue;
        };
        let cause = wish.cause.clone();
        if let Some(scaler) = owner {
            hindrances.push(Hindrance::Autoscaled { container: index, field, scaler, cause });
        } else if wish.verb == Verb::Set
            && wish.setting == Setting::None
            && container
                .sizes
                .limits
                .get(resource)
                .is_some_and(|limit| container.sizes.requests.get(resource) == Some(limit))
        {
            hindrances.push(Hindrance::RequestCopied { container: index, field, cause });
        }
    }
}

fn remove_zero_limits(container: &mut Container, cause: &Cause) {
    let is_zero =
        |sizes: &Sizes, side, resource: &Resource| sizes.known(side, resource) == Some(Quantity::ZERO);
    let limited: Vec<Resource> = container.sizes.limits.keys().cloned().collect();
    for resource in limited {
        // These resources cannot have a request without a limit.
        let sides: &[Side] = if resource.is_exclusive() { &Side::BOTH } else { &[Side::Limit] };
        if sides.iter().all(|side| is_zero(&container.sizes, *side, &resource)) {
            for side in sides {
                container.sizes.put(*side, &resource, None);
                container.removed.push((side.of(&resource), cause.clone()));
            }
        }
    }
}

/// Undoes what the rules gave a patch that it did not hold.
fn keep_only_held(container: &mut Container, held: &Sizes, before: &Sizes) {
    let resources: BTreeSet<Resource> = container.sizes.resources().into_iter().cloned().collect();
    for resource in &resources {
        if !held.limits.contains_key(resource) {
            container.sizes.put(Side::Limit, resource, None);
        }
        if !held.requests.contains_key(resource) {
            let limit = container.sizes.limits.get(resource);
            let unchanged = before.requests.get(resource).filter(|request| Some(*request) == limit);
            let request = unchanged.or(limit).cloned();
            container.sizes.put(Side::Request, resource, request);
        }
    }
}
