//! What is not known of the nodes, and what they would be at best. Only pods that miss even then are sure not to fit.

use std::collections::BTreeSet;

use plimsoll_core::placement::{DEVICE_CLASS_SUFFIX, ZONE_LABEL};
use plimsoll_core::{Quantity, Resource, text};

use super::{NodeKind, Scaling, Supply, SupplyPool, zones};
use crate::fit::{Demand, MAX_PODS, Packing};
use crate::{Bounds, Cloud};

const COMPUTE_CLASS_LABEL: &str = "cloud.google.com/compute-class";

/// Something that may be more generous than it is taken to be.
#[derive(Clone, Copy, Debug)]
pub enum Leeway {
    Maximum,
    Zones,
    Devices,
    Allocatable,
}

impl Leeway {
    pub const ALL: [Self; 4] = [Self::Maximum, Self::Zones, Self::Devices, Self::Allocatable];
}

fn named<'a>(pools: impl Iterator<Item = &'a SupplyPool>) -> Option<String> {
    let names: Vec<&str> = pools.map(|pool| pool.name.as_str()).take(4).collect();
    let noun = if names.len() == 1 { "pool" } else { "pools" };
    (!names.is_empty()).then(|| format!("{noun} {}", text::list(names, "and")))
}

impl Supply {
    /// Why nodes that are none of the pools' may come for the pods that a packing leaves out.
    pub fn other_source(&self, demands: &[Demand], packing: &Packing) -> Option<String> {
        let exceeds = |(name, bounds): (&str, Bounds<Quantity>)| {
            let each = |demand: &Demand| Some(demand.requests.get(&Resource::new(name))?.times(demand.pods?));
            bounds.max.get().is_some_and(|max| demands.iter().filter_map(each).sum::<Quantity>() > max)
        };
        // The cluster's limits hold for any node.
        if self.limits.iter().any(exceeds) {
            return None;
        }
        let asks_for_class =
            |demand: usize| demands[demand].placement.nodes.keys().any(|key| key == COMPUTE_CLASS_LABEL);
        let class = packing.unplaced.iter().all(|left| asks_for_class(left.demand));
        let source = self.other_sources.first().map(String::as_str).or(class.then_some("a ComputeClass"))?;
        Some(format!(
            "{source} may add nodes, which Plimsoll cannot work out; declare them as a pool in a ClusterCapacity"
        ))
    }

    /// The labels that some node is known to have a value for.
    pub fn known_labels(&self) -> BTreeSet<&str> {
        let labels = self.pools.iter().flat_map(|pool| &pool.kinds).flat_map(|kind| &kind.labels);
        labels.filter(|(_, value)| !value.is_empty()).map(|(key, _)| key.as_str()).collect()
    }

    /// Takes one unknown at its best, and says what it is and what would settle it. `None` if there is none such.
    pub fn assume_best(&mut self, leeway: Leeway, demands: &[Demand]) -> Option<String> {
        match leeway {
            Leeway::Maximum => {
                let is_open = |pool: &SupplyPool| self.open_pools.contains(&pool.name);
                let pools = named(self.pools.iter().filter(|pool| is_open(pool)))?;
                self.pools.iter_mut().filter(|pool| is_open(pool)).for_each(|pool| pool.max = None);
                Some(format!("the maximum of {pools} is not known; give it in a ClusterCapacity"))
            }
            Leeway::Zones => {
                // A pool that names no zone may be in the one that a pod asks for. A Node would have the label.
                let is_asked = !zones::wanted(demands).is_empty();
                let is_unknown = |pool: &SupplyPool| {
                    let is_open = |kind: &NodeKind| kind.zone().is_empty() && kind.existing.is_none();
                    pool.has_unknown_zones || is_asked && pool.kinds.first().is_some_and(is_open)
                };
                let pools = named(self.pools.iter().filter(|pool| is_unknown(pool)))?;
                let names = zones::likely(self, demands);
                for pool in self.pools.iter_mut().filter(|pool| is_unknown(pool)) {
                    let in_zone = |zone: &String| {
                        let mut kind = pool.kinds.first()?.clone();
                        kind.labels.insert(ZONE_LABEL.into(), zone.into());
                        Some(kind)
                    };
                    pool.kinds = names.iter().filter_map(in_zone).collect();
                }
                Some(format!("the zones of {pools} are not known; give them in a ClusterCapacity"))
            }
            Leeway::Devices => self.assume_devices(demands),
            Leeway::Allocatable => {
                let is_estimate = |pool: &SupplyPool| {
                    pool.is_estimate && pool.terms.cloud.is_some() && !pool.is_karpenters()
                };
                let pools = named(self.pools.iter().filter(|pool| is_estimate(pool)))?;
                self.pools
                    .iter_mut()
                    .filter(|pool| is_estimate(pool))
                    .for_each(SupplyPool::assume_most_memory);
                Some(format!(
                    "they miss by less than the error in the estimate of {pools}; give `machine.allocatable`, or use --live"
                ))
            }
        }
    }

    /// Only ResourceSlices tell which nodes have the devices of a class.
    fn assume_devices(&mut self, demands: &[Demand]) -> Option<String> {
        let is_offered = |name: &Resource| {
            self.pools.iter().flat_map(|pool| &pool.kinds).any(|kind| kind.allocatable.contains_key(name))
        };
        let asked = demands.iter().flat_map(|demand| demand.requests.keys());
        let mut claimed: BTreeSet<&Resource> =
            asked.filter(|name| name.as_str().ends_with(DEVICE_CLASS_SUFFIX)).collect();
        claimed.retain(|name| !is_offered(name));
        let first = claimed.first()?;
        for kind in self.pools.iter_mut().flat_map(|pool| &mut pool.kinds) {
            kind.allocatable
                .extend(claimed.iter().map(|name| ((*name).clone(), Quantity::ONE.times(MAX_PODS))));
        }
        Some(format!(
            "no pool is known to have {first}; pass the ResourceSlices, or give it in `machine.resources`"
        ))
    }

    /// Only the nodes of a packing, with nothing to add more.
    pub fn as_running(&self, packing: &Packing) -> Self {
        let mut supply = Self { open_pools: Vec::new(), ..self.clone() };
        for kind in supply.pools.iter_mut().flat_map(|pool| &mut pool.kinds) {
            kind.existing = Some(0);
        }
        for node in &packing.nodes {
            let NodeKind { existing, .. } = &mut supply.pools[node.pool].kinds[node.kind];
            *existing = existing.map(|count| count + 1);
        }
        for pool in &mut supply.pools {
            pool.kinds.retain(|kind| kind.existing != Some(0));
            pool.min = pool.kinds.iter().filter_map(|kind| kind.existing).sum();
            (pool.max, pool.scaling) = (Some(pool.min), Scaling::Total);
        }
        supply
    }
}

impl SupplyPool {
    /// Of its nominal memory, a machine is taken to keep 7.5%, and may keep as little as 2.5%. GKE's part is known better.
    fn assume_most_memory(&mut self) {
        let percent = if self.terms.cloud == Some(Cloud::Gke) { 1 } else { 5 };
        for kind in &mut self.kinds {
            let nominal = kind.capacity.get(&Resource::MEMORY).copied().unwrap_or_default();
            let memory = kind.allocatable.entry(Resource::MEMORY).or_default();
            *memory = *memory + nominal.scaled(percent, 100);
        }
    }
}
