resources: [../../outside.yaml]
