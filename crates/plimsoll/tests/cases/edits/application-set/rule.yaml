apiVersion: plimsoll.dev/v1
kind: ClusterSizeRule
metadata: {name: house}
spec:
  match: {workloads: [{name: b}]}
  containers: [{set: {requests: {cpu: 750m}}}]
