//! The finding codes for node pools and cluster limits.

/// Hands `codes!` the codes that it is given, followed by these.
macro_rules! with_capacity_codes {
    ($($others:tt)*) => { codes! { $($others)*
    /// A `.tf` or tfvars file cannot be parsed.
    ///
    /// Found in a folder, such a file is skipped and counted. `tofu validate` says more about it.
    InvalidHcl = Error "invalid-hcl",

    /// A minimum is above its maximum.
    ///
    /// This holds for a pool's bounds, a cluster's limits and an autoscaler's replicas. Two bounds are
    /// compared only where both exist.
    MinAboveMax = Error "min-above-max",

    /// The pools at their smallest already exceed a cluster limit.
    ///
    /// A limit counts every pool, fixed ones too, so the autoscaler could never add a node. Raise the
    /// maximum or shrink the pools. Pools whose size or machine is unknown are left out of the sum.
    PoolsExceedLimit = Error "pools-exceed-limit",

    /// A ClusterCapacity has a cluster maximum of 0, which is read as no maximum.
    ///
    /// Nothing then caps that resource. Leave `max` out to say so, or give it a value.
    ZeroMaximum = Warning "zero-maximum",

    /// `cluster_autoscaling` has a key that the GKE module does not know.
    ///
    /// OpenTofu and Terraform drop such a key without a word, so a misspelt maximum caps nothing.
    UnknownSetting = Warning "unknown-setting",

    /// `cluster_autoscaling` lacks a key that the GKE module requires, or has a value of the wrong type.
    ///
    /// The module requires `enabled`, `autoscaling_profile`, `gpu_resources`, `auto_repair` and
    /// `auto_upgrade`. Every other key is optional.
    InvalidSetting = Error "invalid-setting",

    /// Node auto-provisioning is on in a configuration, and the CPU or memory maximum is missing or 0.
    ///
    /// The GKE module accepts that, but the provider wants a maximum of at least 1, and GKE is reported
    /// to refuse auto-provisioning without both. `check --fix` inserts the missing maxima at the cluster
    /// autoscaler's own unbounded values. There is then no spending cap.
    MissingMaximum = Warning "missing-maximum",

    /// A plan turns node auto-provisioning on without a CPU and a memory maximum.
    ///
    /// The plan succeeds, but GKE is reported to refuse it at apply (terraform-provider-google#24232).
    /// `check --fix` on the configuration inserts the maxima.
    MaximumRequired = Error "maximum-required",

    /// A plan undoes a size that an autoscaler chose, or shrinks a pool whose owner is unknown.
    ///
    /// Apply with `plimsoll tofu apply`, which keeps the live size, or run `check --fix` on the
    /// configuration. Where the plan does not show who owns a pool, declare it in a ClusterCapacity and
    /// pass that with `-r`: `autoscale: {}` for an autoscaler's pool, `size: N` for your own.
    PoolSizeReset = Error "pool-size-reset",

    /// A plan destroys a pool and creates it again.
    ///
    /// Every pod on it is evicted, and the new pool starts at the configured size. If only the address
    /// changed, add a `moved` block. Otherwise add a second pool, drain the first and then remove it, or
    /// accept the replacement with `--allow pool-replaced`.
    PoolReplaced = Error "pool-replaced",

    /// An EKS node group is given a size outside its bounds, which EKS refuses.
    ///
    /// In a plan, this happens when a bound moves past a size that `ignore_changes` holds still.
    /// `plimsoll tofu apply` moves the size with the bound.
    PoolSizeOutOfBounds = Error "pool-size-out-of-bounds",

    /// An EKS node group's desired size is outside its bounds, and counts only when the group is created.
    ///
    /// A group that exists is not affected, because changes to its size are ignored. Creating or replacing
    /// it will fail. The EKS module's `desired_size` is 1 unless you set it.
    InitialSizeOutOfBounds = Warning "initial-size-out-of-bounds",

    /// A configuration sets the size of an autoscaled pool, so the next apply will put it back.
    ///
    /// `check --fix` adds `ignore_changes` to a resource of your own, or `ignore_initial_pool_size` and
    /// a `moved` block for the OKE module. Where one block makes both fixed and autoscaled pools, no
    /// edit is right for all of them: use `plimsoll tofu apply`.
    PoolSizeWillReset = Warning "pool-size-will-reset",

    /// A fixed pool's size is ignored after creation, so changing it will do nothing.
    ///
    /// The EKS module ignores every group's `desired_size`, and the OKE module ignores `size` under
    /// `ignore_initial_pool_size`. `plimsoll tofu apply` applies the size all the same.
    PoolSizeIgnored = Warning "pool-size-ignored",

    /// A Cluster API object sets `replicas`, though it is annotated for the cluster autoscaler.
    ///
    /// Each apply puts the pool back to that number. Remove `replicas`: with both annotations in place,
    /// Cluster API keeps the present size.
    AutoscaledMachineReplicas = Warning "autoscaled-machine-replicas",
    }};
}

pub(crate) use with_capacity_codes;
