apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
    {{- range $name, $container := .Values.containers }}
    - name: {{ $name }}
      image: {{ $container.image }}
      resources: {{ toJson $container.resources }}
    {{- end }}
    - name: proxy
      image: proxy:1
      resources:
        requests:
          cpu: {{ .Values.proxy.cores }}
    - name: logs
      image: logs:1
      resources:
        requests:
          cpu: 10m
