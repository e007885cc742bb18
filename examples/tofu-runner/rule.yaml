apiVersion: plimsoll.dev/v1
kind: SizeRule
metadata:
  name: runners
  namespace: flux-system
spec:
  match:
    workloads: [{kind: Terraform}]
  containers:
    - names: [tf-runner]
      default:
        requests: {cpu: 500m, memory: 256Mi}
        limits: {cpu: "1", memory: 512Mi}
