//! The faults that make a rule invalid, beyond its shape.

use super::{Match, Rule, RuleValue, Scope, Setting, Settings};
use crate::admission::Reason;
use crate::selector::{Operator, Selector};
use crate::{Code, Finding, Quantity, Resource, Side, Span, Spanned, units};

pub(crate) fn invalid(span: Span, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Code::InvalidRule, span, message).help(help)
}

impl Rule {
    /// Errors, after which the rule must not be used, and warnings about its values.
    pub fn faults(&self) -> Vec<Finding> {
        let mut faults = Vec::new();
        self.match_faults(&self.spec.r#match, &mut faults);
        for entry in &self.spec.exclude {
            self.match_faults(entry, &mut faults);
            if entry.holds_for_everything() {
                let help = "name the pods to leave out, or remove the entry";
                faults.push(invalid(entry.span, "an empty `exclude` entry would exclude every pod", help));
            }
        }
        for entry in &self.spec.containers {
            faults.extend(empty_list("names", entry.names.as_ref()));
            faults.extend(empty_list("images", entry.images.as_ref()));
            faults.extend(empty_list("types", entry.types.as_ref()));
            for values in [&entry.set, &entry.default, &entry.min, &entry.max] {
                faults.extend(values.iter().filter_map(|(_, resource, value)| value_fault(resource, value)));
            }
            for values in [&entry.set, &entry.default] {
                faults.extend(disagreements(&values.fixed()));
            }
            let bounds = entry.min.iter().chain(entry.max.iter());
            faults.extend(bounds.filter(|(.., setting)| setting.value == RuleValue::NONE).map(
                |(side, resource, setting)| {
                    let message = format!(
                        "a bound on {} must be a size, not `none` or a limit of 0",
                        side.of(resource)
                    );
                    invalid(setting.span, message, "remove the bound, or put `none` under `set`")
                },
            ));
        }
        for finding in &mut faults {
            finding.object = self.object();
        }
        faults
    }

    fn match_faults(&self, criteria: &Match, faults: &mut Vec<Finding>) {
        faults.extend(empty_list("namespaces", criteria.namespaces.as_ref()));
        faults.extend(empty_list("workloads", criteria.workloads.as_ref()));
        faults.extend(
            [&criteria.selector, &criteria.namespace_selector]
                .into_iter()
                .flatten()
                .filter_map(selector_fault),
        );
        let reach = [
            criteria.namespaces.as_ref().map(|n| n.span),
            criteria.namespace_selector.as_ref().map(|s| s.span),
        ];
        if let (Scope::Namespace(_), Some(span)) = (&self.scope, reach.into_iter().flatten().next()) {
            let message = "a SizeRule acts in its own namespace only, so it cannot choose namespaces";
            faults.push(invalid(span, message, "make it a ClusterSizeRule, or remove this key"));
        }
    }
}

impl Match {
    fn holds_for_everything(&self) -> bool {
        let is_blank = |entry: &super::WorkloadMatch| {
            entry.api_group.is_none() && entry.kind.is_none() && entry.name.is_none()
        };
        self.namespaces.is_none()
            && self.workloads.as_ref().is_none_or(|entries| entries.iter().any(|entry| is_blank(entry)))
            && [&self.selector, &self.namespace_selector]
                .into_iter()
                .flatten()
                .all(|selector| selector.is_empty())
    }
}

fn empty_list<T>(key: &str, list: Option<&Spanned<Vec<T>>>) -> Option<Finding> {
    let span = list.filter(|list| list.is_empty())?.span;
    Some(invalid(
        span,
        format!("`{key}` is empty, which could mean all or nothing"),
        "list some, or remove the key",
    ))
}

fn selector_fault(selector: &Spanned<Selector>) -> Option<Finding> {
    selector.match_expressions.iter().find_map(|requirement| {
        let needs_values = matches!(requirement.operator, Operator::In | Operator::NotIn);
        let message =
            format!("wrong `values` for operator {:?} on label `{}`", requirement.operator, requirement.key);
        let help = "In and NotIn need at least one value; Exists and DoesNotExist take none";
        (needs_values == requirement.values.is_empty()).then(|| invalid(selector.span, message, help))
    })
}

fn value_fault(resource: &Resource, Spanned { value, span }: Spanned<RuleValue>) -> Option<Finding> {
    match value {
        RuleValue::Fixed(value) => setting_fault(resource, Spanned { value, span }),
        RuleValue::Ratio(_) => {
            setting_fault(resource, Spanned { value: Setting::None, span }).or_else(|| {
                let message = format!("the {resource} limit cannot be a ratio: it must equal its request");
                resource.is_exclusive().then(|| invalid(span, message, "write a quantity"))
            })
        }
    }
}

pub(crate) fn setting_fault(resource: &Resource, setting: Spanned<Setting>) -> Option<Finding> {
    if let Some(help) = resource.fault() {
        return Some(invalid(
            setting.span,
            format!("`{resource}` is not a resource that a container can have"),
            help,
        ));
    }
    let quantity = setting.size()?;
    let help = match Reason::for_quantity(resource, quantity) {
        None if quantity > Quantity::SERVER_MAX => "use a size below 8Ei",
        None => return units::unit_mistake(resource, quantity, setting.span),
        Some(Reason::Negative) => "use 0 or more, or `none` to remove a value",
        Some(Reason::NotWholePages) => "use a whole number of pages",
        Some(_) => "use a whole number",
    };
    Some(invalid(setting.span, format!("Kubernetes cannot take {quantity} for {resource}"), help))
}

pub(crate) fn disagreements(settings: &Settings) -> impl Iterator<Item = Finding> {
    settings.iter().filter(|(side, ..)| *side == Side::Limit).filter_map(|(_, resource, limit)| {
        let request = settings.requests.get(resource)?;
        let (asked, most) = request.size().zip(limit.size())?;
        let finding = if resource.is_exclusive() && asked != most {
            let message = format!("the {resource} request {asked} differs from its limit {most}");
            invalid(request.span, message, "give only the limit: the request follows it")
        } else if asked > most {
            let message = format!("the {resource} request {asked} is above its limit {most}");
            invalid(request.span, message, "lower the request, raise the limit, or make the limit `none`")
        } else {
            return None;
        };
        Some(if limit.span.is_none() { finding } else { finding.related(limit.span, "the limit") })
    })
}
