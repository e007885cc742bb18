apiVersion: example.com/v1
kind: Farm
metadata: {name: north}
spec:
  count: 3
  resources: {requests: {cpu: 1, memory: 1Gi}}
  exporter: {resources: {requests: {cpu: 20m, memory: 16Mi}}}
  sidecars: [{name: logs, image: logs, resources: {requests: {cpu: 30m, memory: 16Mi}}}]
  inits: [{name: seed, image: seed}]
  budget: {limits: {memory: 2Gi}}
  podMetadata: {labels: {mesh: "on"}}
---
apiVersion: v1
kind: Pod
metadata: {name: steady, annotations: {plimsoll.dev/profile: steady}}
spec: {containers: [{name: app, image: app}]}
---
apiVersion: stackgres.io/v1
kind: SGInstanceProfile
metadata: {name: medium}
spec: {cpu: "4", memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: orders}
spec: {containers: [{name: patroni, image: patroni}]}
