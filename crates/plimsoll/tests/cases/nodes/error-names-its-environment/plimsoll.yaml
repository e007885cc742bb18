apiVersion: plimsoll.dev/v1
kind: Project
spec:
  environments:
    - {name: bare, sources: [files: web.yaml]}
    - {name: doubled, rules: [grows.yaml], sources: [files: web.yaml, files: copy.yaml]}
