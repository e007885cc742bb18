apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: prod}
spec:
  cloud: eks
  pools:
    - name: web
      machine: {type: m6i.large}
      autoscale: {min: 2, max: 10}
