apiVersion: stackgres.io/v1
kind: SGCluster
metadata:
  name: orders
  namespace: data
spec:
  instances: 3
  sgInstanceProfile: medium
  postgres:
    version: "17"
  pods:
    persistentVolume:
      size: 100Gi
