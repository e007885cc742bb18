apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}-{{ .Chart.Name }}"}
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: app
          image: app:1
          resources:
            requests:
              cpu: {{ .Values.cpu }}
