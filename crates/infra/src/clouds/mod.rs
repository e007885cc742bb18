//! What is particular to each cloud: its provider's resources, its best-known module, and the export to that module.

mod aks;
pub(crate) mod eks;
pub(crate) mod gke;
pub(crate) mod oke;

use plimsoll_capacity::{Capacity, Cloud};

use crate::config::{Call, Walk};
use crate::pools::PoolType;
use crate::value::Value;

/// Of two modules whose shape a call has, the earlier one is taken.
pub(crate) static ALL: [&Provider; 4] = [&gke::PROVIDER, &eks::PROVIDER, &oke::PROVIDER, &aks::PROVIDER];

pub(crate) struct Provider {
    pub cloud: Cloud,
    pub pool_types: &'static [PoolType],
    /// The top-level attributes that its readers look at. A plan's other attributes are skipped unread.
    pub attributes: &'static [&'static str],
    /// Whether a name is spelt as this cloud's machine types are.
    pub names_machine: fn(&str) -> bool,
    pub module: Option<KnownModule>,
}

/// A public module whose arguments are read without its source at hand.
pub(crate) struct KnownModule {
    /// Its `source` holds one of these.
    pub sources: [&'static str; 2],
    /// Those that hold pools and limits.
    pub arguments: &'static [&'static str],
    /// Whether these are its arguments, under another source or in a tfvars file.
    pub has_shape: fn(&Value) -> bool,
    pub read: fn(&mut Walk, &Call, &mut Capacity),
}

pub(crate) fn modules() -> impl Iterator<Item = (Cloud, &'static KnownModule)> {
    ALL.iter().filter_map(|provider| Some((provider.cloud, provider.module.as_ref()?)))
}
