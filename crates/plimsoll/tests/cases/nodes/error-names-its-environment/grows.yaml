apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: prod}
spec: {pools: [{name: all, machine: {cpu: 4, memory: 16Gi}, autoscale: {max: 3}}]}
