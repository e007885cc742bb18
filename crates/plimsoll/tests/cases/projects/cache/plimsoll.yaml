apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - name: prod
      sources:
        - helm: {chart: web, release: a, values: [web/values-a.yaml]}
        - helm: {chart: web, release: b, values: [web/values-b.yaml]}
