apiVersion: plimsoll.dev/v1
kind: ClusterSizeRule
metadata:
  name: house-style
spec:
  # The database keeps its CPU limit, and so stays Guaranteed.
  exclude:
    - selector: {matchLabels: {tier: data}}
  containers:
    - default: {requests: {cpu: 50m}}
      set: {limits: {cpu: none}}
      max: {limits: {memory: 4Gi}}
---
apiVersion: plimsoll.dev/v1
kind: SizeRule
metadata:
  name: winter-sale
  namespace: shop
spec:
  match:
    workloads: [{kind: Deployment, name: cart}]
  containers:
    - names: [app]
      set: {requests: {cpu: 500m}}
