apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: shop}
spec:
  chart:
    spec: {chart: web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}
  valuesFrom:
    - {kind: Secret, name: database, valuesKey: password, targetPath: password}
    - {kind: Secret, name: settings}
---
apiVersion: v1
kind: Secret
metadata: {name: settings, namespace: shop}
stringData:
  values.yaml: ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]
