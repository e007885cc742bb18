apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - merge:
        mergeKeys: [name]
        generators:
          - clusters: {selector: {matchLabels: {tier: live}}}
          - list: {elements: [{name: us, cores: 1}]}
  template:
    metadata: {name: "{{ .name | normalize }}"}
    spec:
      destination: {server: "{{ .server }}", namespace: shop}
      source: {repoURL: "https://git.invalid/acme/platform.git", path: web}
  templatePatch: |
    spec:
      source:
        helm:
          valuesObject:
            cpu: {{ if hasKey . "cores" }}{{ mul .cores 2 }}{{ else }}500m{{ end }}
