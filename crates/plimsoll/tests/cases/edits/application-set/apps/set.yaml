apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams, namespace: argocd}
spec:
  generators: [{list: {elements: [{team: a}, {team: b}]}}]
  template:
    metadata: {name: "{{team}}"}
    spec:
      destination: {server: "https://kubernetes.default.svc", namespace: shop}
      source:
        repoURL: https://git.invalid/acme/platform.git
        path: chart
        helm: {valueFiles: ["/values/{{team}}.yaml"]}
