apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: every-key}
spec:
  exclude: ["**/testdata"]
  rules: [policy.yaml]
  allow: [no-request]
  deny: [not-read]
  charts: {app-template: vendor/app-template}
  repositories: {"https://git.example.com/teams": teams}
  environments:
    - name: plain
      sources: [{files: shop.yaml}]
      rules: [capacity.yaml]
    - name: built
      sources:
        - flux: clusters/prod
        - argocd: apps/prod
        - kustomize: overlays/prod
        - helm: {chart: charts/shop, release: shop, namespace: shop, values: [values-prod.yaml]}
        - helm: {chart: redis, repo: "oci://registry.example.com/charts", version: 20.1.0}
        - helmfile: {file: helmfile.yaml, environment: prod}
        - command: [tk, show, prod]
        - terraform: {dir: infra, varFiles: [prod.tfvars], workspace: prod, cluster: prod}
      variables: {CLUSTER: prod}
      kubeVersion: "1.34"
      apiVersions: [monitoring.coreos.com/v1]
      destination: prod-eu
      prometheus: {url: "https://prometheus.example.com", labels: {cluster: prod}, headers: {X-Scope-OrgID: shop}}
