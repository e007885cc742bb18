# Istio's default proxy sizes. `istioctl kube-inject` shows those of your own installation.
apiVersion: plimsoll.dev/v1
kind: Injection
metadata:
  name: istio
spec:
  match:
    namespaceSelector: {matchLabels: {istio-injection: enabled}}
  exclude:
    - selector: {matchLabels: {sidecar.istio.io/inject: "false"}}
  initContainers:
    - name: istio-init
      resources: &proxy
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "2", memory: 1Gi}
    - name: istio-proxy
      restartPolicy: Always
      resources: *proxy
