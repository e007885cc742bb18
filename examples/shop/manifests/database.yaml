apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders-db
  namespace: shop
spec:
  serviceName: orders-db
  replicas: 2
  selector:
    matchLabels: {app: orders-db}
  template:
    metadata:
      labels: {app: orders-db, tier: data}
    spec:
      initContainers:
        - name: restore
          image: example.com/shop/restore:1.2.0
          resources:
            limits:
              cpu: "2"
              memory: 1Gi
      containers:
        - name: postgres
          image: example.com/shop/postgres:17.2
          resources:
            limits:
              cpu: "1"
              memory: 2Gi
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
