resources: {requests: {cpu: 200m}}
