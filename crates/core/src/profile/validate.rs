//! The faults that make a SizeProfile invalid, beyond its shape.

use super::{Allotment, Portion, Profile, RequestsFor, Share};
use crate::rules::validate::{disagreements, invalid, setting_fault};
use crate::rules::{Setting, Settings};
use crate::{Finding, Resource, Side, Span, Spanned};

impl Profile {
    /// Errors, after which the profile must not be used, and warnings about its values.
    pub fn faults(&self) -> Vec<Finding> {
        let spec = &self.spec;
        let own = Settings { requests: spec.requests.clone(), limits: spec.limits.clone() };
        let mut faults: Vec<_> =
            own.iter().filter_map(|(_, resource, setting)| setting_fault(resource, setting)).collect();
        // A pod's total may well be above its main container's limit.
        if spec.requests_for == RequestsFor::Main {
            faults.extend(disagreements(&own));
        }
        faults.extend(
            spec.limits.iter().filter_map(|(resource, limit)| self.clash_with_qos(resource, limit.span)),
        );
        for allotment in spec.containers.values().chain(spec.init_containers.values()) {
            self.allotment_faults(allotment, &mut faults);
        }
        if let Some((name, allotment)) =
            spec.main.as_ref().and_then(|main| spec.containers.get_key_value(&main.value))
        {
            let message = format!("`{name}` is the main container, which gets what the others leave");
            faults.push(invalid(
                allotment.span,
                message,
                "remove it here; the profile's own `limits` are its limits",
            ));
        }
        faults
    }

    fn clash_with_qos(&self, resource: &Resource, span: Span) -> Option<Finding> {
        let qos = self.spec.qos.filter(|_| resource.is_compute())?;
        let finding = invalid(
            span,
            format!("`qos: Guaranteed` already decides the {resource} limit"),
            "remove one of them",
        );
        Some(finding.related(qos.span, "each limit equals its request"))
    }

    fn allotment_faults(&self, allotment: &Allotment, faults: &mut Vec<Finding>) {
        let mut worked_out = Settings::default();
        for (side, resource, portion) in allotment.iter() {
            let value = match (portion.value, self.spec.whole(side, resource)) {
                (Portion::Fixed(setting), _) => setting,
                (Portion::Share(share), Some(whole)) => {
                    faults.extend(bounds_fault(&share, portion.span));
                    Setting::Size(share.of(resource, whole))
                }
                (Portion::Share(_), None) => {
                    let field = side.of(resource);
                    let message = format!("this is a share of the profile's {field}, which it does not have");
                    faults.push(invalid(
                        portion.span,
                        message,
                        format!("give the profile {field}, or write a quantity here"),
                    ));
                    continue;
                }
            };
            let setting = Spanned { value, span: portion.span };
            faults.extend(setting_fault(resource, setting));
            faults.extend(self.clash_with_qos(resource, portion.span).filter(|_| side == Side::Limit));
            worked_out.side_mut(side).insert(resource.clone(), setting);
        }
        faults.extend(disagreements(&worked_out));
    }
}

fn bounds_fault(share: &Share, span: Span) -> Option<Finding> {
    if [share.min, share.max].contains(&Some(Setting::None)) {
        return Some(invalid(span, "a share's bound must be a size, not `none`", "remove the bound"));
    }
    let (min, max) = share.min?.size().zip(share.max?.size())?;
    (min > max).then(|| {
        invalid(span, format!("the share's min {min} is above its max {max}"), "swap them, or remove one")
    })
}
