resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 1Gi}}
proxyResources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 1Gi}}
