apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: network
  namespace: flux-system
spec:
  interval: 10m
  approvePlan: auto
  path: ./network
  sourceRef:
    kind: GitRepository
    name: infrastructure
