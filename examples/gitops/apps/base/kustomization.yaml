namespace: shop
resources: [cart.yaml, search.yaml]
