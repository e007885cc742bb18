//! The entries that StackGres fills into a profile, from its `cpu` and `memory`.

use super::{Entries, Half};
use crate::quantity::Notation;
use crate::{Amount, Quantity, Resource, SizeValue};

pub const MAIN: &str = crate::profile::STACKGRES_MAIN;
pub(super) const INIT: &str = "setup-filesystem";
/// The containers other than the main one when no switch is set.
pub const DEFAULT_SIDECARS: [&str; 4] =
    ["pgbouncer", "prometheus-postgres-exporter", "postgres-util", "cluster-controller"];

#[derive(Clone, Copy)]
pub(super) enum Formula {
    /// The base divided by this, within these millicores and one core.
    Part {
        divisor: u64,
        least: i64,
    },
    Fixed(Quantity),
    Whole,
}

use Formula::{Fixed, Part, Whole};

const fn mebibytes(count: i64) -> Formula {
    Fixed(Quantity::mebibytes(count))
}

/// A name, its cpu and its memory.
pub(super) type Row = (&'static str, Formula, Formula);

pub(super) const CONTAINERS: [Row; 10] = [
    ("cluster-controller", Part { divisor: 16, least: 250 }, mebibytes(512)),
    ("pgbouncer", Part { divisor: 16, least: 250 }, mebibytes(64)),
    ("prometheus-postgres-exporter", Part { divisor: 16, least: 0 }, mebibytes(256)),
    ("postgres-util", Part { divisor: 16, least: 0 }, mebibytes(64)),
    ("envoy", Part { divisor: 4, least: 250 }, mebibytes(64)),
    ("fluent-bit", Part { divisor: 16, least: 0 }, mebibytes(64)),
    ("fluentd", Part { divisor: 4, least: 250 }, mebibytes(2048)),
    ("backup.create-backup", Fixed(Quantity::ONE), mebibytes(256)),
    ("dbops.run-dbops", Fixed(Quantity::ONE), mebibytes(256)),
    ("dbops.set-dbops-result", Fixed(Quantity::ONE), mebibytes(256)),
];

pub(super) const INIT_CONTAINERS: [Row; 5] = [
    (INIT, Whole, Whole),
    ("cluster-reconciliation-cycle", Whole, Whole),
    ("major-version-upgrade", Whole, Whole),
    ("reset-patroni", Whole, Whole),
    ("dbops.set-dbops-running", Fixed(Quantity::ONE), mebibytes(256)),
];

impl Formula {
    pub(super) fn of(self, resource: &Resource, base: Quantity) -> Quantity {
        let exact = match self {
            Part { divisor, least } => base.scaled(1, divisor).clamp(Quantity::millis(least), Quantity::ONE),
            Fixed(size) => size,
            Whole => base,
        };
        rounded(resource, exact)
    }
}

/// Up to a millicore or a Mi, as StackGres rounds everything that it works out.
pub(super) fn rounded(resource: &Resource, exact: Quantity) -> Quantity {
    exact.rounded_up_to(resource.step()).in_notation(if resource.is_cpu() {
        Notation::Decimal
    } else {
        Notation::Binary
    })
}

/// An entry that exists is left alone, even if it is empty. A resource without a base stays unset everywhere.
pub(super) fn fill(half: &mut Half) {
    let own = &half.own;
    let fill_in = |entries: &mut Entries, rows: &[Row]| {
        for (name, cpu, memory) in rows {
            let values =
                Resource::COMPUTE.into_iter().zip([cpu, memory]).filter_map(|(resource, formula)| {
                    let base = own.get(&resource)?;
                    let amount = base
                        .known()
                        .map_or(base.amount.clone(), |base| Amount::Known(formula.of(&resource, base)));
                    Some((resource, SizeValue { amount, ..base.explained("filled in by StackGres") }))
                });
            entries.entry((*name).into()).or_insert_with(|| values.collect());
        }
    };
    fill_in(&mut half.containers, &CONTAINERS);
    fill_in(&mut half.init_containers, &INIT_CONTAINERS);
}
