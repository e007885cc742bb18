# Runners, servers and virtual machines. Each document is the `spec` of a WorkloadKind.

apiGroup: infra.contrib.fluxcd.io
kind: Terraform
source: tofu-controller 0.16
notInVersions: [v1alpha1]
pods:
  - resources: spec.runnerPodTemplate.spec.resources
    container: tf-runner
    initContainers: spec.runnerPodTemplate.spec.initContainers
    scheduling: spec.runnerPodTemplate.spec
    metadata: spec.runnerPodTemplate.metadata
    labels: {app.kubernetes.io/name: tf-runner}
---
apiGroup: serving.knative.dev
kind: Service
alsoIn: {Configuration: spec}
source: Knative Serving 1.23
notCounted: older revisions that still take traffic, and the cluster's own defaults for sizes and scale
pods:
  - &named
    template: spec.template
    requires: spec.template.spec.containers[*].name
    otherContainers: [{container: queue-proxy, defaults: [{sizes: {requests: {cpu: 25m}}}]}]
    replicas: "0"
    minReplicas: >-
      spec.template.metadata.annotations[autoscaling.knative.dev/min-scale] or
      spec.template.metadata.annotations[autoscaling.knative.dev/minScale] or 0
    maxReplicas: >-
      spec.template.metadata.annotations[autoscaling.knative.dev/max-scale] or
      spec.template.metadata.annotations[autoscaling.knative.dev/maxScale]
    labels: {serving.knative.dev/configuration: "{name}"}
  - <<: *named
    requires: not spec.template.spec.containers[*].name
    container: user-container
---
apiGroup: actions.github.com
kind: AutoscalingRunnerSet
source: actions-runner-controller's scale sets 0.14
notCounted: the pods of jobs in Kubernetes mode. The listener is counted only if it has a template, and in this namespace
pods:
  - template: spec.template
    replicas: "0"
    minReplicas: spec.minRunners or 0
    maxReplicas: spec.maxRunners
  - template: spec.listenerTemplate
---
apiGroup: kubevirt.io
kind: VirtualMachine
alsoIn: {VirtualMachineInstance: spec}
source: KubeVirt 1
pods: []
unread:
  - reason: KubeVirt works out its pod's sizes from the guest's and from its own configuration
    requires: not spec.running=false and not spec.runStrategy=Halted
