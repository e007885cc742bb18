//! A capacity in the shape that a module or the cluster autoscaler takes.

mod eks;
mod gke;
mod oke;

use std::collections::HashSet;

use plimsoll_base::Error;
use plimsoll_capacity::{Bounds, Capacity, Cloud, Pool, PoolOwner, UNBOUNDED_CORES, UNBOUNDED_MEMORY_GIB};
use plimsoll_core::{Quantity, Taint};
use plimsoll_hcl::syntax::write::{ObjectText, string};

use crate::clouds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportTarget {
    Gke,
    Eks,
    Oke,
    ClusterAutoscaler,
}

#[derive(Default)]
pub struct Export {
    pub text: String,
    /// What the target cannot say, or says differently.
    pub notes: Vec<String>,
}

pub fn export(capacity: &Capacity, target: ExportTarget) -> Result<Export, Error> {
    let mut names = HashSet::new();
    if let Some(pool) = capacity.pools.iter().find(|pool| !names.insert(&pool.name)) {
        let message = format!("two pools are named {}, and one would replace the other", pool.name);
        return Err(Error::new(message, "give each pool a name of its own"));
    }
    let mut export = Export::default();
    export.text = match target {
        ExportTarget::Gke => gke::locals(&mut export, capacity)?,
        ExportTarget::Eks => export.pools_by_name(capacity, "eks_managed_node_groups", eks::group)?,
        ExportTarget::Oke => export.pools_by_name(capacity, "worker_pools", oke::worker_pool)?,
        ExportTarget::ClusterAutoscaler => flags(capacity)?,
    };
    let spot = capacity.pools.iter().filter(|pool| pool.billing.is_spot);
    export.notes.extend(spot.map(|pool| format!("that pool {} has spot machines is left out", pool.name)));
    Ok(export)
}

/// How many whole `unit`s fit into `amount`.
fn whole(amount: Quantity, unit: Quantity) -> u64 {
    (amount.approximate() / unit.approximate()).floor().to_string().parse().unwrap_or(u64::MAX)
}

/// In whole units, rounded inwards so that neither bound is passed.
fn whole_bounds(name: &str, bounds: Bounds<Quantity>) -> Result<(Option<u64>, Option<u64>), Error> {
    let unit = if name == "memory" { Quantity::GIBI } else { Quantity::ONE };
    let min = bounds.min.get().map(|min| whole(min.rounded_up_to(unit), unit));
    let max = bounds.max.get().map(|max| whole(max, unit));
    if bounds.min.is_unknown() || bounds.max.is_unknown() {
        return Err(Error::new(format!("the {name} limit is unknown"), "declare it in a ClusterCapacity"));
    }
    if max.is_some_and(|max| max < min.unwrap_or(0).max(1)) {
        return Err(Error::new(
            format!("no whole number lies within the {name} limit"),
            "write whole cores, GPUs and Gi",
        ));
    }
    Ok((min, max))
}

/// The maximum to write where one is required. GPUs have no unbounded value of their own, so they borrow the CPUs'.
fn or_unbounded(name: &str, (min, max): (Option<u64>, Option<u64>)) -> u64 {
    max.unwrap_or(if name == "memory" { UNBOUNDED_MEMORY_GIB } else { UNBOUNDED_CORES }.max(min.unwrap_or(0)))
}

enum Size {
    Fixed(u64),
    Autoscaled { min: Option<u64>, max: Option<u64> },
}

fn size(pool: &Pool) -> Result<Size, Error> {
    match (pool.owner, pool.size.get(), pool.bounds) {
        (PoolOwner::User, Some(size), _) => Ok(Size::Fixed(size)),
        (PoolOwner::Autoscaler, _, Bounds { min, max }) if !min.is_unknown() && !max.is_unknown() => {
            Ok(Size::Autoscaled { min: min.get(), max: max.get() })
        }
        _ => Err(Error::new(
            format!("the size of pool {} or its owner is unknown", pool.name),
            "give it `size` or `autoscale` in a ClusterCapacity",
        )),
    }
}

