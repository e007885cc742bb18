apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata:
  name: shop
spec:
  cloud: eks
  region: us-east-1
  pools:
    - {name: general, machine: {type: m6i.xlarge}, autoscale: {max: 10}}
