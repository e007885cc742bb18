apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: oracle}
spec:
  cloud: oke
  pools: [{name: a, size: 2, machine: {type: VM.Standard.E4.Flex, ocpus: 2, memory: 16Gi}}]
---
apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: amazon}
spec:
  cloud: eks
  pools: [{name: b, autoscale: {}, machine: {type: m6i.large}, taints: [{key: a, effect: NoExecute}]}]
---
apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: azure}
spec:
  cloud: aks
  pools: [{name: c, size: 1, machine: {allocatable: {cpu: 1, memory: 2Gi, pods: 30}}, taints: [{key: a, effect: PreferNoSchedule}]}]
