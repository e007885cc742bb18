apiVersion: plimsoll.dev/v1
kind: SizeProfile
metadata: {name: small}
spec:
  main: postgres
  requests: {cpu: "2", memory: 4Gi}
  requestsFor: Pod
  limits: {cpu: none, memory: 4Gi}
  containers:
    pool:
      requests: {cpu: {share: 6.25%, min: 250m, max: "1"}, memory: 64Mi}
      limits: {memory: 128Mi}
  initContainers:
    "*": {requests: {cpu: {share: 100%}}}
---
apiVersion: plimsoll.dev/v1
kind: SizeProfile
metadata: {name: steady}
spec:
  requests: {cpu: 1, memory: 1Gi}
  requestsFor: Main
  qos: Guaranteed
