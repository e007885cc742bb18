//! Every row of the tables makes the node that it describes.

#![allow(clippy::unwrap_used)]

use plimsoll_capacity::fit::{Sources, Supply};
use plimsoll_capacity::{Capacity, Cloud, Machine, Pool, catalogue};
use plimsoll_core::{Quantity, Resource};

#[test]
fn every_type_has_its_size_devices_and_price() {
    let tables = [
        (Cloud::Eks, include_str!("../data/aws.csv")),
        (Cloud::Gke, include_str!("../data/gcp.csv")),
        (Cloud::Aks, include_str!("../data/azure.csv")),
    ];
    for (cloud, table) in tables {
        assert_eq!(catalogue::types(cloud).len(), table.lines().count() - 1);
        for line in table.lines().skip(1) {
            let row: Vec<&str> = line.split(',').collect();
            let machine = Machine { r#type: Some(row[0].into()), ..Machine::default() };
            let pools = vec![Pool { machine, ..Pool::default() }];
            let capacities = [Capacity { cloud: Some(cloud), pools, ..Capacity::default() }];
            let sources = Sources {
                capacities: &capacities,
                region: catalogue::regions(cloud).next(),
                ..Sources::default()
            };
            let node = &Supply::new(sources, &[]).unwrap().pools[0].kinds[0];

            let sizes = [(Resource::CPU, Quantity::ONE), (Resource::MEMORY, Quantity::MEBI)];
            assert_eq!(
                sizes.map(|(name, unit)| node.capacity[&name].in_units(unit).to_string()),
                row[1..3],
                "{line}"
            );
            assert_eq!(node.labels["kubernetes.io/arch"], row[3], "{line}");
            let devices = (!row[5].is_empty())
                .then(|| row[4].parse::<Quantity>().unwrap().rounded_up_to(Quantity::ONE));
            assert_eq!(node.allocatable.get(&Resource::new(row[5])).copied(), devices, "{line}");
            assert_eq!(node.price.hourly(), row[12].parse().ok(), "{line}");
        }
    }
}
