apiVersion: v2
name: wrapper
version: 1.0.0
dependencies:
  - {name: local, version: 1.0.0, repository: "file://../local"}
  - {name: db, version: ^1.0.0, repository: "https://charts.invalid"}
  - {name: redis, alias: cache, version: 7.0.0, repository: "oci://registry.invalid/charts"}
