//! A capacity in the shape that a module or the cluster autoscaler takes.

use plimsoll_core::capacity::provisioning;
use plimsoll_core::capacity::{
    Bounds, Capacity, Machine, Owner, Pool, Taint, UNBOUNDED_CORES, UNBOUNDED_MEMORY_GIB,
};
use plimsoll_core::{Quantity, Resource};

use crate::Problem;
use crate::hcl::write::{Object, list, string};

/// The most nodes that a pool can have, for targets that would read a missing maximum as a small one.
const GKE_NODES_PER_ZONE: u64 = 1000;
const EKS_NODES: u64 = 450;
const OKE_NODES: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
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

pub fn export(capacity: &Capacity, target: Target) -> Result<Export, Problem> {
    let mut export = Export::default();
    export.text = match target {
        Target::Gke => export.gke(capacity)?,
        Target::Eks => export.locals(capacity, "eks_managed_node_groups", Export::eks_group)?,
        Target::Oke => export.locals(capacity, "worker_pools", Export::oke_pool)?,
        Target::ClusterAutoscaler => flags(capacity)?,
    };
    Ok(export)
}

/// How many whole `unit`s fit into `amount`.
fn whole(amount: Quantity, unit: Quantity) -> u64 {
    (amount.approximate() / unit.approximate()).floor().to_string().parse().unwrap_or(u64::MAX)
}

