resources:
  requests:
    cpu: 100m
