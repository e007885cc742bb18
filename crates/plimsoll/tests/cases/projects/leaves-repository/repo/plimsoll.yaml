apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - name: prod
      sources:
        - files: api.yaml
        - files: ../outside.yaml
        - kustomize: up
        - kustomize: absolute
        - helm: {chart: web}
        - argocd: apps.yaml
