replicas: 1
image: {name: app}
