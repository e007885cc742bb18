# Each container here has a mistake that `plimsoll check` finds.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: api
          image: example.com/shop/search:5.1.0
          resources:
            requests:
              cpu: 300m
            limits:
              cpu: 0
        - name: indexer
          image: example.com/shop/indexer:5.1.0
          resources:
            requests:
              memory: 1Gi
        - name: cache
          image: example.com/shop/cache:7.4.0
          resources:
            requests:
              memory: 400m
            limits:
              memory: 1GB
