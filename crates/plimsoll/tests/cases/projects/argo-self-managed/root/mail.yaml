apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: mail, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://git.invalid/acme/platform.git", path: overlay, kustomize: {namePrefix: eu-, replicas: [{name: mail, count: "4"}]}}
