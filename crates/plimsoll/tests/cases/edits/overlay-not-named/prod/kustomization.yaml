namePrefix: eu-
resources:
- ../base
