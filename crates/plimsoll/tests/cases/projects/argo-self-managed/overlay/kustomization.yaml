resources: [linked]
