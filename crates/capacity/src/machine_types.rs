//! Machine types whose size does not follow from their name.
//!
//! The AWS rows agree with EC2's DescribeInstanceTypes, as moto records it. The others have not been
//! checked against their cloud's API.

/// A name, its vCPUs, its memory in MiB, its NVIDIA GPUs, and on EKS its default number of pods.
pub(crate) type Row = (&'static str, u64, u64, u64, Option<u64>);

const GIB: u64 = 1024;

/// Unless they are listed, `t3a` and `t4g` are as `t3`.
const TYPES: [Row; 23] = [
    ("t3a.small", 2, 2 * GIB, 0, Some(8)),
    ("t3.small", 2, 2 * GIB, 0, Some(11)),
    ("t3.medium", 2, 4 * GIB, 0, Some(17)),
    ("t3.large", 2, 8 * GIB, 0, Some(35)),
    ("t3.xlarge", 4, 16 * GIB, 0, Some(58)),
    ("t3.2xlarge", 8, 32 * GIB, 0, Some(58)),
    ("g4dn.xlarge", 4, 16 * GIB, 1, Some(29)),
    ("g4dn.2xlarge", 8, 32 * GIB, 1, Some(29)),
    ("g4dn.12xlarge", 48, 192 * GIB, 4, Some(234)),
    ("g5.xlarge", 4, 16 * GIB, 1, Some(58)),
    ("g5.2xlarge", 8, 32 * GIB, 1, Some(58)),
    ("g2-standard-4", 4, 16 * GIB, 1, None),
    ("g2-standard-8", 8, 32 * GIB, 1, None),
    ("g2-standard-24", 24, 96 * GIB, 2, None),
    ("a2-highgpu-1g", 12, 85 * GIB, 1, None),
    ("Standard_B2s", 2, 4 * GIB, 0, None),
    ("Standard_B4ms", 4, 16 * GIB, 0, None),
    ("Standard_DS2_v2", 2, 7 * GIB, 0, None),
    ("Standard_DS3_v2", 4, 14 * GIB, 0, None),
    ("Standard_E4s_v5", 4, 32 * GIB, 0, None),
    ("Standard_E8s_v5", 8, 64 * GIB, 0, None),
    ("Standard_F8s_v2", 8, 16 * GIB, 0, None),
    ("Standard_NC4as_T4_v3", 4, 28 * GIB, 1, None),
];

pub(crate) fn listed(name: &str) -> Option<Row> {
    let row = |name: &str| TYPES.into_iter().find(|row| row.0 == name);
    row(name).or_else(|| row(&name.replace("t3a.", "t3.").replace("t4g.", "t3.")))
}