fn labels(pool: &Pool) -> Option<ObjectText> {
    let mut labels = ObjectText::default();
    pool.labels.iter().for_each(|(key, value)| labels.set(key, string(value)));
    Some(labels).filter(|labels| !labels.is_empty())
}

fn taint(taint: &Taint) -> ObjectText {
    let mut object = ObjectText::default();
    object.set("key", string(&taint.key));
    object.set("value", string(&taint.value));
    object.set("effect", string(taint.effect.names()[1]));
    object
}

fn flags(capacity: &Capacity) -> Result<String, Error> {
    let mut flags = Vec::new();
    for (name, bounds) in capacity.limits.iter().filter(|(_, bounds)| !bounds.is_unset()) {
        let bounds = whole_bounds(name, bounds)?;
        let range = format!("{}:{}", bounds.0.unwrap_or(0), or_unbounded(name, bounds));
        flags.push(match name {
            "cpu" => format!("--cores-total={range}"),
            "memory" => format!("--memory-total={range}"),
            gpu => format!("--gpu-total={}:{range}", word(gpu)?),
        });
    }
    for pool in capacity.pools.iter().filter(|pool| pool.owner == PoolOwner::Autoscaler) {
        if let Size::Autoscaled { min, max } = size(pool)? {
            flags.push(format!(
                "--nodes={}:{}:{}",
                min.unwrap_or(0),
                or_unbounded("nodes", (min, max)),
                word(&pool.name)?
            ));
        }
    }
    Ok(flags.into_iter().map(|flag| flag + "\n").collect())
}

/// The flags are pasted into shells and YAML lists, where no one way of quoting holds.
fn word(name: &str) -> Result<&str, Error> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    is_plain.then_some(name).ok_or_else(|| {
        Error::new(format!("`{name}` cannot be part of a flag"), "use letters, digits and `-_./` in names")
    })
}

impl Export {
    /// For a module that takes one map of pools, and no limits.
    fn pools_by_name(
        &mut self,
        capacity: &Capacity,
        name: &str,
        entry: fn(&mut Self, &Pool) -> Result<ObjectText, Error>,
    ) -> Result<String, Error> {
        let (mut locals, mut pools) = (ObjectText::default(), ObjectText::default());
        for pool in &capacity.pools {
            pools.set(&pool.name, entry(self, pool)?);
        }
        locals.set(name, pools);
        if capacity.limits.iter().any(|(_, bounds)| !bounds.is_unset()) {
            self.notes.push(
                "this module has no cluster limits; `--to cluster-autoscaler` writes them as flags".into(),
            );
        }
        Ok(format!("locals {locals}\n"))
    }

    /// A module would read a missing maximum as a small one, so the pool gets the `most` that it can have.
    fn pool_maximum(&mut self, pool: &Pool, min: Option<u64>, max: Option<u64>, most: u64) -> u64 {
        max.unwrap_or_else(|| {
            let most = most.max(min.unwrap_or(0));
            self.notes.push(format!(
                "pool {} has no maximum, and the module would assume a small one, so it gets {most}",
                pool.name
            ));
            most
        })
    }

    fn machine_type(&mut self, pool: &Pool, cloud: Cloud, name: Option<&String>) -> Option<String> {
        let home = name.and_then(|name| clouds::ALL.iter().find(|provider| (provider.names_machine)(name)));
        if let Some((name, home)) = name.zip(home).filter(|(_, home)| home.cloud != cloud) {
            let [home, cloud] = [home.cloud, cloud].map(|cloud| cloud.name().to_uppercase());
            self.notes.push(format!("pool {} has the machine type {name}, which is {home}'s and not {cloud}'s; change it before you apply", pool.name));
        }
        if name.is_none() {
            self.notes
                .push(format!("pool {} has no machine type, so it gets the module's default", pool.name));
        }
        name.map(|name| string(name))
    }
}
