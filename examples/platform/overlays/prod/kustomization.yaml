namespace: shop
namePrefix: prod-
resources: [../../base]
replicas: [{name: web, count: 12}]
