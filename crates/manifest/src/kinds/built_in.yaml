# Where well-known custom resources keep their pods' sizes. Each document is the `spec` of a WorkloadKind.
# The source of each is that project's CRD and API reference.

# tofu-controller 0.16
apiGroup: infra.contrib.fluxcd.io
kind: Terraform
notInVersions: [v1alpha1]
pods:
  - resources: spec.runnerPodTemplate.spec.resources
    container: tf-runner
    initContainers: spec.runnerPodTemplate.spec.initContainers
    metadata: spec.runnerPodTemplate.metadata
    labels: {app.kubernetes.io/name: tf-runner}
---
# Prometheus Operator. Its config-reloader sidecar is sized by the operator's own flags.
apiGroup: monitoring.coreos.com
kind: Prometheus
pods:
  - resources: spec.resources
    container: prometheus
    containers: spec.containers
    initContainers: spec.initContainers
    replicas: spec.replicas
    metadata: spec.podMetadata
    labels: {app.kubernetes.io/name: prometheus}
---
apiGroup: monitoring.coreos.com
kind: Alertmanager
pods:
  - resources: spec.resources
    container: alertmanager
    containers: spec.containers
    initContainers: spec.initContainers
    replicas: spec.replicas
    metadata: spec.podMetadata
    labels: {app.kubernetes.io/name: alertmanager}
---
# CloudNativePG
apiGroup: postgresql.cnpg.io
kind: Cluster
pods:
  - resources: spec.resources
    container: postgres
    replicas: spec.instances
    metadata: spec.inheritedMetadata
    labels: {cnpg.io/cluster: "{name}", cnpg.io/podRole: instance}
---
# Strimzi. A Kafka with node pools has no `spec.kafka.replicas`: its brokers are the pools'.
apiGroup: kafka.strimzi.io
kind: Kafka
pods:
  - resources: spec.kafka.resources
    container: kafka
    requires: spec.kafka.replicas
    replicas: spec.kafka.replicas
    metadata: spec.kafka.template.pod.metadata
    labels: &strimzi {strimzi.io/cluster: "{name}", strimzi.io/kind: Kafka}
  - resources: spec.zookeeper.resources
    container: zookeeper
    requires: spec.zookeeper
    replicas: spec.zookeeper.replicas
    metadata: spec.zookeeper.template.pod.metadata
    labels: *strimzi
  - resources: spec.entityOperator.topicOperator.resources
    container: topic-operator
    requires: spec.entityOperator.topicOperator
    beside:
      - resources: spec.entityOperator.userOperator.resources
        container: user-operator
        requires: spec.entityOperator.userOperator
    metadata: spec.entityOperator.template.pod.metadata
    labels: *strimzi
  - resources: spec.cruiseControl.resources
    container: cruise-control
    requires: spec.cruiseControl
    metadata: spec.cruiseControl.template.pod.metadata
    labels: *strimzi
  - resources: spec.kafkaExporter.resources
    container: "{name}-kafka-exporter"
    requires: spec.kafkaExporter
    metadata: spec.kafkaExporter.template.pod.metadata
    labels: *strimzi
---
apiGroup: kafka.strimzi.io
kind: KafkaNodePool
pods:
  - resources: spec.resources
    container: kafka
    replicas: spec.replicas
    metadata: spec.template.pod.metadata
    labels: {strimzi.io/pool-name: "{name}", strimzi.io/kind: Kafka}
---
apiGroup: kafka.strimzi.io
kind: KafkaConnect
pods:
  - resources: spec.resources
    container: "{name}-connect"
    replicas: spec.replicas
    metadata: spec.template.pod.metadata
    labels: {strimzi.io/cluster: "{name}", strimzi.io/kind: KafkaConnect}
---
apiGroup: kafka.strimzi.io
kind: KafkaMirrorMaker2
pods:
  - resources: spec.resources
    container: "{name}-mirrormaker2"
    replicas: spec.replicas
    metadata: spec.template.pod.metadata
    labels: {strimzi.io/cluster: "{name}", strimzi.io/kind: KafkaMirrorMaker2}
---
apiGroup: kafka.strimzi.io
kind: KafkaBridge
pods:
  - resources: spec.resources
    container: "{name}-bridge"
    replicas: spec.replicas
    metadata: spec.template.pod.metadata
    labels: {strimzi.io/cluster: "{name}", strimzi.io/kind: KafkaBridge}
---
# Argo Workflows. Its own init and wait containers are sized by the controller's configuration.
apiGroup: argoproj.io
kind: "*Workflow*"
pods:
  - &step
    resources: spec.templates[*].container.resources
    requires: spec.templates[*].container
    container: main
    containers: spec.templates[*].sidecars
    initContainers: spec.templates[*].initContainers
    metadata: spec.templates[*].metadata
    podResources: spec.podResources
  - <<: *step
    resources: spec.templates[*].script.resources
    requires: spec.templates[*].script
  - &scheduled-step
    resources: spec.workflowSpec.templates[*].container.resources
    requires: spec.workflowSpec.templates[*].container
    container: main
    containers: spec.workflowSpec.templates[*].sidecars
    initContainers: spec.workflowSpec.templates[*].initContainers
    metadata: spec.workflowSpec.templates[*].metadata
    podResources: spec.workflowSpec.podResources
  - <<: *scheduled-step
    resources: spec.workflowSpec.templates[*].script.resources
    requires: spec.workflowSpec.templates[*].script
