apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: cluster
  namespace: flux-system
  annotations:
    plimsoll.dev/autoscaled-pools: web,batch
    plimsoll.dev/fixed-pools: system
spec:
  interval: 10m
  approvePlan: auto
  sourceRef: {kind: GitRepository, name: infrastructure}
  runnerPodTemplate:
    spec:
      resources:
        requests: {cpu: 500m, memory: 1Gi}
  webhooks:
    - stage: post-planning
      url: https://plimsoll.plimsoll.svc/tofu/post-planning
      payloadType: SpecAndPlan
      testExpression: "${{ .passed }}"
      errorMessageTemplate: "${{ .message }}"
