apiVersion: v1
kind: Pod
metadata: {name: wrong}
spec:
  containers:
    - {name: a, image: a, resources: {requests: {cpu: 2, memory: 1GB}, limits: {cpu: 1}}}
    - {name: b, image: b, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 0}}}
    - {name: c, image: c}
