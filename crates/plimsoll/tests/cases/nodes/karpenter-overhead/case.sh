# Karpenter takes 7.5% off a type's memory before the reservations, so it expects 6903Mi of an m6i.large. A pod of 6600Mi
# gets one. Beside a DaemonSet of 500Mi it needs an m6i.xlarge. Source: aws/karpenter-provider-aws,
# pkg/providers/instancetype/types.go.
ask fit karpenter.yaml cache.yaml --region us-east-1 | holds '.fits and .pools[0].machines == {"m6i.large": 1}'
ask fit karpenter.yaml cache.yaml agent.yaml --region us-east-1 | holds '.fits and .pools[0].machines == {"m6i.xlarge": 1}'
