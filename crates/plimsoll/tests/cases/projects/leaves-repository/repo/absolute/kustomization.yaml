configMapGenerator: [{name: c, files: [/outside.yaml]}]