/// In whole units, rounded inwards so that neither bound is passed.
fn whole_bounds(name: &str, bounds: Bounds<Quantity>) -> Result<(Option<u64>, Option<u64>), Problem> {
    let unit = if name == "memory" { Quantity::GIBI } else { Quantity::ONE };
    let min = bounds.min.get().map(|min| whole(min.rounded_up_to(unit), unit));
    let max = bounds.max.get().map(|max| whole(max, unit));
    if bounds.min.is_unknown() || bounds.max.is_unknown() {
        return Err(Problem::new(format!("the {name} limit is unknown"), "declare it in a ClusterCapacity"));
    }
    if max.is_some_and(|max| max < min.unwrap_or(0).max(1)) {
        return Err(Problem::new(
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

fn size(pool: &Pool) -> Result<Size, Problem> {
    match (pool.owner, pool.size.get(), pool.bounds) {
        (Owner::User, Some(size), _) => Ok(Size::Fixed(size)),
        (Owner::Autoscaler, _, Bounds { min, max }) if !min.is_unknown() && !max.is_unknown() => {
            Ok(Size::Autoscaled { min: min.get(), max: max.get() })
        }
        _ => Err(Problem::new(
            format!("the size of pool {} or its owner is unknown", pool.name),
            "give it `size` or `autoscale` in a ClusterCapacity",
        )),
    }
}

fn labels(pool: &Pool) -> Option<Object> {
    let mut labels = Object::default();
    pool.labels.iter().for_each(|(key, value)| labels.set(key, string(value)));
    Some(labels).filter(|labels| !labels.is_empty())
}

fn taint(taint: &Taint) -> Object {
    let mut object = Object::default();
    object.set("key", string(&taint.key));
    object.set("value", string(&taint.value));
    object.set("effect", string(taint.effect.names()[1]));
    object
}

fn flags(capacity: &Capacity) -> Result<String, Problem> {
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
    for pool in capacity.pools.iter().filter(|pool| pool.owner == Owner::Autoscaler) {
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
fn word(name: &str) -> Result<&str, Problem> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    is_plain.then_some(name).ok_or_else(|| {
        Problem::new(format!("`{name}` cannot be part of a flag"), "use letters, digits and `-_./` in names")
    })
}

impl Export {
    fn locals(
        &mut self,
        capacity: &Capacity,
        name: &str,
        entry: fn(&mut Self, &Pool) -> Result<Object, Problem>,
    ) -> Result<String, Problem> {
        let (mut locals, mut pools) = (Object::default(), Object::default());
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

    fn machine_type(&mut self, pool: &Pool, name: Option<&String>) -> Option<String> {
        if name.is_none() {
            self.notes
                .push(format!("pool {} has no machine type, so it gets the module's default", pool.name));
        }
        name.map(|name| string(name))
    }

    fn gke(&mut self, capacity: &Capacity) -> Result<String, Problem> {
        let [mut locals, mut all_labels, mut all_taints] = Default::default();
        let pools: Vec<Object> =
            capacity.pools.iter().map(|pool| self.gke_pool(pool)).collect::<Result<_, _>>()?;
        for pool in &capacity.pools {
            Object::maybe(&mut all_labels, &pool.name, labels(pool));
            all_taints
                .maybe(&pool.name, (!pool.taints.is_empty()).then(|| list(pool.taints.iter().map(taint))));
        }
        locals.set("cluster_autoscaling", self.cluster_autoscaling(capacity)?);
        locals.set("node_pools", list(pools));
        locals.set("node_pools_labels", all_labels);
        locals.set("node_pools_taints", all_taints);
        Ok(format!("locals {locals}\n"))
    }

    fn cluster_autoscaling(&mut self, capacity: &Capacity) -> Result<Object, Problem> {
        let settings = capacity.auto_provisioning.clone().unwrap_or_default();
        let mut object = Object::default();
        for (field, value) in
            settings.filled().filter(|(field, _)| field.is_required || !settings.written(field).is_unset())
        {
            object.maybe(
                field.argument,
                value.get().map(|value| match value {
                    provisioning::Value::Text(text) => string(&text),
                    other => other.to_string(),
                }),
            );
        }
        let mut gpus = Vec::new();
        for (name, bounds) in capacity.limits.iter() {
            let (min, max) = whole_bounds(name, bounds)?;
            let suffix =
                [("cpu", "cpu_cores"), ("memory", "memory_gb")].into_iter().find(|(known, _)| *known == name);
            let written_max = if settings.is_enabled() || suffix.is_none() {
                Some(or_unbounded(name, (min, max)))
            } else {
                max
            };
            if let Some(unbounded) = written_max.filter(|_| max.is_none()) {
                self.notes.push(format!(
                    "GKE insists on a maximum for {name}, so it gets {unbounded}: there is no spending cap"
                ));
            }
            if let Some((_, suffix)) = suffix {
                object.maybe(&format!("min_{suffix}"), min);
                object.maybe(&format!("max_{suffix}"), written_max);
            } else {
                let mut gpu = Object::default();
                gpu.set("resource_type", string(name));
                gpu.set("minimum", min.unwrap_or(0));
                gpu.maybe("maximum", written_max);
                gpus.push(gpu);
            }
        }
        object.set("gpu_resources", list(gpus));
        if !settings.is_enabled() && capacity.limits.iter().any(|(_, bounds)| !bounds.is_unset()) {
            self.notes
                .push("the module sends GKE the cluster's limits only if autoProvisioning is enabled".into());
        }
        Ok(object)
    }

    fn gke_pool(&mut self, pool: &Pool) -> Result<Object, Problem> {
        let (machine, zones) = (&pool.machine, pool.zones.len() as u64);
        let custom = machine.cpu.zip(machine.memory).map(|(cpu, memory)| {
            format!("n2-custom-{}-{}", whole(cpu, Quantity::ONE), whole(memory, Quantity::MEBI))
        });
        let mut object = Object::default();
        object.set("name", string(&pool.name));
        object.maybe("machine_type", self.machine_type(pool, machine.r#type.as_ref().or(custom.as_ref())));
        object.maybe("node_locations", (zones > 0).then(|| string(&pool.zones.join(","))));
        object.set("autoscaling", pool.owner == Owner::Autoscaler);
        match size(pool)? {
            Size::Autoscaled { min, max } => {
                object.set("total_min_count", min.unwrap_or(0));
                object.set(
                    "total_max_count",
                    self.pool_maximum(pool, min, max, GKE_NODES_PER_ZONE * zones.max(1)),
                );
            }
            Size::Fixed(size) if zones == 0 => {
                self.notes.push(format!("pool {} names no zones, so GKE will run {size} in each zone of the cluster; add `zones` to divide them", pool.name));
                object.set("node_count", size);
            }
            Size::Fixed(size) if size % zones == 0 => object.set("node_count", size / zones),
            Size::Fixed(size) => {
                let message = format!(
                    "GKE gives each zone the same number of nodes, and pool {} has {size} in {zones} zones",
                    pool.name
                );
                return Err(Problem::new(
                    message,
                    format!("make its size a multiple of {zones}, or change its zones"),
                ));
            }
        }
        object.maybe("max_pods_per_node", pool.max_pods);
        if let Some((gpu, count)) =
            machine.gpu_type.as_ref().zip(machine.resources.get(&Resource::new(Machine::GPU)))
        {
            object.set("accelerator_type", string(gpu));
            object.set("accelerator_count", whole(*count, Quantity::ONE));
        }
        Ok(object)
    }

    fn eks_group(&mut self, pool: &Pool) -> Result<Object, Problem> {
        let (min, max, desired) = match size(pool)? {
            // EKS refuses a maximum of 0.
            Size::Fixed(size) => (Some(size), size.max(1), size),
            Size::Autoscaled { min, max } => {
                (min, self.pool_maximum(pool, min, max, EKS_NODES), min.unwrap_or(1))
            }
        };
        let (mut object, mut taints) = (Object::default(), Object::default());
        for one in &pool.taints {
            let is_unique = pool.taints.iter().filter(|other| other.key == one.key).count() == 1;
            taints.set(
                &if is_unique { one.key.clone() } else { format!("{}:{}", one.key, one.effect.names()[0]) },
                taint(one),
            );
        }
        object.maybe(
            "instance_types",
            self.machine_type(pool, pool.machine.r#type.as_ref()).map(|name| list([name])),
        );
        object.maybe("min_size", min);
        object.set("max_size", max);
        object.set("desired_size", desired);
        object.maybe("labels", labels(pool));
        object.maybe("taints", Some(taints).filter(|taints| !taints.is_empty()));
        if !pool.zones.is_empty() || pool.max_pods.is_some() {
            self.notes.push(format!(
                "the zones and maxPods of pool {} are left out: EKS takes them from subnets and user data",
                pool.name
            ));
        }
        Ok(object)
    }

    fn oke_pool(&mut self, pool: &Pool) -> Result<Object, Problem> {
        let machine = &pool.machine;
        let ocpus = machine.ocpus.or(machine.cpu.map(|cpu| cpu.scaled(1, machine.vcpus_per_ocpu())));
        let mut object = Object::default();
        object.maybe("shape", self.machine_type(pool, machine.r#type.as_ref()));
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
                object.set("max_size", self.pool_maximum(pool, min, max, OKE_NODES));
                self.notes.push(format!("if pool {} exists without ignore_initial_pool_size, add a `moved` block, or it is destroyed", pool.name));
            }
        }
        let domains: Option<Vec<u8>> =
            pool.zones.iter().map(|zone| zone.rsplit('-').next()?.parse().ok()).collect();
        if domains.is_none() || !pool.taints.is_empty() {
            self.notes.push(format!("pool {} has taints, or zones that do not end in an availability domain's number; those are left out", pool.name));
        }
        object.maybe("placement_ads", domains.filter(|domains| !domains.is_empty()).map(list));
        object.maybe("max_pods_per_node", pool.max_pods);
        object.maybe("node_labels", labels(pool));
        Ok(object)
    }
}
