apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: data
spec:
  serviceName: ledger
  replicas: 2
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
      annotations:
        plimsoll.dev/profile: small
    spec:
      initContainers:
        - name: restore
          image: example.com/ledger/restore:1.2.0
      containers:
        - name: postgres
          image: example.com/ledger/postgres:17.2
          volumeMounts:
            - {name: pages, mountPath: /hugepages}
        - name: pgbouncer
          image: example.com/ledger/pgbouncer:1.24.0
        - name: exporter
          image: example.com/ledger/exporter:0.17.1
          resources:
            requests: {cpu: 50m, memory: 32Mi}
      volumes:
        - name: pages
          emptyDir: {medium: HugePages-2Mi}
