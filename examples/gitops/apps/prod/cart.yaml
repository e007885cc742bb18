apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 8
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              cpu: "1" # a guess from the launch
              memory: 2Gi
