//! Faults that show only across workloads: budgets that allow no eviction, and autoscalers that share pods.

use std::collections::{BTreeMap, HashMap};

use crate::disruption::{Bound, DisruptionBudget};
use crate::engine::WorkloadContext;
use crate::scenario::Scenario;
use crate::selector::Selector;
use crate::{Code, Finding, Form, Identity, Labels, ObjectRef, Span, Workload, text};

/// What these checks need of a workload that has a disruption budget or an autoscaler.
#[derive(Clone, Debug)]
pub struct Member {
    identity: Identity,
    span: Span,
    /// The fewest that it runs with. `None` where no eviction depends on a known number.
    pods: Option<u64>,
    is_at_minimum: bool,
    budgets: Vec<DisruptionBudget>,
    scaled: Option<Scaled>,
}

#[derive(Clone, Debug)]
struct Scaled {
    scaler: ObjectRef,
    labels: Labels,
    selector: Selector,
    selector_span: Span,
}

impl Member {
    /// `is_reported` tells which findings are wanted for it.
    pub fn new(
        workload: &Workload,
        context: &WorkloadContext,
        is_reported: &dyn Fn(Code) -> bool,
    ) -> Option<Self> {
        if context.budgets.is_empty() && context.horizontal.is_empty() {
            return None;
        }
        let steady = context.replicas(workload, Scenario::Steady).count();
        let scaler = context.horizontal.first();
        let least = scaler.map_or(steady, |scaler| Some(scaler.min?.max(1).min(steady?)));
        let is_compared = steady != Some(0) && is_reported(Code::AutoscalersConflict);
        let scaled =
            scaler.zip(workload.selector.as_deref()).filter(|_| is_compared).map(|(scaler, selector)| {
                Scaled {
                    scaler: scaler.object.clone(),
                    labels: workload.labels.clone(),
                    selector: selector.value.clone(),
                    selector_span: selector.span,
                }
            });
        Some(Self {
            identity: workload.identity(),
            span: workload.replicas.span.or(workload.span),
            pods: least
                .filter(|pods| *pods == 0 || is_drained(workload) && is_reported(Code::BudgetBlocksDrain)),
            is_at_minimum: scaler.is_some(),
            budgets: context.budgets.iter().copied().cloned().collect(),
            scaled,
        })
    }
}

/// A drain leaves a DaemonSet's pods, and a budget on a Job's is a way to wait for it.
fn is_drained(workload: &Workload) -> bool {
    let kind = workload.object.kind.as_str();
    workload.form != Form::Patch
        && kind != "DaemonSet"
        && !kind.ends_with("Job")
        && !kind.contains("Workflow")
}

/// The eviction API refuses a pod that several budgets select.
pub(super) fn several_budgets(workload: &Workload, context: &WorkloadContext) -> Option<Finding> {
    let [first, second, ..] = context.budgets[..] else { return None };
    let is_silenced = context.budgets.iter().any(|budget| budget.silenced.contains(&Code::BudgetBlocksDrain));
    let has_pods = context.replicas(workload, Scenario::Steady).count() != Some(0);
    (is_drained(workload) && has_pods && !is_silenced).then(|| {
        let names = text::list(context.budgets.iter().map(|budget| &budget.object.name), "and");
        let message = format!("PodDisruptionBudgets {names} select its pods, so none of them can be evicted");
        Finding::new(Code::BudgetBlocksDrain, workload.span, message)
            .related(first.span, "one budget")
            .related(second.span, "another")
            .help("narrow their selectors, so that each pod has one budget")
    })
}

/// Says nothing where the members are not known to run together.
pub fn check(members: &[Member]) -> Vec<Finding> {
    let mut budgets: BTreeMap<Span, (&DisruptionBudget, Vec<&Member>)> = BTreeMap::new();
    for member in members {
        for budget in &member.budgets {
            budgets.entry(budget.span).or_insert((budget, Vec::new())).1.push(member);
        }
    }
    let budgets = budgets.into_values().filter(|(_, members)| run_together(members));
    let mut findings: Vec<_> = budgets.filter_map(|(budget, members)| blocked(budget, &members)).collect();
    let scaled: Vec<_> = members.iter().filter(|member| member.scaled.is_some()).collect();
    if run_together(&scaled) {
        findings.extend(shared_pods(&scaled));
    }
    findings
}

fn run_together(members: &[&Member]) -> bool {
    Identity::uncountable(members.iter().map(|member| &member.identity)).is_none()
}

fn blocked(budget: &DisruptionBudget, members: &[&Member]) -> Option<Finding> {
    let pods = members.iter().try_fold(0, |sum: u64, member| Some(sum.saturating_add(member.pods?)))?;
    if pods == 0 || budget.allows(pods)? > 0 || budget.silenced.contains(&Code::BudgetBlocksDrain) {
        return None;
    }
    let is_at_minimum =
        budget.bound == Bound::MinAvailable && members.iter().any(|member| member.is_at_minimum);
    let when = if is_at_minimum { " at the autoscaler's minimum" } else { "" };
    let message = format!(
        "it allows no eviction of its {}{when}, so a node with one cannot be drained",
        text::count(pods, "pod")
    );
    let help = if budget.bound == Bound::MinAvailable {
        "run more pods, or use `maxUnavailable: 1`"
    } else {
        "raise it to 1"
    };
    let finding =
        Finding::new(Code::BudgetBlocksDrain, budget.pods.span, message).about(&budget.object).help(help);
    Some(members.iter().filter(|member| member.pods > Some(0)).take(3).fold(finding, |finding, member| {
        let pods = text::count(member.pods.unwrap_or(0), "pod");
        finding.related(member.span, format!("{} has {pods}", member.identity.object))
    }))
}

fn shared_pods(members: &[&Member]) -> Vec<Finding> {
    let all = || {
        members
            .iter()
            .filter_map(|member| Some((&member.identity.object, member.span, member.scaled.as_ref()?)))
    };
    let mut by_label: HashMap<(&str, &str, &str), Vec<_>> = HashMap::new();
    for each @ (object, _, scaled) in all() {
        for (key, value) in &scaled.labels {
            by_label.entry((&object.namespace, key, value)).or_default().push(each);
        }
    }
    let overlap = |(object, _, own): (&ObjectRef, Span, &Scaled)| {
        let lists = own
            .selector
            .match_labels
            .iter()
            .filter_map(|(key, value)| by_label.get(&(&*object.namespace, &**key, &**value)));
        let is_shared = |(_, _, other): &&(_, _, &Scaled)| {
            other.scaler != own.scaler && own.selector.matches(&other.labels)
        };
        let (other, span, scaled) = lists.min_by_key(|list| list.len())?.iter().find(is_shared)?;
        let message = format!(
            "its selector also matches the pods of {} {}, so Kubernetes turns off autoscalers {} and {}",
            other.kind, other.name, own.scaler.name, scaled.scaler.name
        );
        let finding = Finding::new(Code::AutoscalersConflict, own.selector_span, message).about(object);
        Some(
            finding
                .related(*span, "the other workload")
                .help("add a label that only its own pods have to the selector"),
        )
    };
    all().filter_map(overlap).collect()
}
