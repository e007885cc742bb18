resources: [mail.yaml]
