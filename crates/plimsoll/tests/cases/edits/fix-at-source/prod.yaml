resources:
  limits:
    cpu: 0
