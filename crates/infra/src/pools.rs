//! What the resource types that hold node pools have in common.

use plimsoll_capacity::{Bounds, Cloud, Given, Machine, Pool};
use plimsoll_core::{Effect, Taint};

use crate::clouds;
use crate::value::Value;

pub(crate) struct PoolType {
    pub name: &'static str,
    pub cloud: Cloud,
    /// The nested block that holds the size, if one does.
    pub block: Option<&'static str>,
    pub size: &'static str,
    /// The attribute that names the pool, and the one that gives a prefix in its place.
    pub names: [&'static str; 2],
    /// The attribute that names its cluster, or else sets it apart from another cluster's pools.
    pub cluster: &'static str,
    /// The resource is a cluster, whose pools are blocks in it.
    pub is_cluster: bool,
    /// The cloud refuses a size outside the bounds.
    pub has_strict_bounds: bool,
    pub read: fn(&Value) -> Reading,
}

/// One pool, with what its resource shows beyond the common model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Its owner is known only where the resource proves it.
    pub pool: Pool,
    /// What a declaration may call it, the likeliest first.
    pub names: Vec<String>,
    /// In the resource's own unit, like `bounds`.
    pub size: Given<u64>,
    pub bounds: Bounds<u64>,
    /// It would bear a mark if an autoscaler managed it, and bears none.
    pub seems_fixed: bool,
    /// The pool's place among a cluster resource's blocks.
    pub position: usize,
}

impl PoolType {
    /// A resource that is one pool, with its size and its name at the top.
    pub(crate) const fn new(
        name: &'static str,
        cloud: Cloud,
        size: &'static str,
        cluster: &'static str,
        read: fn(&Value) -> Reading,
    ) -> Self {
        let names = ["name", "name_prefix"];
        Self {
            name,
            cloud,
            block: None,
            size,
            names,
            cluster,
            is_cluster: false,
            has_strict_bounds: false,
            read,
        }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        clouds::ALL.iter().flat_map(|provider| provider.pool_types).find(|known| known.name == name)
    }

    /// As `ignore_changes` spells it.
    pub(crate) fn size_path(&self, position: usize) -> String {
        self.block.map_or(self.size.into(), |block| format!("{block}[{position}].{}", self.size))
    }

    pub(crate) fn pools(&self, resource: &Value) -> Vec<Reading> {
        if resource.is_null() {
            return Vec::new();
        }
        let Some(block) = self.block.filter(|_| self.is_cluster) else {
            return vec![self.pool(resource, 0)];
        };
        let with_zones = |pool: &Value| {
            let zones = pool.get("node_locations").or(resource.get("node_locations"));
            let entries = pool.entries().map(|(key, entry)| (key, entry.value.clone()));
            Value {
                span: pool.span,
                ..Value::record(
                    entries.chain([("node_locations", zones), ("location", resource.get("location"))]),
                )
            }
        };
        let blocks = resource.get(block);
        blocks
            .items()
            .iter()
            .enumerate()
            .map(|(position, pool)| self.pool(&with_zones(pool), position))
            .collect()
    }

    fn pool(&self, value: &Value, position: usize) -> Reading {
        let [name, prefix] = self.names.map(|key| value.get(key).text());
        let prefix = prefix.map(|prefix| prefix.trim_end_matches('-').to_owned());
        let mut reading =
            Reading { names: prefix.into_iter().chain(name).collect(), position, ..(self.read)(value) };
        reading.pool.name = reading.names.first().cloned().unwrap_or_default();
        reading.pool.span = value.span;
        reading
    }
}

impl Reading {
    pub(crate) fn new(pool: Pool) -> Self {
        Self { size: pool.size, bounds: pool.bounds, pool, ..Self::default() }
    }
}

pub(crate) fn bounds(value: &Value, min: &str, max: &str) -> Bounds<u64> {
    Bounds { min: value.at(min).count(), max: value.at(max).count() }
}

/// From a list or a map of objects with `key`, `value` and `effect`.
pub(crate) fn taints(value: &Value) -> Vec<Taint> {
    let taint = |taint: &Value| {
        let effect = Effect::named(&taint.get("effect").text()?)?;
        Some(Taint {
            key: taint.get("key").text()?,
            value: taint.get("value").text().unwrap_or_default(),
            effect,
        })
    };
    value.children().filter_map(taint).collect()
}

pub(crate) fn machine(name: &Value) -> Machine {
    Machine { r#type: name.text(), ..Machine::default() }
}
