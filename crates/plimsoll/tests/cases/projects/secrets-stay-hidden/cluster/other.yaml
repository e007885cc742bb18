apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: other, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://me:hunter2-b@git.invalid/acme/other.git", path: x}
