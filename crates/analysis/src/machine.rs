//! `--machine`: a pool for an environment that declares none.

use plimsoll_base::{Error, Span, text};
use plimsoll_capacity::{Capacity, CapacitySpec, Cloud, Dialect, catalogue};
use plimsoll_core::ObjectRef;
use serde_json::json;

use crate::evaluation::Evaluation;

/// The most that Kubernetes supports in one cluster.
const MAX_NODES: u32 = 5000;

/// The cloud of a machine type that the catalogue has.
pub fn cloud_of(machine: &str) -> Result<Cloud, Error> {
    let cloud = catalogue::spelling(machine);
    cloud.filter(|_| catalogue::find(machine).is_some()).ok_or_else(|| {
        let known = cloud.into_iter().flat_map(catalogue::types).map(|known| known.name);
        let help =
            "name one such as m7i.xlarge, e2-standard-4 or Standard_D4s_v5, or write a ClusterCapacity";
        let help = text::did_you_mean(machine, known).unwrap_or(help.into());
        Error::new(format!("`{}` is not a machine type of a known size", text::shortened(machine)), help)
    })
}

/// The default region is the cloud's base region.
pub(crate) fn add_pool(
    evaluations: &mut [Evaluation],
    machine: &str,
    region: Option<&str>,
) -> Result<(), Error> {
    let cloud = cloud_of(machine)?;
    let pool =
        json!({"name": "default", "machine": {"type": machine}, "autoscale": {"min": 1, "max": MAX_NODES}});
    let spec =
        json!({"cloud": cloud, "region": region.or(catalogue::regions(cloud).next()), "pools": [pool]});
    let Ok(spec) = serde_json::from_value::<CapacitySpec>(spec) else { return Ok(()) };
    let (own, _) = spec.read(&ObjectRef::default(), Span::NONE);
    let own = Capacity { name: machine.into(), object: None, ..own };
    for evaluation in
        evaluations.iter_mut().filter(|each| each.nodes.is_empty() && each.node_pools.is_empty())
    {
        match &mut evaluation.capacities[..] {
            [] => evaluation.capacities.push(own.clone()),
            // It may give only prices or limits.
            [only]
                if only.dialect == Dialect::ClusterCapacity
                    && only.pools.is_empty()
                    && !only.is_autopilot =>
            {
                (only.pools, only.cloud) = (own.pools.clone(), own.cloud);
                only.region = only.region.take().or(own.region.clone());
            }
            _ => {}
        }
    }
    Ok(())
}
