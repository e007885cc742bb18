apiVersion: v1
kind: Secret
metadata: {name: web, namespace: shop}
stringData:
  values.yaml: |
    password: hunter2
    resources: {requests: {cpu: 200m}}
