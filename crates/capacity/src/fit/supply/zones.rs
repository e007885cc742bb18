//! A cluster's region and zones, and its pools with one zone gone.

use std::collections::BTreeSet;

use plimsoll_core::placement::{LabelTest, NodeRequirement, ZONE_LABEL};
use plimsoll_core::selector::Operator;

use super::sized::REGION_LABEL;
use super::{NodeSources, Scaling, Supply, SupplyPool};
use crate::fit::{Demand, label_keys};
use crate::{Pool, karpenter};

/// As many as a cluster is taken to have where nothing says.
const USUAL: usize = 3;

/// The region of a zone on Google's cloud or on AWS, or a region itself.
fn region_of(place: &str) -> Option<&str> {
    let is_letter = |end: &str| end.len() == 1 && end.starts_with(|letter: char| letter.is_ascii_lowercase());
    let region = place.rsplit_once('-').filter(|(_, end)| is_letter(end)).map_or_else(
        || place.trim_end_matches(|letter: char| letter.is_ascii_lowercase()),
        |(region, _)| region,
    );
    let is_region = region.contains('-')
        && region.starts_with(char::is_lowercase)
        && region.ends_with(|digit: char| digit.is_ascii_digit());
    (is_region && !region.starts_with("zone") && !region.starts_with("az")).then_some(region)
}

fn named<'a>(requirements: impl Iterator<Item = &'a NodeRequirement>) -> impl Iterator<Item = &'a str> {
    let values = requirements.filter(|each| each.key == ZONE_LABEL).filter_map(|each| match &each.test {
        LabelTest::Set(Operator::In, values) => Some(values),
        _ => None,
    });
    values.flatten().map(AsRef::as_ref)
}

/// Those that the input names. `zone[0]` is the first of an account's zones, whose name it does not tell.
fn stated(sources: NodeSources<'_>) -> impl Iterator<Item = &str> {
    let pools = sources.capacities.iter().flat_map(|capacity| &capacity.pools).flat_map(|pool| &pool.zones);
    let classes = sources.node_pools.iter().flat_map(|pool| &pool.class.zones);
    let required = named(sources.node_pools.iter().flat_map(|pool| &pool.requirements));
    let all = pools
        .chain(classes)
        .map(String::as_str)
        .chain(required)
        .chain(sources.nodes.iter().map(super::NodeKind::zone));
    all.filter(|zone| !zone.is_empty() && place_in_account(zone).is_none())
}

fn place_in_account(zone: &str) -> Option<usize> {
    zone.strip_prefix("zone[")?.strip_suffix(']')?.parse().ok()
}

pub(super) fn region(sources: NodeSources) -> Option<String> {
    let capacities = || sources.capacities.iter();
    let said = sources.region.or_else(|| capacities().find_map(|capacity| capacity.region.as_deref()));
    let said = said.or_else(|| {
        capacities().flat_map(|capacity| &capacity.pools).find_map(|pool| pool.region.as_deref())
    });
    let said = said
        .or_else(|| sources.nodes.iter().find_map(|node| node.labels.get(REGION_LABEL).map(AsRef::as_ref)));
    let region = said
        .map(|place| region_of(place).unwrap_or(place))
        .or_else(|| stated(sources).find_map(region_of))?;
    // Azure also writes "West Europe".
    Some(region.to_lowercase().replace(' ', ""))
}

/// The zones that a pool may be in, where its own are not known: the other pools', then those that pods ask for.
pub(super) fn likely(supply: &Supply, demands: &[Demand]) -> Vec<String> {
    let known = supply.zones().into_iter().filter(|zone| !zone.is_empty());
    let mut names: BTreeSet<String> = known.chain(wanted(demands)).map(String::from).collect();
    names.extend((names.len()..USUAL).map(|place| format!("zone[{place}]")));
    names.into_iter().collect()
}

pub(super) fn wanted(demands: &[Demand]) -> BTreeSet<&str> {
    let choices = || demands.iter().map(|demand| &demand.placement.nodes);
    let selected = choices().filter_map(|choice| choice.selector.get(ZONE_LABEL).map(AsRef::as_ref));
    selected.chain(named(choices().flat_map(|choice| choice.terms.iter().flatten().flatten()))).collect()
}

/// The names to give zones that the input only counts.
pub(super) struct Zones {
    names: Vec<String>,
    stated: usize,
    has_karpenter: bool,
    /// Whether any pod depends on its zone.
    pub are_looked_at: bool,
}

