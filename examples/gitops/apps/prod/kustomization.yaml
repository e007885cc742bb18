resources: [../base]
patches:
  - path: cart.yaml
  - path: search.yaml
