//! Writes a workload's sizes back into its document.

use plimsoll_core::engine::{SizeEdit, Sizing, WorkloadContext};
use plimsoll_core::{Code, Field, Finding, checks};
use plimsoll_yaml::edit::Patch;

use crate::addon;
use crate::patch::{field_path, put_size};
use crate::read::{PodSite, Target};

impl PodSite {
    /// Adds to `patch` what puts the sized pod into the document, and says where that falls short.
    /// `sizing` is with the enforced rules; those in Require mode are added here.
    pub fn write(
        &self,
        workload_context: &WorkloadContext,
        sizing: &Sizing,
        patch: &mut Patch,
    ) -> Vec<Finding> {
        let workload = &self.workload;
        if matches!(self.target, Target::Referenced) {
            return Vec::new();
        }
        let sizing = &*workload_context.to_write(workload, sizing);
        let rewrite = workload_context.rewrite(workload, sizing);
        let mut findings = checks::sizing_findings(workload, workload_context, sizing);
        if let Some(edit) = rewrite.edits.iter().find(|edit| !self.can_hold(edit)) {
            let why = if self.blocks.is_empty() {
                "its operator works out its sizes"
            } else if self.blocks.get(edit.container).is_none_or(|block| block.0.is_empty()) {
                "the object has no `resources` block for it"
            } else {
                "its CRD lacks the field"
            };
            findings.push(self.admission_only(edit.container, &edit.field, why));
            return findings;
        }
        let pairs = sizing.before.containers.iter().zip(&sizing.after.containers).enumerate();
        for (index, (before, after)) in pairs.filter(|(_, (container, _))| container.is_injected) {
            let changed = before.sizes.differences(&after.sizes);
            findings.extend(changed.first().map(|field| {
                self.admission_only(index, field, "a webhook or an operator adds that container")
            }));
        }
        findings.extend(checks::rewrite_findings(workload, workload_context, &rewrite));
        if let Target::Addon(slots) = &self.target {
            findings.extend(addon::write(self, slots, rewrite.edits, patch));
        } else {
            for edit in rewrite.edits {
                put_size(patch, &self.blocks[edit.container], &edit.field, edit.value.as_ref());
            }
            for (field, size) in &rewrite.pod_level {
                put_size(patch, &self.pod_block, field, Some(size));
            }
        }
        findings
    }

    fn can_hold(&self, edit: &SizeEdit) -> bool {
        match &self.target {
            Target::Addon(_) => true,
            Target::Nowhere | Target::Referenced => false,
            _ if self.blocks[edit.container].0.is_empty() => false,
            Target::Anything => true,
            Target::Schema { schema, depth } => {
                edit.value.is_none()
                    || schema
                        .follow(&field_path(&self.blocks[edit.container], &edit.field).0[*depth..])
                        .is_ok()
            }
        }
    }

    fn admission_only(&self, container: usize, field: &Field, why: &str) -> Finding {
        let container = &self.workload.pod.containers[container].name;
        Finding::new(
            Code::AdmissionOnly,
            self.workload.span,
            format!("{field} of `{container}` is not written, as {why}"),
        )
        .about(&self.workload.object)
        .help("apply the rule to the cluster, with `export --to admission-policy` or Plimsoll's operator")
    }
}
