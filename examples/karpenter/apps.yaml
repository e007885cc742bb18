apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 12
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.com/web:1
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
        - name: app
          image: example.com/cache:1
          resources:
            requests: {cpu: 1, memory: 12Gi}
            limits: {memory: 12Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: encoder, namespace: media}
spec:
  replicas: 6
  selector: {matchLabels: {app: encoder}}
  template:
    metadata: {labels: {app: encoder}}
    spec:
      containers:
        - name: app
          image: example.com/encoder:1
          resources:
            requests: {cpu: "3", memory: 2Gi}
            limits: {memory: 2Gi}
