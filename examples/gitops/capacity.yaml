apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata:
  name: shop
spec:
  cloud: eks
  pools:
    - {name: general, machine: {type: m6i.xlarge}, autoscale: {max: 10}}
