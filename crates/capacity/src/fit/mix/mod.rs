//! The cheapest mix of machines that NodePools allow.
//!
//! The solver only proposes. Every node is opened, and every pod placed, under the same checks as in any
//! other packing, and what those refuse is planned again.

mod classes;
mod knapsack;
mod simplex;
mod solver;

use std::rc::Rc;

use classes::{Class, Classes};
use solver::{Item, Load, Offer};

use super::cluster::Cluster;
use super::model::{fits, share};
use super::{launch, pack};

/// The solver's steps in each round. Later rounds only have what the earlier ones left.
const EFFORTS: [u64; 6] = [80_000_000, 20_000_000, 5_000_000, 2_000_000, 2_000_000, 2_000_000];

pub(super) fn mix(cluster: &mut Cluster) {
    let model = cluster.model;
    let price = |kind: &usize| model.kinds[*kind].node.price.hourly().filter(|hourly| *hourly > 0.0);
    for effort in EFFORTS {
        let is_on_offer = |kind: &usize| model.kinds[*kind].is_chosen && cluster.bound(*kind).is_none();
        let mut priced: Vec<(usize, f64)> = (0..model.kinds.len())
            .filter(is_on_offer)
            .filter_map(|kind| Some((kind, price(&kind)?)))
            .collect();
        priced.sort_by(|a, b| a.1.total_cmp(&b.1));
        let kinds: Vec<usize> = priced.iter().map(|(kind, _)| *kind).collect();
        let Classes { all: classes, is_exact } = classes::classes(cluster, &kinds);
        if classes.is_empty() {
            break;
        }
        let item = |class: &Class| Item { need: class.mean_need(cluster), count: share(class.count(), 1) };
        let items: Vec<Item> = classes.iter().map(item).collect();
        let (offers, twins) = offers(cluster, &priced, &classes, &items);
        let loads = solver::solve(&items, &offers, if is_exact { effort } else { effort / 4 });

        let waiting: u64 = cluster.left.iter().sum();
        let slots = open(cluster, &loads, &twins, classes.len());
        if is_exact {
            seat(cluster, &classes, slots);
        }
        pack::place(cluster, pack::Effort::Full);
        shrink(cluster, &priced);
        if cluster.left.iter().sum::<u64>() == waiting {
            break;
        }
    }
    launch::launch(cluster);
}

/// The offers that no cheaper one betters, each with the kinds that it stands for.
fn offers(
    cluster: &Cluster,
    priced: &[(usize, f64)],
    classes: &[Class],
    items: &[Item],
) -> (Vec<Offer>, Vec<Vec<usize>>) {
    let (mut offers, mut twins) = (Vec::<Offer>::new(), Vec::<Vec<usize>>::new());
    let kinds = &cluster.model.kinds;
    for (kind, price) in priced.iter().copied() {
        let room: Vec<f64> = kinds[kind].room.iter().map(|amount| share(*amount, 1)).collect();
        let most = |(class, item): (&Class, &Item)| {
            let by_size = item
                .need
                .iter()
                .zip(&room)
                .filter(|(need, _)| **need > 0.0)
                .map(|(need, room)| (room / need).floor());
            by_size.fold(share(class.most_on(cluster, kind), 1).min(item.count), f64::min)
        };
        let most: Vec<f64> = classes.iter().zip(items).map(most).collect();
        let covers =
            |ours: &[f64], theirs: &[f64]| ours.iter().zip(theirs).all(|(ours, theirs)| ours >= theirs);
        let is_twin = |index: &usize| {
            let first = &kinds[twins[*index][0]];
            (first.pool, &first.node.machine, &first.room)
                == (kinds[kind].pool, &kinds[kind].node.machine, &kinds[kind].room)
                && offers[*index].most == most
        };
        if let Some(index) = (0..offers.len()).find(is_twin) {
            twins[index].push(kind);
        } else if most.iter().any(|most| *most > 0.0)
            && !offers.iter().any(|known| covers(&known.room, &room) && covers(&known.most, &most))
        {
            offers.push(Offer { price, room, most });
            twins.push(vec![kind]);
        }
    }
    (offers, twins)
}

/// Opens the nodes that the limits allow. Gives for each class a node for each of its pods.
fn open(cluster: &mut Cluster, loads: &[Rc<Load>], twins: &[Vec<usize>], classes: usize) -> Vec<Vec<usize>> {
    let mut slots = vec![Vec::new(); classes];
    for (turn, load) in loads.iter().enumerate() {
        // Twins differ in their zone, which take turns.
        let kind = twins[load.offer][turn % twins[load.offer].len()];
        if cluster.bound(kind).is_none() {
            let node = cluster.open(kind);
            for (class, count) in &load.pods {
                slots[*class].extend((0..).take_while(|seat: &u32| f64::from(*seat) < *count).map(|_| node));
            }
        }
    }
    slots
}

/// A group's classes take turns, because a spread must hold after every pod.
fn seat(cluster: &mut Cluster, classes: &[Class], mut slots: Vec<Vec<usize>>) {
    let members = classes
        .iter()
        .enumerate()
        .flat_map(|(class, known)| known.members.iter().map(move |(group, _)| (*group, class)));
    let mut members: Vec<(usize, usize)> = members.collect();
    members.sort_unstable();
    for own in members.chunk_by(|a, b| a.0 == b.0) {
        let group = own[0].0;
        while cluster.left[group] > 0 && own.iter().any(|(_, class)| !slots[*class].is_empty()) {
            let ceilings = cluster.topology.ceilings(group, &cluster.by_kind);
            let takes = |(_, class): &&(usize, usize)| {
                slots[*class].last().is_some_and(|node| cluster.takes(group, &ceilings, *node))
            };
            if let Some(node) = own.iter().find(takes).and_then(|(_, class)| slots[*class].pop()) {
                cluster.place(group, node);
            } else {
                for (_, class) in own {
                    slots[*class].pop();
                }
            }
        }
    }
}

/// Makes each node the cheapest kind that holds its pods in the same place.
fn shrink(cluster: &mut Cluster, priced: &[(usize, f64)]) {
    let model = cluster.model;
    for index in 0..cluster.nodes.len() {
        let (node, used) = (&cluster.nodes[index], cluster.used(index));
        let now = &model.kinds[node.kind];
        let holds = |kind: &usize| {
            model.kinds[*kind].pool == now.pool
                && fits(&used, &model.kinds[*kind].room)
                && cluster.topology.place_of(*kind) == cluster.topology.place_of(node.kind)
                && node.pods[now.daemons.len()..].iter().all(|(group, _)| cluster.welcomes(*group, *kind))
                && cluster.may_become(index, *kind)
        };
        let cheaper =
            priced.iter().take_while(|(_, price)| now.is_chosen && Some(*price) < now.node.price.hourly());
        if let Some(kind) = cheaper.map(|(kind, _)| *kind).find(holds) {
            cluster.retype(index, kind);
        }
    }
}
