apiVersion: plimsoll.dev/v1
kind: Project
spec:
  environments:
    - {name: fixed, rules: [fixed.yaml], sources: [files: web.yaml, command: [make, manifests]]}
    - {name: grows, rules: [grows.yaml], sources: [files: web.yaml, helm: {chart: "oci://registry.example.com/db", version: 1.0.0}]}
