{{- define "plimsoll.name" -}}
{{- ternary .Release.Name (printf "%s-plimsoll" .Release.Name) (contains "plimsoll" .Release.Name) | replace "." "-" -}}
{{- end }}

{{- define "plimsoll.selector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "plimsoll.labels" -}}
{{ include "plimsoll.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "plimsoll.clusterMetadata" -}}
name: {{ include "plimsoll.name" . }}
labels: {{- include "plimsoll.labels" . | nindent 2 }}
{{- end }}

{{- define "plimsoll.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "plimsoll.clusterMetadata" . }}
{{- end }}

{{/* As in a rule: `none` is no value, and a limit of 0 is no limit. */}}
{{- define "plimsoll.resources" -}}
{{- $resources := dict }}
{{- range $side, $sizes := .Values.resources }}
  {{- $kept := dict }}
  {{- range $name, $size := $sizes }}
    {{- $isZeroLimit := and (eq $side "limits") (regexMatch "^0+(\\.0*)?[A-Za-z]*$" (toString $size)) }}
    {{- if not (or (kindIs "invalid" $size) (eq (toString $size) "none") $isZeroLimit) }}
      {{- $_ := set $kept $name $size }}
    {{- end }}
  {{- end }}
  {{- if $kept }}{{ $_ := set $resources $side $kept }}{{ end }}
{{- end }}
{{- toYaml $resources }}
{{- end }}
