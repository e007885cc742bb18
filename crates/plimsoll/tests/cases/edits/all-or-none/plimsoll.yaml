apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  environments:
    - {name: base, sources: [{kustomize: base}]}
    - {name: dev, sources: [{kustomize: dev}]}
    - {name: prod, sources: [{kustomize: prod}]}
