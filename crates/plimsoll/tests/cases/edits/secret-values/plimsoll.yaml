apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  charts: {web: vendor/web}
  environments:
    - {name: prod, sources: [{flux: prod}]}
