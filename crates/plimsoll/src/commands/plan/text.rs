//! `plan` for the terminal.

use std::collections::BTreeSet;

use plimsoll_core::rules::Mode;
use plimsoll_core::{Amount, Quantity, Side, text};

use super::live::Arrival;
use super::{Landing, Nodes, Planned, Shift, Trigger};
use crate::commands::totals::{Sum, Sums, brief};
use crate::output::printable;
use crate::output::style::{self, paint};
use crate::output::table::Table;

pub(super) fn report(
    planned: &[Planned],
    nodes: Option<&Nodes>,
    totals: &Result<Shift<Sums>, String>,
) -> String {
    let mut report: String =
        planned.iter().filter(|workload| !workload.changes.is_empty()).map(workload).collect();
    let changed = planned.iter().filter(|workload| workload.is_changed()).count();
    match totals {
        _ if changed == 0 => {}
        Ok(Shift { before, after }) => {
            report += &sums("Totals", &before.replicated, &after.replicated);
            report += &sums("On each node", &before.per_node, &after.per_node);
        }
        Err(reason) => report += &format!("{}\n\n", printable(reason)),
    }
    report.extend(nodes.filter(|_| changed > 0).map(packing));
    let count = |mode| {
        planned.iter().flat_map(|workload| &workload.changes).filter(|change| change.mode == mode).count()
    };
    let all = text::count(planned.len(), "workload");
    report += &match count(Mode::Enforce) {
        0 => format!("No changes to {all}."),
        changes => format!("{} to {changed} of {all}.", text::count(changes, "change")),
    };
    if count(Mode::Audit) > 0 {
        report += &format!(" Rules in Audit mode would make {} more.", count(Mode::Audit));
    }
    report + "\n"
}

fn workload(planned: &Planned) -> String {
    let mut table = Table::default();
    for change in &planned.changes {
        let [before, after] = [&change.before, &change.after]
            .map(|amount| amount.as_ref().map_or("none".into(), Amount::to_string));
        let (style, audit) = if change.mode == Mode::Audit {
            (style::DIM, " (Audit: not applied)")
        } else {
            (style::PLAIN, "")
        };
        table.row(
            style,
            [
                &change.container,
                &change.field.to_string(),
                &format!("{before} → {after}"),
                &(change.reason.clone() + audit + change.lands.map_or("", Arrival::label)),
            ],
        );
    }
    let mut remarks: Vec<String> = planned.triggers.iter().map(trigger).collect();
    if planned.qos.before != planned.qos.after {
        let [before, after] =
            [planned.qos.before, planned.qos.after].map(|qos| qos.map_or("?".into(), |qos| qos.to_string()));
        remarks.insert(0, format!("QoS: {before} → {after}"));
    }
    let lands = match planned.lands {
        _ if !planned.is_changed() => "",
        Landing::Rollout => ", lands with a rollout",
        Landing::NextCreation => ", lands in the pods that it next creates",
        Landing::Recreate => ", lands when it is deleted and created again",
        Landing::Operator => ", lands when its operator acts on it",
        Landing::PerChange => "",
    };
    let (title, place) = &planned.heading;
    let remarks: Vec<_> =
        remarks.iter().map(|remark| format!("  {}\n", paint(style::WARNING, remark))).collect();
    format!(
        "{}  {}\n{}{}\n",
        paint(style::BOLD, title),
        paint(style::DIM, format!("{place}{lands}")),
        table.text("  "),
        remarks.concat()
    )
}

fn trigger(trigger: &Trigger) -> String {
    let Trigger { autoscaler, resource, percent, point } = trigger;
    let [before, after] = [point.before, point.after]
        .map(|point| point.map_or("no amount of".into(), |point| resource.brief(point)));
    let share = percent.map(|percent| format!(" ({percent}% of the request)")).unwrap_or_default();
    format!(
        "{} {} adds pods above: {before} → {after} {resource} a pod{share}",
        autoscaler.kind, autoscaler.name
    )
}

fn sums(title: &str, before: &Sum, after: &Sum) -> String {
    let mut table = Table::default();
    for side in Side::BOTH {
        let lists =
            [before, after].map(|sum| if side == Side::Request { &sum.requests } else { &sum.limits });
        for resource in lists.iter().flat_map(|list| list.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = lists.map(|list| list.get(resource));
            let [was, is] =
                [before, after].map(|sum| sum.pods_without_limit.get(resource).copied().unwrap_or(0));
            let remark = match [old, new].map(|amount| amount.map_or(Some(Quantity::ZERO), Amount::known)) {
                _ if side == Side::Limit && was != is => format!("pods without one: {was} → {is}"),
                _ if old == new => continue,
                [Some(old), Some(new)] if new > old => format!("+{}", resource.brief(new - old)),
                [Some(old), Some(new)] => format!("-{}", resource.brief(old - new)),
                _ => String::new(),
            };
            let [old, new] =
                [old, new].map(|amount| amount.map_or("none".into(), |_| brief(resource, amount)));
            table.row(style::PLAIN, [side.of(resource).to_string(), format!("{old} → {new}"), remark]);
        }
    }
    let rows = table.text("  ");
    if rows.is_empty() {
        rows
    } else {
        format!("{}\n{rows}\n", paint(style::BOLD, format!("{title} ({})", text::count(after.pods, "pod"))))
    }
}

fn packing(nodes: &Nodes) -> String {
    let pools = nodes.pools.iter().map(|pool| match pool.nodes {
        Shift { before, after } if before == after => {
            format!("  {}: still {}\n", printable(&pool.name), text::count(after, "node"))
        }
        Shift { before, after } => {
            format!("  {}: {before} → {}\n", printable(&pool.name), text::count(after, "node"))
        }
    });
    let Shift { before, after } = nodes.unplaced;
    let unplaced = (before + after > 0).then(|| {
        format!("  {}\n", paint(style::WARNING, format!("pods that do not fit: {before} → {after}")))
    });
    format!("{}\n{}\n", paint(style::BOLD, "Nodes"), pools.chain(unplaced).collect::<String>())
}
