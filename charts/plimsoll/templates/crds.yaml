{{- /* Templates, because Helm never upgrades what is in a crds folder. */}}
{{- if .Values.crds.install }}
{{- range splitList "---\n" (.Files.Get "files/crds.yaml") | rest }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
