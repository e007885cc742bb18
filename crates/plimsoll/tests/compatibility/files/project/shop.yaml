apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 4
  template:
    spec:
      containers:
        - {name: app, image: cart, resources: {requests: {cpu: 2, memory: 2Gi}, limits: {memory: 8Gi}}}
