apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
  namespace: shop
spec:
  schedule: "30 2 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: invoices
              image: example.com/shop/invoices:3.0.2
