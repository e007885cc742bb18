apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: demo}
spec:
  cloud: eks
  pools:
    - {name: system, size: 3}
    - {name: web, autoscale: {}}
