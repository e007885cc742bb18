apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - name: prod
      sources:
        - kustomize: overlay
        - helm: {chart: web, release: one}
        - helm: {chart: strict}
  charts: {app: web}
