apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart:
    spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}
  valuesFrom: [{kind: Secret, name: db}]
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
stringData: {values.yaml: "password: hunter2-a"}
