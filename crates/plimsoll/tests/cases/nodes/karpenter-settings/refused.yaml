apiVersion: apps/v1
kind: Deployment
metadata: {name: large, namespace: default}
spec:
  replicas: 1
  selector: {matchLabels: {app: large}}
  template:
    metadata: {labels: {app: large}}
    spec:
      containers:
        - {name: app, image: example.com/app, resources: {requests: {cpu: 3}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ssd, namespace: default}
spec:
  replicas: 1
  selector: {matchLabels: {app: ssd}}
  template:
    metadata: {labels: {app: ssd}}
    spec:
      nodeSelector: {disk: ssd}
      containers:
        - {name: app, image: example.com/app, resources: {requests: {cpu: 100m}}}
