apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: rack}
spec:
  region: us-east-1
  pools:
    - {name: rack, machine: {cpu: 8, memory: 32Gi}, zones: [a, b], size: 2, hourlyPrice: 1.10, discount: 10%}
