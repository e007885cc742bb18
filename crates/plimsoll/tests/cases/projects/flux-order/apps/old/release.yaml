apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: old, namespace: shop}
spec:
  chart:
    spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}
