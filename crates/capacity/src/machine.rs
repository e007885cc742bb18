//! What one node of a pool is.

use std::collections::BTreeMap;

use plimsoll_core::{Quantity, Resource};
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Machine {
    /// The cloud's machine type, instance type or shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    /// Nominal vCPUs, where the source states them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Quantity>,
    /// Nominal memory, where the source states it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    /// For OKE's flexible shapes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ocpus: Option<Quantity>,
    /// Extended resources, such as `nvidia.com/gpu`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<Resource, Quantity>,
    /// The type under which its GPUs count towards the cluster's limits.
    #[serde(rename = "gpuType", skip_serializing_if = "Option::is_none")]
    pub gpu_type: Option<String>,
    /// What pods may use, `pods` included. If it is not empty, it is taken as it is.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub allocatable: BTreeMap<Resource, Quantity>,
}

impl Machine {
    pub const GPU: &str = "nvidia.com/gpu";

    /// An OCPU is two vCPUs, except on Ampere A1.
    pub fn vcpus_per_ocpu(&self) -> u64 {
        if self.r#type.as_deref().is_some_and(|shape| shape.contains(".A1.")) { 1 } else { 2 }
    }

    /// vCPUs as stated, or as the type's name tells.
    pub fn nominal_cpu(&self) -> Option<Quantity> {
        let from_ocpus = || Some(self.ocpus?.times(self.vcpus_per_ocpu()));
        self.cpu.or_else(from_ocpus).or_else(|| Some(Quantity::ONE.times(self.named()?.0)))
    }

    /// Memory as stated, or as the type's name tells.
    pub fn nominal_memory(&self) -> Option<Quantity> {
        self.memory.or_else(|| Some(Quantity::MEBI.times(self.named()?.1?)))
    }

    /// How much it counts towards a cluster limit: `cpu`, `memory` or a type of GPU.
    pub fn counted(&self, limit: &str) -> Option<Quantity> {
        let allocatable = || self.allocatable.get(&Resource::new(limit)).copied();
        match limit {
            "cpu" => self.nominal_cpu().or_else(allocatable),
            "memory" => self.nominal_memory().or_else(allocatable),
            _ if self.gpu_type.as_deref() == Some(limit) => {
                self.resources.get(&Resource::new(Self::GPU)).copied()
            }
            _ => None,
        }
    }

    fn named(&self) -> Option<(u64, Option<u64>)> {
        let name = self.r#type.as_deref()?;
        let listed =
            super::machine_types::listed(name).map(|(_, cpus, mebibytes, ..)| (cpus, Some(mebibytes)));
        listed.or_else(|| google(name)).or_else(|| amazon(name)).or_else(|| azure(name))
    }
}

/// vCPUs and MiB from `FAMILY-CLASS-CPUS` or `FAMILY-custom-CPUS-MIB`.
fn google(name: &str) -> Option<(u64, Option<u64>)> {
    let parts: Vec<&str> = name.split('-').collect();
    let (family, class, cpus) = match parts[..] {
        ["e2", "micro"] => return Some((2, Some(1024))),
        ["e2", "small"] => return Some((2, Some(2048))),
        ["e2", "medium"] => return Some((2, Some(4096))),
        ["custom", cpus, memory, ..] | [_, "custom", cpus, memory, ..] => {
            return Some((cpus.parse().ok()?, memory.parse().ok()));
        }
        [family, class @ ("standard" | "highmem" | "highcpu"), cpus, ..] => {
            (family, class, cpus.parse::<u64>().ok()?)
        }
        _ => return None,
    };
    let per_cpu = match (family, class) {
        ("n1", "standard") => Some(3840),
        ("n1", "highmem") => Some(6656),
        ("e2" | "n2" | "n2d" | "n4" | "t2d" | "t2a" | "c2" | "c2d" | "c3" | "c3d" | "g2", "standard") => {
            Some(4096)
        }
        ("e2" | "n2" | "n2d" | "n4" | "c2d" | "c3" | "c3d", "highmem") => Some(8192),
        ("e2" | "n2" | "n2d", "highcpu") => Some(1024),
        _ => None,
    };
    Some((cpus, per_cpu.map(|mebibytes| cpus.saturating_mul(mebibytes))))
}

/// The general, compute and memory families from their fifth generation, such as `m6i.2xlarge`.
fn amazon(name: &str) -> Option<(u64, Option<u64>)> {
    let (family, size) = name.split_once('.')?;
    let per_cpu = match family.as_bytes() {
        [b'c', b'5', b'n'] => None,
        [b'c', b'5'..=b'9', ..] => Some(2048),
        [b'm', b'5'..=b'9', ..] => Some(4096),
        [b'r', b'5'..=b'9', ..] => Some(8192),
        _ => return None,
    };
    let cpus = match size {
        "medium" => 1,
        "large" => 2,
        "xlarge" => 4,
        _ => size.strip_suffix("xlarge")?.parse::<u64>().ok()?.saturating_mul(4),
    };
    Some((cpus, per_cpu.map(|mebibytes| cpus.saturating_mul(mebibytes))))
}

/// The D series from v3, such as `Standard_D4s_v5`.
fn azure(name: &str) -> Option<(u64, Option<u64>)> {
    let (size, version) = name.strip_prefix("Standard_D")?.split_once("_v")?;
    let cpus: u64 = size.trim_end_matches(char::is_alphabetic).parse().ok()?;
    let per_cpu = if size.contains('l') { 2048 } else { 4096 };
    (version.parse::<u8>().ok()? >= 3).then(|| (cpus, Some(cpus.saturating_mul(per_cpu))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regular_name_tells_the_size_and_any_other_is_unknown() {
        for (name, size) in [
            ("e2-standard-4", "4 16Gi"),
            ("n1-standard-1", "1 3840Mi"),
            ("n2-custom-6-12288", "6 12Gi"),
            ("c4-standard-8", "8"),
            ("m6i.large", "2 8Gi"),
            ("c7g.4xlarge", "16 32Gi"),
            ("Standard_D4s_v5", "4 16Gi"),
            ("Standard_D3_v2", ""),
            ("m5.metal", ""),
        ] {
            let machine = Machine { r#type: Some(name.into()), ..Machine::default() };
            let known = [machine.nominal_cpu(), machine.nominal_memory()].into_iter().flatten();
            assert_eq!(known.map(|size| size.to_string()).collect::<Vec<_>>().join(" "), size, "{name}");
        }
    }
}
