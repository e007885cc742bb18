apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
    - name: app
      image: app:1
      resources: {{ toJson .Values.resources }}
      env: [{name: LIMIT, value: {{ .Values.resources.limits.memory }} }]
    - name: proxy
      image: proxy:1
      resources: {{ toJson .Values.proxyResources }}
