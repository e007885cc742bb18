apiVersion: plimsoll.dev/v1
kind: SizeProfile
metadata:
  name: small
spec:
  main: postgres
  requests: {cpu: "2", memory: 4Gi}
  limits: {cpu: none, memory: 4Gi, hugepages-2Mi: 512Mi}
  containers:
    pgbouncer:
      requests:
        cpu: {share: 6.25%, min: 250m, max: "1"}
        memory: 64Mi
  initContainers:
    "*":
      requests:
        cpu: {share: 100%}
