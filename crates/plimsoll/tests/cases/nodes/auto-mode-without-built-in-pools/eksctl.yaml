apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1}
autoModeConfig: {enabled: true, nodePools: []}