impl Zones {
    pub(super) fn new(sources: NodeSources, region: Option<&str>, demands: &[Demand]) -> Self {
        let mut names: Vec<String> =
            stated(sources).collect::<BTreeSet<_>>().into_iter().map(String::from).collect();
        let wanted = wanted(demands)
            .into_iter()
            .filter(|zone| region.is_none_or(|region| zone.starts_with(region)))
            .map(String::from);
        let stated = names.len();
        for name in wanted.chain((0..USUAL).map(|place| format!("zone[{place}]"))) {
            if names.len() < USUAL && !names.contains(&name) {
                names.push(name);
            }
        }
        Self {
            names,
            stated,
            has_karpenter: !sources.node_pools.is_empty(),
            are_looked_at: label_keys(demands).contains(ZONE_LABEL),
        }
    }

    /// With whether they are a guess. None for a pool that is taken to be in one zone.
    pub(super) fn of(&self, pool: &Pool) -> (Vec<String>, bool) {
        let name = |zone: &String| {
            place_in_account(zone).and_then(|place| self.names.get(place)).unwrap_or(zone).clone()
        };
        match pool.zone_count.and_then(|count| usize::try_from(count).ok()) {
            _ if !pool.zones.is_empty() => {
                let names: Vec<String> = pool.zones.iter().map(name).collect();
                let is_guess = names != pool.zones;
                (names, is_guess)
            }
            Some(count) => {
                let more = (self.names.len()..count).map(|place| format!("zone[{place}]"));
                (self.names.iter().cloned().chain(more).take(count).collect(), true)
            }
            // In a zone of its own, it would be one more place to spread over than the cluster has.
            None if self.has_karpenter => (self.of_cluster().to_vec(), true),
            None => (Vec::new(), false),
        }
    }

    fn of_cluster(&self) -> &[String] {
        &self.names[..if self.stated > 1 { self.stated } else { self.names.len() }]
    }

    /// Those of its subnets, before its requirements narrow them, and whether they are a guess.
    pub(super) fn of_node_pool(&self, pool: &karpenter::NodePool) -> (Vec<String>, bool) {
        let is_said = named(pool.requirements.iter()).next().is_some();
        if pool.class.zones.is_empty() {
            (self.of_cluster().to_vec(), !is_said)
        } else {
            (pool.class.zones.clone(), false)
        }
    }
}

impl Supply {
    /// The empty name stands for the zone of the pools that name none, if no other has one.
    pub fn zones(&self) -> BTreeSet<&str> {
        let mut zones: BTreeSet<&str> =
            self.pools.iter().flat_map(|pool| &pool.kinds).map(super::NodeKind::zone).collect();
        if zones.len() > 1 {
            zones.remove("");
        }
        zones
    }

    /// A pool that names no zones may be in this one, so it is lost too.
    pub fn without_zone(&self, zone: &str) -> Self {
        let mut supply = self.clone();
        supply.pools.iter_mut().for_each(|pool| pool.lose(zone));
        supply
            .open_pools
            .retain(|name| supply.pools.iter().any(|pool| pool.name == *name && pool.void.is_none()));
        supply
    }
}

impl SupplyPool {
    fn lose(&mut self, zone: &str) {
        let is_lost = |kind: &super::NodeKind| kind.zone() == zone || kind.zone().is_empty();
        let Some(first) = self.kinds.iter().find(|kind| is_lost(kind)) else { return };
        let is_named = !first.zone().is_empty();
        let zones = self.kinds.len() as u64;
        // Nothing says which zone has the odd node, so the lost one is taken to.
        let remaining = |nodes: u64| nodes - nodes.div_ceil(zones);
        self.kinds.retain(|kind| !is_lost(kind));
        if self.kinds.is_empty() {
            let name = &self.name;
            self.void = Some(if is_named {
                format!("pool {name} is only in the lost zone")
            } else {
                format!("pool {name} names no zones, so all of it is taken to be in the lost one")
            });
            (self.min, self.max) = (0, Some(0));
        } else if let Some(nodes) = self.kinds.iter().map(|kind| kind.existing).sum::<Option<u64>>() {
            (self.min, self.max) = (nodes, Some(nodes));
        } else if !self.is_karpenters()
            && (self.max == Some(self.min) || matches!(self.scaling, Scaling::PerZone))
        {
            (self.min, self.max) = (remaining(self.min), self.max.map(remaining));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_zone_tells_its_region_only_where_the_cloud_spells_it_so() {
        let places = [
            "us-east-1a",
            "us-east-1",
            "europe-west4-b",
            "europe-west4",
            "eastus",
            "a",
            "1",
            "zone-1",
            "zone-a",
        ];
        let regions = places.map(|place| super::region_of(place).unwrap_or_default());
        assert_eq!(regions, ["us-east-1", "us-east-1", "europe-west4", "europe-west4", "", "", "", "", ""]);
    }
}
