# Three workloads, and the pool that they run on. usage.csv is a made-up week of their use.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 8
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: app
          image: example.com/cart:1
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: app
          image: example.com/search:1
          resources:
            requests: {cpu: 100m, memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coupons, namespace: shop}
spec:
  selector: {matchLabels: {app: coupons}}
  template:
    metadata: {labels: {app: coupons}}
    spec:
      containers:
        - name: app
          image: example.com/coupons:1
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: shop}
spec:
  cloud: eks
  region: us-east-1
  pools:
    - {name: general, machine: {type: m6i.xlarge}, autoscale: {max: 10}}
