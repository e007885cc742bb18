//! Every finding code, with its severity and its page.
//!
//! A page's first line is its summary. Codes are a public interface: add to them, and never rename one.

use crate::Severity;

super::codes! {
    /// A document is not YAML or JSON that kubectl can read.
    ///
    /// The other documents in the file are still checked. In a folder, a file that is a template, or
    /// that has no `apiVersion` and `kind`, is skipped and counted instead. `--build` renders charts.
    InvalidYaml = Error "invalid-yaml",

    /// Something that may hold pods or nodes was not read.
    ///
    /// "No findings", totals and "fits" cover only what was read. The help says how to get this read:
    /// most often with `--build`, or with a local folder for a remote chart in `plimsoll.yaml`.
    /// `--deny not-read` fails the run until everything is read.
    NotRead = Warning "not-read",

    /// A chart, overlay or command that should build does not.
    ///
    /// Flux or Argo CD would most likely fail on it too. The message has the program's own words.
    /// The environment's other sources are still evaluated, and its totals leave this one out.
    BuildFailed = Error "build-failed",

    /// A value is not a Kubernetes quantity.
    ///
    /// A quantity is a number and an optional unit, with no space between. Units are case-sensitive:
    /// `m` (thousandths), `k M G T P E` (powers of 1000) and `Ki Mi Gi Ti Pi Ei` (powers of 1024).
    /// Write `1Gi` or `1G` for `1GB`, `1Gi` for `1gi`, and `500m` or `0.5` for half a core.
    InvalidQuantity = Error "invalid-quantity",

    /// A size is below zero.
    ///
    /// -1 does not mean unlimited. To have no limit, leave the limit out.
    NegativeQuantity = Error "negative-quantity",

    /// A request is above its limit.
    ///
    /// Raise the limit, lower the request, or remove the limit. Sizes compare by value, so `1Gi` is
    /// above `1G`, and `1000m` equals `1`.
    RequestAboveLimit = Error "request-above-limit",

    /// A limit of 0 is given with a request above 0.
    ///
    /// 0 does not remove a limit. It is a real zero, and the server refuses any request above it.
    /// Leave the limit out; `check --fix` does that in a pod. In a rule, `none` removes a limit, and
    /// `zeroLimits: Remove` removes every limit of 0 in the workloads that the rule matches.
    ZeroLimit = Error "zero-limit",

    /// A sizing key is misspelt, or is at the wrong level.
    ///
    /// `resources` belongs in a container, and takes `requests`, `limits` and `claims`. kubectl
    /// refuses other keys. A client without strict validation drops them, and the pod runs unsized.
    /// Outside a project, `check --fix` moves a container's own `requests` and `limits`
    /// into `resources`, and mends that word's spelling.
    UnknownField = Error "unknown-field",

    /// A sizing field holds something that the server cannot take.
    ///
    /// `requests` and `limits` are maps, not lists. A container's name is text, and YAML 1.1 reads an
    /// unquoted `on`, `no` or `010` as a boolean or a number. A claim must be one that the pod lists
    /// in `resourceClaims`, and a `resizePolicy` is for cpu or memory. A `kind` is case-sensitive.
    InvalidValue = Error "invalid-value",

    /// A container cannot have a resource of this name.
    ///
    /// The names are `cpu`, `memory`, `ephemeral-storage`, `hugepages-SIZE`, and extended resources
    /// such as `nvidia.com/gpu`. A pod's own `resources` take only cpu, memory and huge pages.
    InvalidResourceName = Error "invalid-resource-name",

    /// Part of a device or of a huge page is asked for.
    ///
    /// Extended resources come in whole units. Huge pages are given in bytes, as a multiple of the
    /// page size: `hugepages-2Mi: 4Mi` is two pages.
    FractionalResource = Error "fractional-resource",

    /// Huge pages or an extended resource have a request without an equal limit.
    ///
    /// They cannot be overcommitted. Write only the limit, and the request follows it.
    RequestNotLimit = Error "request-not-limit",

    /// Huge pages are asked for without cpu or memory.
    ///
    /// Add a cpu or memory request or limit to the same `resources`.
    HugePagesAlone = Error "huge-pages-alone",

    /// The containers do not fit into the pod's own `resources`.
    ///
    /// The pod's request must cover its containers' requests together, and no container's limit may
    /// be above the pod's. A LimitRange's defaults count.
    PodBudgetExceeded = Error "pod-budget-exceeded",

    /// A pod states an `overhead` that its RuntimeClass does not give.
    ///
    /// The server fills in `overhead` from the RuntimeClass, and refuses any other. Remove the key.
    OverheadMismatch = Error "overhead-mismatch",

    /// A LimitRange gives a default limit that is below the container's request.
    ///
    /// The workload is accepted and its pods are not, which shows only as a `ReplicaFailure`
    /// condition. A LimitRange with a `max` and no `default` uses the `max` as its default. Give the
    /// container a limit of its own, or lower its request.
    LimitRangeDefault = Error "limit-range-default",

    /// A size breaks the `min`, `max` or `maxLimitRequestRatio` of a LimitRange.
    ///
    /// The workload is accepted and its pods are not. A `max` also requires a limit, a `min` a
    /// request, and a ratio both. Bounds of type Pod apply to the containers' sum, and those
    /// of type PersistentVolumeClaim to each claim.
    OutsideLimitRange = Error "outside-limit-range",

    /// The server will refuse a LimitRange.
    ///
    /// Each resource must keep `min` ≤ `defaultRequest` ≤ `default` ≤ `max`. A ratio is at least 1
    /// and at most `max` / `min`. Only an item of type Container has defaults.
    InvalidLimitRange = Error "invalid-limit-range",

    /// A container lacks a request or limit that a ResourceQuota requires.
    ///
    /// A quota on cpu or memory requests or limits obliges every container in its scope to state
    /// that value, init containers included. Add it, or give the namespace a LimitRange default.
    QuotaNeedsValue = Error "quota-needs-value",

    /// A namespace's pods or volume claims add up to more than its ResourceQuota.
    ///
    /// Some will be refused, which shows only as a `ReplicaFailure` condition. The sum is after rules,
    /// LimitRanges and Injections, over the pods in the quota's scope and the volume claims. `fit` counts
    /// a DaemonSet's pod on each node, and other commands only report one pod that is above the quota.
    QuotaExceeded = Error "quota-exceeded",

    /// A ResourceQuota has a key that the server refuses.
    ///
    /// A key without a slash must be a standard one, such as `pods`, `requests.cpu` or `limits.memory`.
    /// Devices go under `requests.`, and other objects under `count/`.
    InvalidQuota = Error "invalid-quota",

    /// A PodDisruptionBudget has both `minAvailable` and `maxUnavailable`.
    ///
    /// The server refuses that, even if one is 0. A chart often adds its default for one of them when
    /// the values set the other: set the unwanted one to `null` there.
    InvalidDisruptionBudget = Error "invalid-disruption-budget",

    /// `fit` does not know the size of a pool's machine.
    ///
    /// Give the pool `machine: {cpu: 8, memory: 32Gi}` in a ClusterCapacity, which may be given with
    /// Terraform files, or pass the cluster's Nodes with `--live`.
    UnknownMachine = Error "unknown-machine",

    /// A pod requests nearly all of a machine's nominal memory.
    ///
    /// The kernel keeps some, and the kubelet holds back 100Mi by default, so the pod may never be
    /// scheduled. `fit` reports it for your own machines, of which it reserves nothing. Request less,
    /// or give the pool's `machine.allocatable`.
    FillsNominalMemory = Warning "fills-nominal-memory",

    /// One of Plimsoll's own objects is not valid.
    ///
    /// Nothing runs with an invalid rule, and the exit status is 2. Unknown keys, `null` and empty
    /// lists are refused, because each could silently widen or disable the rule.
    InvalidRule = Error "invalid-rule",

    /// A size cannot be changed without changing something else.
    ///
    /// Usually it is written under a YAML anchor that other places use, or its container is an
    /// alias. Write the shared block out, or make the rule cover all of its users. The file is left
    /// as it was. So is a file whose edit would make a kustomize build invalid, or change a pod that the rules leave out.
    ///
    /// In a project, it is a change that no edit could be proved to make: the chart has no value for it, the value also
    /// sizes a container that is to stay as it is, or something else would change with it. The other changes are written.
    CannotEdit = Error "cannot-edit",

    /// A rule cannot be written as an admission policy.
    ///
    /// `export --to admission-policy` then writes nothing, as the other rules alone might give other
    /// sizes. Change the rule as the help says, leave its file out, or use the operator.
    CannotExport = Error "cannot-export",

    /// A rule, a pod or a StackGres cluster names a profile that is not in the input.
    ///
    /// Check the name, and pass the profile with `-r`. An SGInstanceProfile must be in the pod's
    /// namespace. The rest of the rule still applies.
    MissingProfile = Error "missing-profile",

    /// The other containers use up a profile's total, and leave nothing for the main one.
    ///
    /// Plimsoll leaves such a pod as it is. StackGres stops reconciling the cluster if
    /// `failWhenTotalIsHigher` is set. Raise the total, or shrink the other containers.
    ProfileExhausted = Error "profile-exhausted",

    /// StackGres will refuse an SGInstanceProfile.
    ///
    /// Its values are strings. cpu is whole cores or millicores, above 0: `500m`, not `0.5`. Memory is
    /// in `Mi` or `Gi`, with a digit before any point. Huge pages are whole pages, and at most
    /// `memory` together. `patroni` is sized by `cpu` and `memory`, not under `containers`.
    InvalidInstanceProfile = Error "invalid-instance-profile",

    /// A custom resource has a sizing field that its CRD lacks.
    ///
    /// kubectl and server-side apply refuse the object, and other clients have the field dropped in
    /// silence. The CRD is often older than its controller, because `helm upgrade` skips a chart's
    /// `crds/`. Apply the newer CRD by hand, or size the pods at admission with the printed rule.
    FieldNotInCrd = Error "field-not-in-crd",

    /// No values document can remove one of an EKS add-on's default sizes.
    ///
    /// EKS merges the document over its defaults and refuses `null`, so a limit that is left out
    /// comes back. Raise the limit, or remove it at admission with the printed ClusterSizeRule.
    AddonKeepsDefault = Error "addon-keeps-default",

    /// A size in bytes is implausibly small.
    ///
    /// `400m` is 0.4 bytes, as `m` means thousandths, and `512` is 512 bytes. Write `400Mi` and
    /// `512Mi`. The server accepts both, and the container then fails to start or is killed.
    MemoryUnit = Warning "memory-unit",

    /// A cpu value is written like memory, or is implausibly large.
    ///
    /// `500Mi` is 524,288,000 cores and `500` is 500 cores. Half a core is `500m`. The server accepts
    /// both, and a pod that requests them stays Pending.
    CpuUnit = Warning "cpu-unit",

    /// The server accepts a quantity, but not as what it seems to say.
    ///
    /// A unit without a number, such as `Mi`, is 0; an empty template variable leaves that. Sizes
    /// from 8Ei upwards are capped at 2^63-1, and some huge decimal ones wrap: `1000E` is stored as 1.
    QuantityMisread = Warning "quantity-misread",

    /// A size is `null`, or has nothing after its colon.
    ///
    /// `kubectl create` and server-side apply make it 0, while client-side apply drops it. Plimsoll
    /// takes it as 0. Remove the line. In Helm values and kustomize patches `null` does remove a
    /// value, and is not reported.
    NullQuantity = Warning "null-quantity",

    /// A sizing key is written twice.
    ///
    /// The last one counts, and the first is dropped whole, without an error.
    DuplicateKey = Warning "duplicate-key",

    /// A container requests neither cpu nor memory.
    ///
    /// The scheduler reserves nothing for it, autoscalers see no demand, and its pod is among the
    /// first to be evicted. The printed rule's sizes are a starting point, not a measurement.
    NoRequest = Warning "no-request",

    /// A pod has an empty `resources` of its own.
    ///
    /// Kubernetes 1.34 to 1.36 then takes the QoS class from that block alone, so the pod is BestEffort
    /// whatever its containers ask for. Remove the key.
    EmptyPodResources = Warning "empty-pod-resources",

    /// `replicas` is set on a workload that a HorizontalPodAutoscaler or KEDA scales.
    ///
    /// Each apply resets the count, or conflicts with the autoscaler. Remove `replicas`, with care:
    /// when the field's only owner drops it, the workload falls to 1 pod.
    ///
    /// - Client-side apply: run `kubectl apply edit-last-applied deployment/NAME` and delete
    ///   `replicas` there. Then remove it from the file.
    /// - Server-side apply: give the field a second owner first. Apply a manifest that holds only
    ///   the object's name and its current `spec.replicas`, with
    ///   `kubectl apply --server-side --field-manager=handover --validate=false`. Then remove it from
    ///   the file. If the autoscaler has changed the count since your last apply, it is the owner
    ///   already.
    /// - Helm 3: an upgrade that drops the field resets it to 1 until the autoscaler next acts.
    ///   Upgrade at a quiet time.
    ReplicasFightAutoscaler = Warning "replicas-fight-autoscaler",

    /// An autoscaler targets utilisation, and a container has no request to measure it against.
    ///
    /// One such container, even a sidecar, stops the autoscaler from using that metric. Add the
    /// request, or use a `ContainerResource` metric that names the main container.
    AutoscalerNeedsRequest = Warning "autoscaler-needs-request",

    /// An autoscaler's metric can never add a pod.
    ///
    /// Utilisation is use divided by the request, and use cannot pass the limit. An autoscaler acts only when
    /// use is 10% above its target, or as far as `behavior.scaleUp.tolerance` says. So with the limit equal to
    /// the request, a target above 90% adds no pod. A metric for a container that the pod lacks has no value at all.
    AutoscalerCannotScale = Warning "autoscaler-cannot-scale",

    /// The workload that an autoscaler names does not exist.
    ///
    /// This is reported where the input has a workload of that name and another kind, and for any name
    /// once a project's environment is read in full and has workloads in that namespace.
    /// KEDA's kind is Deployment unless it says otherwise.
    AutoscalerTargetMissing = Warning "autoscaler-target-missing",

    /// Two autoscalers work against each other.
    ///
    /// Kubernetes turns off every HorizontalPodAutoscaler whose pods another selects too. That is so for
    /// two on one workload, for one next to a KEDA ScaledObject, and for workloads whose selectors overlap.
    /// A VerticalPodAutoscaler must not control a request that a utilisation target is a percentage of.
    AutoscalersConflict = Warning "autoscalers-conflict",

    /// A PodDisruptionBudget allows no eviction, even while every pod is healthy.
    ///
    /// Each drain, upgrade and scale-down of those pods' nodes then waits or times out. Percentages round
    /// up, and under an autoscaler its minimum counts. A pod that two budgets select cannot be evicted at
    /// all. Where a person is meant to move the pods, allow the finding on the budget.
    /// Among kustomizations that patch, budgets are only summed with `--build` or `-k`.
    BudgetBlocksDrain = Warning "budget-blocks-drain",

    /// A rollout waits for a new pod that can never be scheduled.
    ///
    /// With `maxUnavailable` at 0, no old pod goes before a new one is ready. The default of 25% comes to 0
    /// with up to 3 replicas. This is reported for a DaemonSet that has `maxSurge` and a host port and, where the
    /// pools are known, for a workload whose extra pod fits nowhere, even with the pools to itself.
    RolloutStuck = Warning "rollout-stuck",

    /// The pools cannot hold the pods that the autoscalers may ask for.
    ///
    /// The pods fit at steady state, but with every autoscaler at its maximum some stay Pending. The pools,
    /// and not `maxReplicas`, are then the real ceiling. Raise one, or lower the other. If the workloads
    /// never peak together, allow this finding.
    PoolsExceededAtPeak = Warning "pools-exceeded-at-peak",

    /// The API server will refuse this change to an object that exists.
    ///
    /// A StatefulSet's `volumeClaimTemplates` cannot change. A PersistentVolumeClaim cannot shrink, or get
    /// another class. Only `diff` reports this. If the object was never deployed, or is to be deleted first,
    /// annotate it with `plimsoll.dev/allow: update-refused`.
    UpdateRefused = Error "update-refused",

    /// An `emptyDir` has a `sizeLimit` above the pod's own limit.
    ///
    /// With `medium: Memory` its files count as memory, and the kubelet cuts the volume down to the pod's
    /// memory limit. On disk they count as ephemeral storage, and the pod is evicted at that limit.
    VolumeAboveLimit = Warning "volume-above-limit",

    /// A ResourceQuota has a key against which nothing is counted.
    ///
    /// The server takes a device's bare name, or one under `limits.`, and then caps nothing. Only
    /// `requests.nvidia.com/gpu` does.
    QuotaKeyIgnored = Warning "quota-key-ignored",

    /// A rule sets an empty map, which does nothing.
    ///
    /// `set: {limits: {}}` removes no limit. Name each value, with `none`: `limits: {cpu: none}`.
    EmptySet = Warning "empty-set",

    /// The heap of Java, Node, .NET or Go may grow to the memory limit or beyond.
    ///
    /// Stacks, code and buffers live outside the heap, so the kernel kills the process before the
    /// runtime sees a reason to collect. Leave about a quarter of the limit free.
    ///
    /// The settings are `-Xmx`, `-XX:MaxHeapSize`, `-XX:MaxRAMPercentage`, `--max-old-space-size`,
    /// `DOTNET_GCHeapHardLimit` (hexadecimal) and `GOMEMLIMIT`. They count in arguments, variables,
    /// `$(VARIABLE)` and the ConfigMaps in the input. A flag that a later one overrides does not.
    HeapAboveLimit = Warning "heap-above-limit",

    /// The JVM or Go refuses a heap setting, and exits as it starts.
    ///
    /// Neither takes Kubernetes's units or a fraction. Write `-Xmx1536m` and `GOMEMLIMIT=400MiB`.
    /// `-Xms` may not be above `-Xmx`.
    InvalidHeapSetting = Warning "invalid-heap-setting",

    /// `GOMEMLIMIT` or `GOMAXPROCS` reads a size in the wrong unit.
    ///
    /// Go reads them as bytes and threads. With a `divisor` of `1Mi`, a limit of 512Mi gives 512 bytes,
    /// and the collector never rests. With `1m`, two cores give 2000 threads. Remove the divisor.
    WrongDivisor = Warning "wrong-divisor",

    /// An environment variable reads a limit that a rule removes.
    ///
    /// Without a limit, `resourceFieldRef` gives the node's allocatable amount, so a `GOMAXPROCS` or
    /// `GOMEMLIMIT` set this way grows to the whole node. Read the request, or set a fixed value.
    EnvReadsRemovedLimit = Warning "env-reads-removed-limit",

    /// A namespace's pods go over its ResourceQuota while they roll out.
    ///
    /// The sum has every workload's `maxSurge` at once, as after one apply. A rollout that cannot
    /// add a pod is slow, and with `maxUnavailable: 0` it is stuck. Raise the quota, or lower `maxSurge`.
    QuotaExceededInRollout = Warning "quota-exceeded-in-rollout",

    /// A namespace's pods go over its ResourceQuota when their autoscalers reach the maximum.
    ///
    /// The quota, not `maxReplicas`, is then the real ceiling. Raise one, or lower the other.
    QuotaExceededAtPeak = Warning "quota-exceeded-at-peak",

    /// A rule matches no container in the input.
    ///
    /// Check its spelling and its namespace. A SizeRule acts only in its own namespace, and objects
    /// that name none are in the one that `-n` gives, or else in `default`.
    UnusedRule = Warning "unused-rule",

    /// A rule or a profile is larger than the operator takes.
    ///
    /// It works in files, and a cluster refuses it. One object may have 10,000 values in 128 KiB, and
    /// the SizeRules of one namespace 50,000 in 1 MiB. Use wildcards or labels in place of long lists.
    RuleTooLarge = Warning "rule-too-large",

    /// The scheduler has found no node for a pod.
    ///
    /// `check --live` gives the scheduler's words, and the requests with which the pod would fit where
    /// the least is missing. For that it needs to list nodes and all pods. In a pod's first five
    /// minutes it is a warning, as an autoscaler may be adding a node.
    PodPending = Error "pod-pending",

    /// A controller cannot create its pods.
    ///
    /// `check --live` gives the API server's words, from a `ReplicaFailure` condition or a
    /// `FailedCreate` Event. Most often a quota is used up, or a size is outside a LimitRange.
    PodsRefused = Error "pods-refused",

    /// A container's last end was for lack of memory.
    ///
    /// `check --live` reads that from the pods' status, which holds only the last end. So not every
    /// restart need be such a kill, and a pod that has been replaced tells of none.
    OomKilled = Warning "oom-killed",

    /// A pod was resized in place, and its containers still have their old sizes.
    ///
    /// `Deferred` waits for room on its node, and `Infeasible` asks for more than the node has.
    ResizeStuck = Warning "resize-stuck",

    /// Whether a rule matches depends on something that the files do not tell.
    ///
    /// That is a namespace's labels, or a name that the cluster makes up. It is taken not to match,
    /// in `exclude` as in `match`. Pass the Namespace with `-r`, or match the controller's name.
    UndecidedMatch = Warning "undecided-match",

    /// A rule left a size alone, because something else owns it.
    ///
    /// Rules remove nothing from pod-level `resources`, and apply no profile beside them. Nor do they set
    /// requests that an active VerticalPodAutoscaler controls. `min` and `max` still hold for those requests.
    RuleSkipped = Warning "rule-skipped",

    /// A rule sets a request to `none`, and Kubernetes copies the limit into it.
    ///
    /// A container with a limit always has a request. Remove the limit too, or set the request to 0.
    RequestCopied = Warning "request-copied",

    /// A container's sizes differ from what a rule in Require mode asks for.
    ///
    /// Under `mode: Require`, `default` requires a value, `set: none` forbids one, and `min` and `max` are bounds.
    /// `render --write` makes the change. The operator admits the pod as it is, with a warning.
    BreaksRule = Error "breaks-rule",

    /// A rule's value was not applied, because the pod would have been refused.
    ///
    /// Plimsoll never makes a valid pod invalid. The resource keeps its earlier request and limit,
    /// and the finding names the LimitRange, quota or validation that stood in the way.
    PutBack = Warning "put-back",

    /// A rule removes a value that a LimitRange fills in again.
    ///
    /// A file cannot say "no limit" where a LimitRange has a default, so the rendered workload's pods
    /// get that default. `show` and `plan` give the rule's own result, which is without it.
    /// The operator gives that result too, as it sizes each pod after the LimitRange has filled it in.
    LimitRangeRefills = Warning "limit-range-refills",

    /// A rule removes a value that the custom resource's operator fills in again.
    ///
    /// Leaving the value out would give the pods the operator's default, so it stays as it was. `show`
    /// and `plan` give the rule's own result, which Plimsoll's operator gives at admission.
    OperatorRefills = Warning "operator-refills",

    /// A rule changes a limit in a kustomize patch, and with it a request that was copied from that limit.
    ///
    /// The patch seems to add the container, as it names an image, and it has no request. Plimsoll
    /// never gives a patch a value that it lacks, because that would override its base. Write the
    /// request into the patch first, or size the build with `render -k DIR --as patches`.
    PatchMovesRequest = Warning "patch-moves-request",

    /// A size in your values, in a patch or in a Flux variable reaches no container.
    ///
    /// Helm ignores a key that the chart does not read, as when it stands one level too high or a new
    /// version has renamed it. kustomize ignores a patch whose `target` matches nothing, and Flux a
    /// variable that nothing names. The pod then runs with another size than the file seems to give it.
    ///
    /// A block under a part that is switched off is fine, and so is a shared patch or values file that
    /// works elsewhere. `check --fix` moves Helm values where only one key can be meant, and proves that
    /// by building again.
    SizeHasNoEffect = Warning "size-has-no-effect",

    /// A rule changes a pod whose sizes the file cannot hold.
    ///
    /// The CRD lacks the field, or an operator works the sizes out, as for StackGres or Spark. The
    /// object is left as it is, and the rule takes effect only at admission: through the policy that
    /// `export --to admission-policy` writes, or through Plimsoll's operator.
    AdmissionOnly = Warning "admission-only",

    /// A pod or a StackGres cluster names a profile, and the input holds no profiles of that kind.
    ///
    /// The profile may well be in the cluster. Pass it with `-r` to get the pod's sizes.
    ProfileNotGiven = Warning "profile-not-given",

    /// A pod does not come out as its profile describes.
    ///
    /// It lacks the profile's main container, that container's limit or a rule's bound cuts what is
    /// left for it, or a container without requests keeps the pod from being Guaranteed.
    ProfileUnmet = Warning "profile-unmet",

    /// A profile makes a pod Guaranteed, and its main container's cpu is not whole cores.
    ///
    /// The kubelet's static CPU policy gives exclusive CPUs only to containers with whole cores.
    /// Round the total so that the remainder is whole, or set `requestsFor: Main`.
    NoExclusiveCpus = Warning "no-exclusive-cpus",

    /// A profile gives a container huge pages, and it mounts no volume of them.
    ///
    /// Plimsoll changes only sizes, so add an `emptyDir` with `medium: HugePages-SIZE` yourself. A
    /// program that maps huge pages anonymously needs none; allow the finding there.
    HugePagesUnmounted = Warning "huge-pages-unmounted",

    /// StackGres's sidecars use up a profile's total, so patroni requests 0.
    ///
    /// StackGres says nothing, and the pod requests more than the total. Its default sidecars take
    /// 896Mi and over 500m. Raise the total, turn sidecars off, or disable the split.
    PatroniStarved = Warning "patroni-starved",

    /// An SGInstanceProfile has a request above its limit that does no harm yet.
    ///
    /// Sidecars get their limits only with `enableClusterLimitsRequirements`, and patroni's request
    /// shrinks by theirs only while the split is on. Changing either switch gets the pods refused.
    LatentRequestAboveLimit = Warning "latent-request-above-limit",

    /// An SGInstanceProfile's stored entries were worked out for another size.
    ///
    /// StackGres fills in `requests`, `containers` and `initContainers` once, so after `cpu` or
    /// `memory` changes the pods still request the old size. Remove those keys from the stored object.
    StaleInstanceProfile = Warning "stale-instance-profile",

    /// An SGInstanceProfile has less than 2 cpu or 2Gi of memory.
    ///
    /// That is the least that StackGres recommends. The sidecars take most of a smaller one.
    SmallInstanceProfile = Warning "small-instance-profile",

    /// A `.tf` or tfvars file cannot be parsed.
    ///
    /// Found in a folder, such a file is `not-read`. `tofu validate` says more about it.
    InvalidHcl = Error "invalid-hcl",

    /// A minimum is above its maximum.
    ///
    /// This holds for a pool's bounds, a cluster's limits, an autoscaler's replicas and a
    /// VerticalPodAutoscaler's `minAllowed`. Two bounds are compared only where both exist.
    MinAboveMax = Error "min-above-max",

    /// The cloud refuses a pool's machine type.
    ///
    /// EKS refuses a type whose architecture is not that of the group's `ami_type`, which is x86 unless it is set.
    /// AKS refuses a size with under 2 vCPUs or 2Gi, under 4Gi in a system pool, and an ephemeral OS disk on a size with
    /// no local disk. GKE refuses a type with a boot disk or local SSDs that its series does not take.
    MachineRefused = Error "machine-refused",

    /// The pools at their smallest already exceed a cluster limit.
    ///
    /// A limit counts every pool, fixed ones too, so the autoscaler could never add a node. Raise the
    /// maximum or shrink the pools. Pools whose size or machine is unknown are left out of the sum.
    /// On GKE it is a warning.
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
    /// accept the replacement with `--allow pool-replaced`. `diff` has no plan, and gives a warning when a
    /// managed pool in Terraform gets another machine type, number of pods, or kind of capacity.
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
}
