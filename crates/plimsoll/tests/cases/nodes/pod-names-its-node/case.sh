# A pool's nodes have names that no file tells, so a pod that asks for one may well run.
pod() { # CPU PLACEMENT
  echo "{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {$2, containers: [{name: db, resources: {requests: {cpu: $1}}}]}}"
}
pool() { # LABELS
  echo "{apiVersion: plimsoll.dev/v1, kind: ClusterCapacity, metadata: {name: a},
    spec: {pools: [{name: all, machine: {cpu: 4, memory: 16Gi}, size: 1, labels: {$1}}]}}" >pool.yaml
}
terms='nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [nas]}]}]'
pool ''
for placement in 'nodeName: nas' 'nodeSelector: {kubernetes.io/hostname: nas}' \
  "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {$terms}}}"; do
  pod 1 "$placement" | ask fit - -r pool.yaml | holds '.fits == null and (.reason | contains("asks for a node by name"))'
done

# No name would help these.
pod 8 'nodeName: nas' | ask fit - -r pool.yaml | holds '.fits == false'
pod 1 'nodeSelector: {kubernetes.io/hostname: nas, disk: ssd}' | ask fit - -r pool.yaml | holds '.fits == false'

pool 'kubernetes.io/hostname: nas'
pod 1 'nodeName: nas' | ask fit - -r pool.yaml | holds '.fits == true'
pod 1 'nodeName: other' | ask fit - -r pool.yaml | holds '.fits == false'

# The same goes for a zone, where a pool names none.
zone='nodeSelector: {topology.kubernetes.io/zone: us-east-1a}'
pod 1 "$zone" | ask fit - --machine m7i.xlarge | holds '.fits == null and (.reason | contains("zones of pool default"))'
pod 8 "$zone" | ask fit - --machine m7i.xlarge | holds '.fits == false'
pool 'topology.kubernetes.io/zone: us-east-1b'
pod 1 "$zone" | ask fit - -r pool.yaml | holds '.fits == false'
