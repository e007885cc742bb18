apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/api
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: outer, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./settings/outer
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: beside}
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: app
          image: app:1
          resources:
            requests:
              cpu: 100m
