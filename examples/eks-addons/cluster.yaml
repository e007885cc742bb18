apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: prod
  region: eu-west-1
addons:
  - name: coredns
    configurationValues: |-
      resources:
        limits: {memory: ".25Gi"}
        requests: {cpu: 250m, memory: ".25Gi"}
  - name: vpc-cni
    configurationValues: '{"resources": {"requests": {"cpu": "50m"}}}'
