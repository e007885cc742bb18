apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - name: prod
      sources:
        - argocd: set.yaml
        - argocd: previews.yaml
        - files: clusters.yaml
