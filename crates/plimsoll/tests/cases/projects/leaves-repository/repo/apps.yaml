apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: up, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://git.invalid/acme/platform.git", path: ..}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: values, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://git.invalid/acme/platform.git", path: plain, helm: {valueFiles: [../../outside.yaml]}}
