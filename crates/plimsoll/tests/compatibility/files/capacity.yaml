apiVersion: plimsoll.dev/v1
kind: ClusterCapacity
metadata: {name: prod}
spec:
  cloud: gke
  limits:
    cpu: {min: 4, max: 400}
    memory: {min: 16Gi}
    gpus: {nvidia-l4: {min: 0, max: 8}}
  autoProvisioning:
    enabled: true
    autoscalingProfile: BALANCED
    autoRepair: true
    autoUpgrade: false
    diskSize: 50
    diskType: pd-ssd
    imageType: COS_CONTAINERD
    strategy: SURGE
    maxSurge: 1
    maxUnavailable: 0
    nodePoolSoakDuration: 60s
    batchSoakDuration: 10s
    batchPercentage: 0.5
    batchNodeCount: 2
    enableSecureBoot: true
    enableIntegrityMonitoring: true
    enableDefaultComputeClass: false
  pools:
    - name: web
      machine: {type: e2-standard-8}
      autoscale: {min: 2, max: 20}
      zones: [a, b]
      labels: {tier: web}
      maxPods: 60
    - name: gpu
      machine: {cpu: 8, memory: 32Gi, resources: {nvidia.com/gpu: 1}, gpuType: nvidia-l4}
      size: 1
      taints: [{key: gpu, value: "yes", effect: NoSchedule}]
