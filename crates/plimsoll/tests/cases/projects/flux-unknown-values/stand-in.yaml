apiVersion: v1
kind: Secret
metadata: {name: settings, namespace: shop}
stringData:
  values.yaml: "cpu: 300m"
