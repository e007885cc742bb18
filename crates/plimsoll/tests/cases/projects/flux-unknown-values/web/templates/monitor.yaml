{{- if not (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor") }}
{{- fail "install monitoring.coreos.com/v1 first" }}
{{- end }}
{{- $_ := required "a password is required" .Values.password }}
