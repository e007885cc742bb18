# The operator fills these in. The chart makes them so that `helm uninstall` removes them.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "plimsoll.clusterMetadata" . | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "plimsoll.clusterMetadata" . | nindent 2 }}
{{- if not .Values.certificateSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "plimsoll.name" . }}-tls
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
{{- end }}
