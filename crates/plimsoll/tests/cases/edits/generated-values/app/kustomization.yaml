namespace: shop
resources: [web.yaml]
configurations: [names.yaml]
configMapGenerator: [{name: web, files: [values.yaml]}]
