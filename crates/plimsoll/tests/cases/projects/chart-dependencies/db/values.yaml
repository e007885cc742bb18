cpu: 100m
