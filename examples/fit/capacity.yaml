apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata:
  name: prod
spec:
  cloud: gke
  region: us-central1
  limits:
    cpu: {max: 120}
  pools:
    - name: web
      machine: {type: e2-standard-4}
      autoscale: {min: 3, max: 20}
      zones: [a, b, c]
    - name: data
      machine: {type: n2-highmem-4}
      size: 3
      zones: [a, b, c]
      labels: {tier: data}
      taints: [{key: tier, value: data, effect: NoSchedule}]
