apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - {name: dev, sources: [{flux: dev}]}
    - {name: prod, sources: [{flux: prod}]}
