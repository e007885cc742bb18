apiVersion: v1
kind: Secret
stringData: {password: hunter2-c}
