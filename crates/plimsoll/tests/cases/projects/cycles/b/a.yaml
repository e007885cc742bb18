apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: a, namespace: argocd}
spec:
  destination: {namespace: shop, name: in-cluster}
  source: {repoURL: "https://git.invalid/acme/platform.git", path: a}
