//! LimitRanges, ResourceQuotas and RuntimeClasses.

use plimsoll_core::Finding;
use plimsoll_core::admission::{LimitItem, LimitRange, LimitScope, Quota, QuotaScope, RuntimeClass};
use plimsoll_core::selector::Operator;
use plimsoll_yaml::{Node, decode};

use crate::read::Object;
use crate::read::sizes::{Dialect, SizeReader};
use crate::read::values::texts;

pub(super) fn limit_range(object: &Object, findings: &mut Vec<Finding>) -> LimitRange {
    let mut reader = SizeReader { dialect: Dialect::Server, findings };
    let items = object.node.items_at("spec.limits").filter_map(|item| {
        let [min, max, default_limit, default_request, max_ratio] =
            ["min", "max", "default", "defaultRequest", "maxLimitRequestRatio"]
                .map(|key| reader.list_at(item, key));
        let scope = match item.text_at("type")? {
            "Container" => LimitScope::Container,
            "Pod" => LimitScope::Pod,
            "PersistentVolumeClaim" => LimitScope::Claim,
            _ => return None,
        };
        Some(LimitItem { scope, min, max, default_limit, default_request, max_ratio })
    });
    let range = LimitRange::new(&object.id.name, items.collect());
    findings.extend(range.faults());
    range
}

pub(super) fn quota(object: &Object, findings: &mut Vec<Finding>) -> Quota {
    let mut reader = SizeReader { dialect: Dialect::Server, findings };
    let hard = object.node.get("spec").map(|spec| reader.list_at(spec, "hard")).unwrap_or_default();
    let plain = object.node.items_at("spec.scopes").map(|name| scope(name.text(), None));
    let selected = object
        .node
        .items_at("spec.scopeSelector.matchExpressions")
        .map(|item| scope(item.text_at("scopeName"), Some(item)));
    let quota = Quota {
        object: object.id.clone(),
        span: object.span,
        silenced: object.silenced(),
        hard,
        scopes: plain.chain(selected).collect(),
    };
    findings.extend(quota.faults());
    quota
}

fn scope(name: Option<&str>, expression: Option<Node>) -> QuotaScope {
    match name.unwrap_or_default() {
        "Terminating" => QuotaScope::Terminating(true),
        "NotTerminating" => QuotaScope::Terminating(false),
        "BestEffort" => QuotaScope::BestEffort(true),
        "NotBestEffort" => QuotaScope::BestEffort(false),
        "PriorityClass" => {
            let operator = expression.and_then(|expression| decode(expression.get("operator")?).ok());
            let values = expression.map(|expression| texts(expression, "values"));
            QuotaScope::PriorityClass(operator.unwrap_or(Operator::Exists), values.unwrap_or_default())
        }
        _ => QuotaScope::Other,
    }
}

pub(super) fn runtime_class(object: &Object, findings: &mut Vec<Finding>) -> RuntimeClass {
    let mut reader = SizeReader { dialect: Dialect::Server, findings };
    let overhead = object.node.get("overhead").map(|overhead| reader.list_at(overhead, "podFixed"));
    RuntimeClass { name: object.id.name.as_str().into(), overhead: overhead.unwrap_or_default() }
}
