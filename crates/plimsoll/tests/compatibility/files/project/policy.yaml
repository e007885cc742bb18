apiVersion: plimsoll.dev/v1
kind: ClusterSizeRule
metadata: {name: policy}
spec:
  mode: Require
  containers: [{max: {limits: {memory: {ratio: 2}}}}]
