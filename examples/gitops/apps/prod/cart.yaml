apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 8 # enough for a sale
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              cpu: 1000m
              memory: 2Gi
