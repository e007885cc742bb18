apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: web
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      clusterName: demo
      bootstrap: {dataSecretName: web-bootstrap}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: web}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: web}
spec:
  template:
    spec: {instanceType: m6i.large}
