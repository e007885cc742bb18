//! Whether the pods fit: yes, no, or not known and why.

use plimsoll_capacity::fit::{self, Demand, Leeway, Packing, Supply, TooLarge};
use plimsoll_core::placement::{HOSTNAME_LABEL, UNREAD_CLAIMS};
use plimsoll_core::text;
use serde::Serialize;

/// The pods on some nodes.
pub(super) struct Outcome {
    pub supply: Supply,
    pub packing: Packing,
    /// Empty if the zones have no names.
    pub lost_zone: Option<String>,
}

/// What the loss of a zone does before any new node has come.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub lost_zone: String,
    /// Those that are left.
    pub nodes: u64,
    /// The pods in the lost zone, without DaemonSets.
    pub pods_down: u64,
    /// Whether the nodes that are left hold all pods.
    pub fits: Option<bool>,
    pub unplaced: u64,
}

fn unplaced(packing: &Packing) -> u64 {
    packing.unplaced.iter().map(|left| left.pods).sum()
}

impl Outcome {
    /// With `loses_zone`, without the zone whose loss leaves the most pods out, or else the fewest nodes to grow by.
    pub(super) fn new(demands: &[Demand], supply: &Supply, loses_zone: bool) -> Result<Self, TooLarge> {
        let harm = |Self { supply, packing, .. }: &Self| {
            let room = supply.pools.iter().map(|pool| pool.max.unwrap_or(fit::MAX_NODES));
            (unplaced(packing), packing.doubt.is_some(), std::cmp::Reverse(room.fold(0, u64::saturating_add)))
        };
        let mut worst = None;
        for zone in supply.zones().into_iter().filter(|_| loses_zone) {
            let supply = supply.without_zone(zone);
            let outcome = Self { packing: fit::fit(demands, &supply)?, supply, lost_zone: Some(zone.into()) };
            if worst.as_ref().is_none_or(|worst| harm(&outcome) > harm(worst)) {
                worst = Some(outcome);
            }
        }
        match worst {
            Some(worst) => Ok(worst),
            None => Ok(Self {
                packing: fit::fit(demands, supply)?,
                supply: supply.clone(),
                lost_zone: loses_zone.then(String::new),
            }),
        }
    }

    /// Why it is not known whether the pods fit, and what would settle that. `whole` has all its zones.
    pub(super) fn doubt(&self, demands: &[Demand], whole: &Supply) -> Option<String> {
        if self.packing.unplaced.is_empty() {
            let has_unread_claims = |demand: &&Demand| {
                demand.pods != Some(0) && demand.placement.not_modelled.contains(&UNREAD_CLAIMS)
            };
            let claims = demands.iter().find(has_unread_claims).map(|demand| {
                format!(
                    "the devices that {} claims are shared with other pods, or its ResourceClaimTemplate is not in the input",
                    demand.object
                )
            });
            let counting =
                if self.lost_zone.is_some() { " (nodes in the lost zone do not count)" } else { "" };
            return claims.or_else(|| Some(format!("{}{counting}", self.packing.doubt.as_ref()?)));
        }
        let is_enough = |demands: &[Demand], supply: &Supply| {
            Self::new(demands, supply, self.lost_zone.is_some())
                .is_ok_and(|it| it.packing.unplaced.is_empty())
        };
        let helps = |leeways: &[Leeway]| {
            let mut best = whole.clone();
            let reasons: Vec<String> =
                leeways.iter().filter_map(|leeway| best.assume_best(*leeway, demands)).collect();
            (!reasons.is_empty() && is_enough(demands, &best)).then_some(reasons)
        };
        let with_leeway = || {
            let all = helps(&Leeway::ALL)?;
            let alone = Leeway::ALL.iter().filter(|_| all.len() > 1).find_map(|leeway| helps(&[*leeway]));
            Some(alone.unwrap_or(all).join(", and "))
        };
        // Those may have other sizes, or run in a pool that the input does not show.
        let without_clouds = || {
            let is_sure = |demand: &&Demand| !demand.is_clouds || demand.pods.is_none();
            demands.iter().find(|demand| !is_sure(demand))?;
            let sure: Vec<Demand> = demands.iter().filter(is_sure).cloned().collect();
            is_enough(&sure, whole).then(|| {
                "they miss by less than the estimate for the cloud's own Deployments, such as its DNS; use --live".into()
            })
        };
        let without_names = || {
            let names_node = |demand: &Demand| {
                demand.pods.is_some() && demand.placement.nodes.keys().any(|key| key == HOSTNAME_LABEL)
            };
            let first =
                self.packing.unplaced.iter().map(|left| &demands[left.demand]).find(|it| names_node(it));
            let object = &first.filter(|_| !whole.known_labels().contains(HOSTNAME_LABEL))?.object;
            let mut free = demands.to_vec();
            free.iter_mut()
                .filter(|it| names_node(it))
                .for_each(|it| it.placement.nodes.waive(HOSTNAME_LABEL));
            is_enough(&free, whole).then(|| {
                format!(
                    "{object} asks for a node by name; give a pool the label {HOSTNAME_LABEL}, or use --live"
                )
            })
        };
        let doubt = whole.other_source(demands, &self.packing).or_else(with_leeway);
        doubt.or_else(without_names).or_else(without_clouds)
    }
}

impl Running {
    /// It follows another sentence.
    pub(super) fn sentence(&self) -> String {
        let (down, left) = (text::count(self.pods_down, "pod"), text::count(self.nodes, "node"));
        let room = match self.fits {
            Some(true) => "there is room for them".into(),
            None => "there may be room for them".into(),
            Some(false) => format!("there is no room for {}", self.unplaced),
        };
        format!(" Losing a zone stops up to {down}, and on the {left} still running {room}.")
    }

    /// For the worst zone. `None` where the zones are not known.
    pub(super) fn new(demands: &[Demand], supply: &Supply) -> Result<Option<Self>, TooLarge> {
        if supply.pools.iter().any(|pool| pool.has_unknown_zones) {
            return Ok(None);
        }
        let before = fit::fit(demands, supply)?;
        let Outcome { packing, lost_zone, .. } = Outcome::new(demands, &supply.as_running(&before), true)?;
        let lost_zone = lost_zone.unwrap_or_default();
        let is_lost = |node: &&fit::PackedNode| {
            ["", &lost_zone].contains(&supply.pools[node.pool].kinds[node.kind].zone())
        };
        let down = before.nodes.iter().filter(is_lost).flat_map(|node| &node.pods);
        Ok(Some(Self {
            nodes: packing.nodes.len() as u64,
            pods_down: down
                .filter(|(demand, _)| demands[*demand].pods.is_some() && !demands[*demand].is_clouds)
                .map(|(_, pods)| pods)
                .sum(),
            fits: packing.doubt.is_none().then_some(packing.unplaced.is_empty()),
            unplaced: unplaced(&packing),
            lost_zone,
        }))
    }
}
