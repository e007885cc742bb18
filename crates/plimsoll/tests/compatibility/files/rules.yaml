apiVersion: plimsoll.dev/v1
kind: ClusterSizeRule
metadata: {name: house}
spec:
  priority: 10
  mode: Enforce
  match:
    namespaces: ["sh*"]
    namespaceSelector:
      matchExpressions:
        - {key: team, operator: In, values: [shop]}
        - {key: team, operator: NotIn, values: [ml]}
        - {key: team, operator: Exists}
        - {key: frozen, operator: DoesNotExist}
    selector: {matchLabels: {tier: web}}
    workloads: [{apiGroup: apps, kind: Deployment, name: "cart*"}]
  exclude: [{namespaces: [ml]}]
  containers:
    - names: ["*"]
      images: ["shop/*"]
      types: [app, init, sidecar]
      set: {limits: {cpu: none}}
      default: {requests: {ephemeral-storage: 1Gi}}
      min: {requests: {cpu: 0.5}}
      max: {limits: {memory: 4Gi}}
  zeroLimits: Remove
  existingPods: Resize
---
apiVersion: plimsoll.dev/v1
kind: SizeRule
metadata: {name: db, namespace: shop}
spec:
  match: {workloads: [{name: db}]}
  profile: {kind: SizeProfile, name: small}
  zeroLimits: Keep
  existingPods: Leave
---
apiVersion: plimsoll.dev/v1
kind: SizeRule
metadata: {name: trial, namespace: shop}
spec:
  mode: Audit
  match: {workloads: [{name: cart}]}
  containers: [{set: {requests: {memory: 1Gi}}}]
