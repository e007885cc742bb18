//! `show --fargate`: the size that each pod is rounded up to.

use plimsoll_capacity::fargate::{Provisioned, provision};
use plimsoll_core::{Replicas, Resource};

use crate::output::style;
use crate::output::table::Table;
use crate::session::Subject;

pub(super) type Sizing = Result<Provisioned, &'static str>;

pub(super) fn size(subject: &Subject) -> Sizing {
    if subject.workload.replicas.value == Replicas::PerNode {
        Err("Fargate runs no DaemonSets")
    } else {
        provision(&subject.sizing.after)
    }
}

pub(super) fn text<'a>(rows: impl Iterator<Item = &'a (String, Sizing)>) -> String {
    let mut table = Table::default();
    table.row(style::BOLD, ["ON FARGATE", "CPU", "MEMORY", "WASTED CPU", "WASTED MEMORY"]);
    for (title, sizing) in rows {
        match sizing {
            Ok(Provisioned { size, wasted }) => {
                let cells = [size, wasted]
                    .map(|size| [Resource::CPU.brief(size.cpu), Resource::MEMORY.brief(size.memory)]);
                table.row(style::PLAIN, [title].into_iter().chain(cells.iter().flatten()));
            }
            Err(reason) => table.row(style::DIM, [title, *reason]),
        }
    }
    format!(
        "\n{}Each pod also pays for 256Mi of Kubernetes's own. Assumed: Fargate's MB and GB are Mi and Gi.\n",
        table.text("")
    )
}
