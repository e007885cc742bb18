apiVersion: v1
kind: Pod
metadata:
  name: api
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests:
          cpu: 100m
