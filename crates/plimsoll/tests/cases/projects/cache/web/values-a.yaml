cpu: 200m
