apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: staging}
spec:
  cloud: gke
  limits:
    cpu: {max: 400}
    memory: {min: 16Gi}
    gpus: {nvidia-l4: {max: 8}}
  autoProvisioning: {enabled: true, autoscalingProfile: OPTIMIZE_UTILIZATION}
  pools:
    - name: system
      machine: {type: e2-standard-4}
      size: 4
      zones: [europe-west1-b, europe-west1-c]
    - name: web
      machine: {type: e2-standard-8}
      autoscale: {min: 2, max: 20}
      labels: {tier: web}
      taints: [{key: tier, value: web, effect: NoSchedule}]
