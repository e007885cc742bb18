apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: search
spec:
  values:
    replicas: 2
    resources:
      requests:
        memory: 512MB
