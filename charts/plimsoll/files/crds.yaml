---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustersizerules.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: ClusterSizeRule
    plural: clustersizerules
    singular: clustersizerule
    categories:
    - plimsoll
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Pods
      type: integer
      jsonPath: .status.pods.matched
    - name: Outdated
      type: integer
      jsonPath: .status.pods.outdated
    - name: Need restart
      type: integer
      jsonPath: .status.pods.needRestart
    - name: Would change
      type: integer
      jsonPath: .status.pods.wouldChange
      priority: 1
    - name: Priority
      type: integer
      jsonPath: .spec.priority
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Sizes pods in any namespace.
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              priority:
                type: integer
                description: >-
                  Among rules of one kind the higher priority wins, then the later name, then the
                  later entry.
              mode:
                type: string
                description: |-
                  `Enforce` (the default) applies the rule. With `Audit`, `plan` and the rule's status report it and nothing applies it.
                  With `Require`, `check` fails wherever it would change something, `render` makes the change, and the operator only warns.
                default: Enforce
              match:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  namespaces:
                    type: array
                    items:
                      type: string
                      description: A name in which `*` stands for any run of characters.
                    description: Namespace names, with `*` wildcards. ClusterSizeRule only.
                  namespaceSelector:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
                              type: array
                              items:
                                type: string
                    description: A selector for the namespace's labels. ClusterSizeRule only.
                  selector:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
                              type: array
                              items:
                                type: string
                    description: A selector for the pod's labels.
                  workloads:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        apiGroup:
                          type: string
                          description: Such as `apps`. The core group is `""`.
                        kind:
                          type: string
                          description: Such as `Deployment`.
                        name:
                          type: string
                          description: With `*` wildcards.
                    description: The pod itself, or any controller above it. One entry must hold.
                description: Which pods. Every key is optional, and all that are given must hold.
              exclude:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    namespaces:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Namespace names, with `*` wildcards. ClusterSizeRule only.
                    namespaceSelector:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                type: array
                                items:
                                  type: string
                      description: A selector for the namespace's labels. ClusterSizeRule only.
                    selector:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                type: array
                                items:
                                  type: string
                      description: A selector for the pod's labels.
                    workloads:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          apiGroup:
                            type: string
                            description: Such as `apps`. The core group is `""`.
                          kind:
                            type: string
                            description: Such as `Deployment`.
                          name:
                            type: string
                            description: With `*` wildcards.
                      description: The pod itself, or any controller above it. One entry must hold.
                description: Pods to leave out. Each entry has the shape of `match`, and any entry excludes.
              profile:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  kind:
                    type: string
                    description: "`SizeProfile` (the default), or `SGInstanceProfile` for one in the pod's namespace."
                  name:
                    type: string
                description: A size for the whole pod. It ranks just below `set`.
              containers:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    names:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Container names, with `*` wildcards.
                    images:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Images as the pod writes them, with `*` wildcards.
                    types:
                      type: array
                      items:
                        type: string
                      description: "Any of `app`, `init` and `sidecar`. A sidecar is an init container with `restartPolicy: Always`."
                    set:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: >-
                        Values that replace what is there. `none` removes a value, and so does a limit
                        of 0.
                    default:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Values for where there are none.
                    min:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Lower bounds on values that exist. A request's bound also lifts the limit.
                    max:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Upper bounds on values that exist. A limit's bound also caps the request.
                description: What to do to which containers.
              zeroLimits:
                type: string
                description: >-
                  With `Remove`, a limit of 0 in a matched workload means no limit. The default
                  is `Keep`.
              existingPods:
                type: string
                description: "`Leave` (the default), or `Resize` for the operator to resize running pods in place where Kubernetes can."
            description: Sizes the containers of the pods that it matches.
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              observedGeneration:
                type: integer
                description: The `metadata.generation` that this status describes.
              conditions:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                      description: "`True` or `False`."
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    lastTransitionTime:
                      type: string
                      description: When `status` last changed.
                description: |-
                  `Ready`; `Stalled` while the object is invalid; `NamespaceExcluded` if it names a namespace that the operator leaves alone;
                  `Degraded` while some pods wait for a kind that cannot be listed.
              pods:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  matched:
                    type: integer
                    description: All of them.
                  outdated:
                    type: integer
                    description: "Those that lack the rule's sizes: they are older than the rule, or were created while the webhook was down."
                  needRestart:
                    type: integer
                    description: The outdated ones that Kubernetes cannot resize in place.
                  resizePending:
                    type: integer
                    description: Those that were resized and wait for room on their node.
                  putBack:
                    type: integer
                    description: Those that keep a value because the rule's would get them refused.
                  wouldChange:
                    type: integer
                    description: In Audit or Require mode, those that the rule would change.
                description: The pods that the rule matches and that have not ended.
            description: What the operator has made of the object.
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizerules.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: SizeRule
    plural: sizerules
    singular: sizerule
    categories:
    - plimsoll
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Pods
      type: integer
      jsonPath: .status.pods.matched
    - name: Outdated
      type: integer
      jsonPath: .status.pods.outdated
    - name: Need restart
      type: integer
      jsonPath: .status.pods.needRestart
    - name: Would change
      type: integer
      jsonPath: .status.pods.wouldChange
      priority: 1
    - name: Priority
      type: integer
      jsonPath: .spec.priority
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Sizes pods in its own namespace.
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              priority:
                type: integer
                description: >-
                  Among rules of one kind the higher priority wins, then the later name, then the
                  later entry.
              mode:
                type: string
                description: |-
                  `Enforce` (the default) applies the rule. With `Audit`, `plan` and the rule's status report it and nothing applies it.
                  With `Require`, `check` fails wherever it would change something, `render` makes the change, and the operator only warns.
                default: Enforce
              match:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  namespaces:
                    type: array
                    items:
                      type: string
                      description: A name in which `*` stands for any run of characters.
                    description: Namespace names, with `*` wildcards. ClusterSizeRule only.
                  namespaceSelector:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
                              type: array
                              items:
                                type: string
                    description: A selector for the namespace's labels. ClusterSizeRule only.
                  selector:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
                              type: array
                              items:
                                type: string
                    description: A selector for the pod's labels.
                  workloads:
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        apiGroup:
                          type: string
                          description: Such as `apps`. The core group is `""`.
                        kind:
                          type: string
                          description: Such as `Deployment`.
                        name:
                          type: string
                          description: With `*` wildcards.
                    description: The pod itself, or any controller above it. One entry must hold.
                description: Which pods. Every key is optional, and all that are given must hold.
              exclude:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    namespaces:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Namespace names, with `*` wildcards. ClusterSizeRule only.
                    namespaceSelector:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                type: array
                                items:
                                  type: string
                      description: A selector for the namespace's labels. ClusterSizeRule only.
                    selector:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                type: array
                                items:
                                  type: string
                      description: A selector for the pod's labels.
                    workloads:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          apiGroup:
                            type: string
                            description: Such as `apps`. The core group is `""`.
                          kind:
                            type: string
                            description: Such as `Deployment`.
                          name:
                            type: string
                            description: With `*` wildcards.
                      description: The pod itself, or any controller above it. One entry must hold.
                description: Pods to leave out. Each entry has the shape of `match`, and any entry excludes.
              profile:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  kind:
                    type: string
                    description: "`SizeProfile` (the default), or `SGInstanceProfile` for one in the pod's namespace."
                  name:
                    type: string
                description: A size for the whole pod. It ranks just below `set`.
              containers:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    names:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Container names, with `*` wildcards.
                    images:
                      type: array
                      items:
                        type: string
                        description: A name in which `*` stands for any run of characters.
                      description: Images as the pod writes them, with `*` wildcards.
                    types:
                      type: array
                      items:
                        type: string
                      description: "Any of `app`, `init` and `sidecar`. A sidecar is an init container with `restartPolicy: Always`."
                    set:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: >-
                        Values that replace what is there. `none` removes a value, and so does a limit
                        of 0.
                    default:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Values for where there are none.
                    min:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Lower bounds on values that exist. A request's bound also lifts the limit.
                    max:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: A quantity, or `none`.
                          description: Quantities by resource name.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            description: "A quantity, `none`, or {ratio: N} for N times the request."
                          description: Quantities, or multiples of the request, by resource name.
                      description: Upper bounds on values that exist. A limit's bound also caps the request.
                description: What to do to which containers.
              zeroLimits:
                type: string
                description: >-
                  With `Remove`, a limit of 0 in a matched workload means no limit. The default
                  is `Keep`.
              existingPods:
                type: string
                description: "`Leave` (the default), or `Resize` for the operator to resize running pods in place where Kubernetes can."
            description: Sizes the containers of the pods that it matches.
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              observedGeneration:
                type: integer
                description: The `metadata.generation` that this status describes.
              conditions:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                      description: "`True` or `False`."
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    lastTransitionTime:
                      type: string
                      description: When `status` last changed.
                description: |-
                  `Ready`; `Stalled` while the object is invalid; `NamespaceExcluded` if it names a namespace that the operator leaves alone;
                  `Degraded` while some pods wait for a kind that cannot be listed.
              pods:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  matched:
                    type: integer
                    description: All of them.
                  outdated:
                    type: integer
                    description: "Those that lack the rule's sizes: they are older than the rule, or were created while the webhook was down."
                  needRestart:
                    type: integer
                    description: The outdated ones that Kubernetes cannot resize in place.
                  resizePending:
                    type: integer
                    description: Those that were resized and wait for room on their node.
                  putBack:
                    type: integer
                    description: Those that keep a value because the rule's would get them refused.
                  wouldChange:
                    type: integer
                    description: In Audit or Require mode, those that the rule would change.
                description: The pods that the rule matches and that have not ended.
            description: What the operator has made of the object.
            default:
              observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizeprofiles.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: SizeProfile
    plural: sizeprofiles
    singular: sizeprofile
    categories:
    - plimsoll
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: CPU
      type: string
      jsonPath: .spec.requests.cpu
    - name: Memory
      type: string
      jsonPath: .spec.requests.memory
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: A named size for a whole pod.
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              main:
                type: string
                description: >-
                  The main container. By default the one in kubectl's default-container
                  annotation, else the first.
              requests:
                type: object
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                  description: A quantity, or `none`.
                description: What the whole pod requests.
              requestsFor:
                type: string
                description: >-
                  With `Main`, the requests are the main container's, and nothing is subtracted.
                  The default is `Pod`.
              limits:
                type: object
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                  description: A quantity, or `none`.
                description: The main container's limits.
              containers:
                type: object
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: A quantity, `none`, or {share, min, max}.
                      description: Quantities or shares of the profile's requests, by resource name.
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: A quantity, `none`, or {share, min, max}.
                      description: Quantities or shares of the profile's limits, by resource name.
                description: >-
                  The other running containers, native sidecars included, by name or wildcard.
                  Any that are not named keep their sizes.
              initContainers:
                type: object
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: A quantity, `none`, or {share, min, max}.
                      description: Quantities or shares of the profile's requests, by resource name.
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: A quantity, `none`, or {share, min, max}.
                      description: Quantities or shares of the profile's limits, by resource name.
                description: Init containers, by name or wildcard.
              qos:
                type: string
                description: "In place of cpu and memory limits: each container's limits equal its requests."
            description: A named size for a whole pod. The main container gets what the others leave.
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              observedGeneration:
                type: integer
                description: The `metadata.generation` that this status describes.
              conditions:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                      description: "`True` or `False`."
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    lastTransitionTime:
                      type: string
                      description: When `status` last changed.
                description: |-
                  `Ready`; `Stalled` while the object is invalid; `NamespaceExcluded` if it names a namespace that the operator leaves alone;
                  `Degraded` while some pods wait for a kind that cannot be listed.
              pods:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  matched:
                    type: integer
                    description: All of them.
                  outdated:
                    type: integer
                    description: "Those that lack the rule's sizes: they are older than the rule, or were created while the webhook was down."
                  needRestart:
                    type: integer
                    description: The outdated ones that Kubernetes cannot resize in place.
                  resizePending:
                    type: integer
                    description: Those that were resized and wait for room on their node.
                  putBack:
                    type: integer
                    description: Those that keep a value because the rule's would get them refused.
                  wouldChange:
                    type: integer
                    description: In Audit or Require mode, those that the rule would change.
                description: The pods that the rule matches and that have not ended.
            description: What the operator has made of the object.
            default:
              observedGeneration: -1
