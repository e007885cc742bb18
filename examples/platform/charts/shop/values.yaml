cache:
  resources:
    limits:
      cpu: null  # meant to remove the subchart's limit
