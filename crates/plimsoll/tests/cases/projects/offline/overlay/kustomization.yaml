resources:
  - api.yaml
  - https://git.invalid/acme/base//deploy?ref=v1
helmCharts:
  - {name: app, repo: "https://charts.invalid", version: 2.0.0, releaseName: local, valuesInline: {cpu: 400m}}
  - {name: db, repo: "https://charts.invalid", version: 1.0.0}
