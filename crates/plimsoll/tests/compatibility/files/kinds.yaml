apiVersion: plimsoll.dev/v1
kind: WorkloadKind
metadata: {name: farm}
spec:
  apiGroup: example.com
  kind: Farm
  notInVersions: [v0]
  pods:
    - resources: spec.resources
      container: "{name}-worker"
      requires: spec.count
      beside: [{resources: spec.exporter.resources, container: exporter, requires: spec.exporter}]
      containers: spec.sidecars
      initContainers: spec.inits
      podResources: spec.budget
      replicas: spec.count
      metadata: spec.podMetadata
      labels: {app: farm}
---
apiVersion: plimsoll.dev/v1
kind: Injection
metadata: {name: mesh}
spec:
  match: {selector: {matchLabels: {app: farm, mesh: "on"}}}
  exclude: [{namespaces: [ml]}]
  containers: [{name: agent, image: agent, resources: {requests: {cpu: 10m, memory: 8Mi}}}]
  initContainers: [{name: proxy, restartPolicy: Always, resources: {limits: {cpu: 100m, memory: 64Mi}}}]
---
apiVersion: plimsoll.dev/v1
kind: SizeRule
metadata: {name: stackgres}
spec:
  match: {workloads: [{name: orders}]}
  profile: {kind: SGInstanceProfile, name: medium}
