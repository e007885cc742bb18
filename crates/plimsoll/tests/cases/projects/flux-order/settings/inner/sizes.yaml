apiVersion: v1
kind: ConfigMap
metadata: {name: sizes, namespace: flux-system}
data: {CPU: 700m}
