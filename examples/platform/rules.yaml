apiVersion: plimsoll.dev/v1
kind: ClusterSizeRule
metadata: {name: house-style}
spec:
  containers:
    - default: {requests: {cpu: 50m, memory: 64Mi}}
      set: {limits: {cpu: none}}
