# EKS managed add-ons: the workloads that each runs, and where its configurationValues size them.
#
# Keys and types are from the add-ons' configuration schemas of August 2026. The defaults of coredns
# and kube-proxy are from published `kubectl describe node` output, and the EBS driver's own from its
# schema. What is marked `assumed` comes from the open-source chart, and is unconfirmed for the add-on.
name: coredns
workloads:
  - kind: Deployment
    name: coredns
    labels: {k8s-app: kube-dns, eks.amazonaws.com/component: coredns}
    replicas: {path: replicaCount, default: 2, min: 0}
    containers:
      - name: coredns
        path: resources
        defaults: {requests: {cpu: 100m, memory: 70Mi}, limits: {memory: 170Mi}}
---
name: kube-proxy
workloads:
  - kind: DaemonSet
    name: kube-proxy
    labels: {k8s-app: kube-proxy}
    containers:
      - {name: kube-proxy, path: resources, defaults: {requests: {cpu: 100m}}}
---
name: vpc-cni
workloads:
  - kind: DaemonSet
    name: aws-node
    labels: {k8s-app: aws-node}
    containers:
      - {name: aws-vpc-cni-init, type: init, path: init.resources, inherits: aws-node}
      - {name: aws-node, path: resources, defaults: {requests: {cpu: 25m}}}
      - {name: aws-eks-nodeagent, path: nodeAgent.resources, inherits: aws-node, unless: nodeAgent.enabled}
---
name: aws-ebs-csi-driver
freeForm: true
workloads:
  - kind: Deployment
    name: ebs-csi-controller
    labels: {app: ebs-csi-controller}
    replicas: {path: controller.replicaCount, default: 2, min: 1}
    containers:
      - name: ebs-plugin
        path: controller.resources
        defaults: &plugin {requests: {cpu: 10m, memory: 40Mi}, limits: {memory: 256Mi}}
      - {name: csi-provisioner, path: sidecars.provisioner.resources, inherits: ebs-plugin}
      - {name: csi-attacher, path: sidecars.attacher.resources, inherits: ebs-plugin}
      - name: csi-snapshotter
        path: sidecars.snapshotter.resources
        inherits: ebs-plugin
        unless: sidecars.snapshotter.forceEnable
      - name: volumemodifier
        path: sidecars.volumemodifier.resources
        inherits: ebs-plugin
        if: controller.volumeModificationFeature.enabled
      - {name: csi-resizer, path: sidecars.resizer.resources, inherits: ebs-plugin}
      - &probe
        name: liveness-probe
        path: sidecars.livenessProbe.resources
        defaults: &small {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 32Mi}}
        assumed: true
  - kind: DaemonSet
    name: ebs-csi-node
    labels: {app: ebs-csi-node}
    containers:
      - {name: ebs-plugin, path: node.resources, defaults: *plugin}
      - {name: node-driver-registrar, path: sidecars.nodeDriverRegistrar.resources, defaults: *small, assumed: true}
      - *probe
---
name: metrics-server
workloads:
  - kind: Deployment
    name: metrics-server
    labels: {app.kubernetes.io/name: metrics-server}
    replicas: {path: replicas, default: 2, min: 1}
    containers:
      - {name: metrics-server, path: resources, defaults: {requests: {cpu: 100m, memory: 200Mi}}, assumed: true}
      - name: metrics-server-nanny
        path: addonResizer.resources
        defaults: {requests: {cpu: 40m, memory: 25Mi}, limits: {cpu: 40m, memory: 25Mi}}
        assumed: true
        if: addonResizer.enabled
