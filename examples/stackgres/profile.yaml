apiVersion: stackgres.io/v1
kind: SGInstanceProfile
metadata:
  name: medium
  namespace: data
spec:
  cpu: "4"
  memory: 8Gi
