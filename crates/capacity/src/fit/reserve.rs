//! What each cloud keeps of a node for itself, by its published formula.

use plimsoll_core::Quantity;

use crate::{Cloud, Machine, machine_types};

const DEFAULT_MAX_PODS: u64 = 110;
const EVICTION: Quantity = Quantity::mebibytes(100);

/// The width of each step in millicores or Mi, and the part of it that is kept, in hundredths of a percent.
const CPU_LADDER: [(u64, u64); 4] = [(1000, 600), (1000, 100), (2000, 50), (u64::MAX, 25)];
const MEMORY_LADDER: [(u64, u64); 5] =
    [(4096, 2500), (4096, 2000), (8192, 1000), (114_688, 600), (u64::MAX, 200)];
const AKS_CPU_LADDER: [(u64, u64); 4] = [(1000, 600), (1000, 400), (2000, 200), (u64::MAX, 100)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reservation {
    pub cpu: Quantity,
    /// With the eviction threshold.
    pub memory: Quantity,
    pub max_pods: u64,
}

/// GKE is as for pools made on 1.36 or earlier, AKS as from 1.29, and OKE as Oracle's Karpenter provider models it.
pub(super) fn reservation(
    cloud: Option<Cloud>,
    machine: &Machine,
    cpu: Quantity,
    memory: Quantity,
    max_pods: Option<u64>,
) -> Reservation {
    let (millicores, mebibytes) = (cpu.in_units(Quantity::MILLI), memory.in_units(Quantity::MEBI));
    let name = machine.r#type.as_deref().unwrap_or_default();
    let on_cpu = |ladder| Quantity::MILLI.times(climb(ladder, millicores));
    let on_memory = || Quantity::MEBI.times(climb(&MEMORY_LADDER, mebibytes));
    let (cpu, memory, default_pods) = match cloud {
        None => (Quantity::ZERO, Quantity::ZERO, DEFAULT_MAX_PODS),
        Some(Cloud::Gke) => {
            let is_shared_core = ["e2-micro", "e2-small", "e2-medium"].contains(&name);
            let cpu = if is_shared_core { Quantity::millis(1060) } else { on_cpu(&CPU_LADDER) };
            (
                cpu,
                if mebibytes < 1024 { Quantity::mebibytes(255) } else { on_memory() } + EVICTION,
                DEFAULT_MAX_PODS,
            )
        }
        Some(Cloud::Eks) => {
            // The reservation follows the network interfaces' figure, even where the kubelet allows more pods.
            let pods =
                machine_types::listed(name).and_then(|row| row.4).unwrap_or(pods_by_interfaces(millicores));
            let ceiling = if millicores < 30_000 { DEFAULT_MAX_PODS } else { 250 };
            (on_cpu(&CPU_LADDER), Quantity::MEBI.times(11 * pods + 255) + EVICTION, pods.min(ceiling))
        }
        Some(Cloud::Aks) => {
            let by_pods = Quantity::MEBI.times(20).times(max_pods.unwrap_or(250)) + Quantity::mebibytes(50);
            (on_cpu(&AKS_CPU_LADDER), by_pods.min(memory.scaled(1, 4)) + EVICTION, 250)
        }
        Some(Cloud::Oke) => {
            let kube = match millicores / 1000 {
                cores @ 0..=4 => [60, 60, 72, 80, 85][usize::try_from(cores).unwrap_or(0)],
                cores => 90 + (cores - 5) * 5 / 2,
            };
            (Quantity::MILLI.times(kube + 100), on_memory() + Quantity::mebibytes(100), 31)
        }
    };
    Reservation { cpu, memory, max_pods: max_pods.unwrap_or(default_pods) }
}

/// Rounded down.
fn climb(ladder: &[(u64, u64)], amount: u64) -> u64 {
    let mut left = amount;
    let kept = ladder.iter().map(|(width, part)| {
        let step = left.min(*width);
        left -= step;
        u128::from(step) * u128::from(*part)
    });
    u64::try_from(kept.sum::<u128>() / 10_000).unwrap_or(u64::MAX)
}

/// For the general, compute and memory families, whose interfaces go by size.
fn pods_by_interfaces(millicores: u64) -> u64 {
    match millicores / 1000 {
        0..=1 => 8,
        2 => 29,
        3..=8 => 58,
        9..=63 => 234,
        _ => 737,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    fn reserved(cloud: Cloud, name: &str, cpu: &str, memory: &str, max_pods: Option<u64>) -> Reservation {
        reservation(
            Some(cloud),
            &Machine { r#type: Some(name.into()), ..Machine::default() },
            quantity(cpu),
            quantity(memory),
            max_pods,
        )
    }

    #[test]
    fn published_nodes_come_out_exactly() {
        // The nominal size, the capacity that the node reports, and its allocatable cpu and memory.
        let nodes = [
            (Cloud::Gke, "n1-standard-1", None, "1 3840Mi 3787656Ki 940m 2702216Ki"),
            (Cloud::Gke, "e2-small", None, "2 2Gi 2024160Ki 940m 1397472Ki"),
            (Cloud::Eks, "t3.medium", None, "2 4Gi 3943376Ki 1930m 3388368Ki"),
            (Cloud::Eks, "m5.large", None, "2 8Gi 7951036Ki 1930m 7260860Ki"),
            (Cloud::Eks, "m5.large", Some(110), "2 8Gi 7845568Ki 1930m 7155392Ki"),
        ];
        for (cloud, name, max_pods, figures) in nodes {
            let figures: Vec<&str> = figures.split(' ').collect();
            let kept = reserved(cloud, name, figures[0], figures[1], max_pods);
            assert_eq!(
                [quantity(figures[0]) - kept.cpu, quantity(figures[2]) - kept.memory],
                [figures[3], figures[4]].map(quantity),
                "{name}"
            );
        }
    }

    #[test]
    fn published_tables_come_out_exactly() {
        let cpu = |cloud, cores: &[&str]| {
            cores
                .iter()
                .map(|cores| reserved(cloud, "", cores, "8Gi", None).cpu.to_string())
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(cpu(Cloud::Gke, &["1", "2", "4", "8", "16", "32"]), "60m 70m 80m 90m 110m 150m");
        assert_eq!(
            cpu(Cloud::Aks, &["1", "2", "4", "8", "16", "32", "64"]),
            "60m 100m 140m 180m 260m 420m 740m"
        );
        assert_eq!(cpu(Cloud::Oke, &["1", "2", "5", "7"]), "160m 172m 190m 195m");
        assert_eq!(reserved(Cloud::Aks, "", "2", "8Gi", Some(30)).memory, quantity("750Mi"));
        assert_eq!(reserved(Cloud::Aks, "", "2", "4000Mi", Some(70)).memory, quantity("1100Mi"));
        let pods = [
            ("t3a.small", "2"),
            ("t4g.small", "2"),
            ("m5.xlarge", "4"),
            ("m5.4xlarge", "16"),
            ("m5.8xlarge", "32"),
        ];
        assert_eq!(
            pods.map(|(name, cpu)| reserved(Cloud::Eks, name, cpu, "8Gi", None).max_pods),
            [8, 11, 58, 110, 234]
        );
    }
}
