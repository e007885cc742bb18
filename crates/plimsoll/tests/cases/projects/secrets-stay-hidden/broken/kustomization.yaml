resources: [secret.yaml]
