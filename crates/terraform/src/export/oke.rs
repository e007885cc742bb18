//! A capacity as `locals` for oracle-terraform-modules/oke.

use plimsoll_base::Error;
use plimsoll_capacity::{Cloud, Pool};
use plimsoll_core::Quantity;
use plimsoll_hcl::syntax::write::{ObjectText, list};

use super::{Export, Size, labels, size, whole};

/// The most that OKE allows in a pool.
const NODES: u64 = 1000;

pub(super) fn worker_pool(export: &mut Export, pool: &Pool) -> Result<ObjectText, Error> {
    let machine = &pool.machine;
    let ocpus = machine.ocpus.or(machine.cpu.map(|cpu| cpu.scaled(1, machine.vcpus_per_ocpu())));
    let mut object = ObjectText::default();
    object.maybe("shape", export.machine_type(pool, Cloud::Oke, machine.r#type.as_ref()));
    object.maybe("ocpus", ocpus.map(|ocpus| whole(ocpus.rounded_up_to(Quantity::ONE), Quantity::ONE)));
    object.maybe(
        "memory",
        machine.memory.map(|memory| whole(memory.rounded_up_to(Quantity::GIBI), Quantity::GIBI)),
    );
    match size(pool)? {
        Size::Fixed(size) => object.set("size", size),
        Size::Autoscaled { min, max } => {
            object.set("size", min.unwrap_or(1));
            object.set("autoscale", true);
            object.set("ignore_initial_pool_size", true);
            object.maybe("min_size", min);
            object.set("max_size", export.pool_maximum(pool, min, max, NODES));
            export.notes.push(format!(
                "if pool {} exists without ignore_initial_pool_size, add a `moved` block, or it is destroyed",
                pool.name
            ));
        }
    }
    let domains: Option<Vec<u8>> =
        pool.zones.iter().map(|zone| zone.rsplit('-').next()?.parse().ok()).collect();
    if domains.is_none() || !pool.taints.is_empty() {
        export.notes.push(format!("pool {} has taints, or zones that do not end in an availability domain's number; those are left out", pool.name));
    }
    object.maybe("placement_ads", domains.filter(|domains| !domains.is_empty()).map(list));
    object.maybe("max_pods_per_node", pool.max_pods);
    object.maybe("node_labels", labels(pool));
    Ok(object)
}
