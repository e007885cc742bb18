namespace: shop
resources: [../../base, quota.yaml]
