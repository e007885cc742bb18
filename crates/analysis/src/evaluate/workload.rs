//! Sizes and checks one workload.

use plimsoll_core::engine::{Sizing, WorkloadContext, changes};
use plimsoll_core::observed::ObservedWorkload;
use plimsoll_core::quota_use::{QuotaShare, quota_shares};
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Code, Field, Finding, Fix, Pod, Workload, checks};
use plimsoll_manifest::patch::put_size;
use plimsoll_manifest::read::PodSite;
use plimsoll_yaml::edit::Patch;

use crate::evaluation::{BeforeAfter, Evaluated};
use crate::options::{Edits, Options, Reported};
use crate::running::Running;
use crate::source::Sources;

pub(super) struct Subject<'a> {
    site: &'a PodSite,
    workload: &'a Workload,
    context: &'a WorkloadContext<'a>,
    pub sizing: Sizing,
    required: Vec<(String, Field)>,
    is_changed: bool,
    /// Its pod as the cluster has it, unless a rule from elsewhere changes it.
    running: Option<Pod>,
    /// Some of its sizes are written in a way that the server refuses.
    has_invalid_size: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        site: &'a PodSite,
        context: &'a WorkloadContext<'a>,
        edits: Edits,
        has_invalid_size: bool,
    ) -> Self {
        let (mut sizing, mut required) = (context.size(&site.workload), Vec::new());
        let is_written = matches!(edits, Edits::Rules | Edits::RulesDryRun);
        if let Some(to_write) = is_written.then(|| context.require(&site.workload)).flatten() {
            let changes = changes(&sizing.after, &to_write.after).into_iter();
            required = changes.map(|change| (change.container.name.to_string(), change.field)).collect();
            sizing = to_write;
        }
        let is_changed = !sizing.after.has_same_sizes(&sizing.before);
        Self {
            site,
            workload: &site.workload,
            context,
            sizing,
            required,
            is_changed,
            running: None,
            has_invalid_size,
        }
    }

    pub(super) fn findings_and_edits(
        &self,
        options: &Options,
        is_reported: &dyn Fn(Code) -> bool,
        patch: &mut Patch,
    ) -> Vec<Finding> {
        let Self { site, workload, context, ref sizing, .. } = *self;
        let mut findings = match options.report {
            Reported::Everything => checks::check(workload, context, sizing),
            _ => self.caused_by_rules(),
        };
        match options.edits {
            Edits::None => {}
            Edits::Rules => findings.extend(site.write(context, sizing, patch)),
            Edits::RulesDryRun => findings.extend(site.write(context, sizing, &mut Patch::default())),
            Edits::Fixes => {
                if self.has_invalid_size && site.is_addon() {
                    let no_rules = WorkloadContext::default();
                    findings.extend(site.write(&no_rules, &no_rules.size(workload), patch));
                }
                findings
                    .iter()
                    .filter(|each| is_reported(each.code))
                    .for_each(|each| self.add_fix(each, patch));
            }
            Edits::FixesInFindings => findings.iter().for_each(|each| self.add_fix(each, patch)),
        }
        findings
    }

    /// Where the rules fell short, and the faults that the pod has only with them.
    fn caused_by_rules(&self) -> Vec<Finding> {
        let Self { workload, context, ref sizing, .. } = *self;
        let mut findings =
            if self.is_changed { checks::pod_findings(workload, context, sizing) } else { Vec::new() };
        if !findings.is_empty() {
            let mut old = checks::pod_findings(workload, context, &self.without_rules());
            // A fault can move: from a number that a rule replaced to its container.
            for is_same in [|a: &Finding, b: &Finding| a.is_at(b), |_: &Finding, _: &Finding| true] {
                findings.retain(|new| {
                    let twin = old.iter().position(|old| old.code == new.code && is_same(old, new));
                    twin.map(|at| old.swap_remove(at)).is_none()
                });
            }
        }
        findings.extend(checks::sizing_findings(workload, context, sizing));
        findings
    }

    fn without_rules(&self) -> Sizing {
        Sizing { before: self.sizing.before.clone(), after: self.sizing.before.clone(), issues: Vec::new() }
    }

    fn add_fix(&self, finding: &Finding, patch: &mut Patch) {
        if let Some(Fix::RemoveSize { container, field }) = &finding.fix {
            put_size(patch, &self.site.blocks[*container], field, None);
        }
    }

    pub(super) fn take_running_sizes(&mut self, observed: &ObservedWorkload, sources: &Sources) {
        let is_clusters = |span| sources.of(span).is_some_and(crate::source::Source::is_clusters);
        let changes = changes(&self.sizing.before, &self.sizing.after);
        if changes.iter().filter_map(|change| change.cause).all(|cause| is_clusters(cause.span)) {
            let mut pod = self.sizing.after.clone();
            observed.correct(&mut pod, self.workload.span);
            self.running = Some(pod);
        }
    }

    pub(super) fn add_quota_shares(&self, report: Reported, shares: &mut BeforeAfter<Vec<QuotaShare>>) {
        let pod = self.running.as_ref().unwrap_or(&self.sizing.after);
        shares.after.extend(quota_shares(self.workload, self.context, pod));
        if report == Reported::CausedByRules {
            shares.before.extend(quota_shares(
                self.workload,
                self.context,
                self.running.as_ref().unwrap_or(&self.sizing.before),
            ));
        }
    }

    pub(super) fn into_evaluated(self, observed: Option<&ObservedWorkload>) -> Evaluated {
        let Self { workload, context, .. } = self;
        let is_refused =
            |sizing: &Sizing| self.has_invalid_size || !context.refusals(workload, sizing).is_empty();
        let after = is_refused(&self.sizing);
        let before = if self.is_changed { is_refused(&self.without_rules()) } else { after };
        let is_as_it_runs = self.running.is_some();
        let running = observed.filter(|_| !is_as_it_runs).map(|observed| {
            Running::new(
                observed.groups.iter().map(|group| group.pod.clone()).collect(),
                context,
                &self.sizing,
            )
        });
        let is_blocked = |pods| context.budgets.iter().any(|budget| budget.allows(pods) == Some(0));
        let mut pod: Pod = self.running.unwrap_or(self.sizing.after);
        pod.containers.shrink_to_fit();
        Evaluated {
            pods: Scenario::ALL.map(|scenario| context.replicas(workload, scenario)),
            autoscalers: context.horizontal.iter().copied().cloned().collect(),
            vertical: context.vertical.iter().copied().cloned().collect(),
            is_refused: BeforeAfter { before, after },
            without_rules: self.is_changed.then(|| Box::new(self.sizing.before)),
            required: self.required,
            advice: None,
            audited: context.audit(workload).map(Box::new),
            running: running.map(Box::new),
            is_as_it_runs,
            blocks_drain: observed.is_some_and(|observed| is_blocked(observed.count())),
            workload: Workload { pod, ..workload.clone() },
        }
    }
}
