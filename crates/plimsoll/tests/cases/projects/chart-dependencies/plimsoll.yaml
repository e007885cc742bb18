apiVersion: plimsoll.dev/v1
kind: Project
metadata: {name: platform}
spec:
  charts: {redis: vendor/redis}
  environments:
    - name: prod
      sources:
        - helm: {chart: wrapper, release: shop}
