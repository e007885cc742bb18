apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: demo}
spec:
  cloud: eks
  pools:
    - {name: web, autoscale: {}}
