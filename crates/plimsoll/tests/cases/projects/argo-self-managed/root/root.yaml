apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: root, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://git.invalid/acme/platform.git", path: root}
