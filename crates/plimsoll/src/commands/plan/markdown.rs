//! `plan` as a pull request's comment.

use super::text::{self, Totals};
use super::{Nodes, Planned, Shift};
use crate::output::markdown::{code, prose, table};

pub(super) fn report(planned: &[Planned], nodes: Option<&Nodes>, totals: &Totals) -> String {
    let mut report = format!("### Plimsoll plan\n\n{}\n\n", text::verdict(planned));
    let changes = planned.iter().flat_map(|workload| {
        workload.changes.iter().enumerate().map(|(index, change)| {
            let [container, field, shift, reason] = text::cells(change);
            let title = if index == 0 { code(&workload.heading.0) } else { String::new() };
            [title, code(container), code(field), prose(shift), prose(reason)]
        })
    });
    report += &table(["Workload", "Container", "Field", "Change", "Why"], changes);
    let remarks = planned.iter().flat_map(|workload| {
        text::remarks(workload).into_iter().map(|remark| [code(&workload.heading.0), prose(remark)])
    });
    report += &table(["Workload", "Side effect"], remarks);
    if !planned.iter().any(Planned::is_changed) {
        return report;
    }
    match totals {
        Ok(sums) => {
            for (title, rows) in text::sums(sums) {
                let rows =
                    rows.into_iter().map(|[field, shift, remark]| [code(field), prose(shift), prose(remark)]);
                report += &table([&title, "Change", "By"], rows);
            }
        }
        Err(reason) => report += &format!("{}\n\n", prose(reason)),
    }
    if let Some(Nodes { pools, unplaced }) = nodes {
        let row = |name, Shift { before, after }: Shift<u64>| [name, before.to_string(), after.to_string()];
        let unplaced =
            (unplaced.before + unplaced.after > 0).then(|| row("Pods that do not fit".into(), *unplaced));
        let pools = pools.iter().map(|pool| row(code(&pool.name), pool.nodes));
        report += &table(["Nodes", "Before", "After"], pools.chain(unplaced));
    }
    report
}
