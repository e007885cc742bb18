apiVersion: v1
kind: Secret
metadata:
  name: c0
  labels: {argocd.argoproj.io/secret-type: cluster, tier: live}
stringData: {name: EU_1, server: "https://c0.invalid"}
---
apiVersion: v1
kind: Secret
metadata:
  name: c1
  labels: {argocd.argoproj.io/secret-type: cluster, tier: live}
stringData: {name: us, server: "https://c1.invalid"}
---
apiVersion: v1
kind: Secret
metadata:
  name: c2
  labels: {argocd.argoproj.io/secret-type: cluster, tier: test}
stringData: {name: lab, server: "https://c2.invalid"}
