apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - name: prod
      sources:
        - flux: cluster
