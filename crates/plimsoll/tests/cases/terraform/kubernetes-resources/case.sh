# A kubernetes_* resource is a workload, and a fault in it is reported at its line of HCL.
# hashicorp/terraform-provider-kubernetes, kubernetes/resource_kubernetes_deployment_v1.go and schema_container.go.
ask show . | holds '[.workloads[] | [.object.kind, .object.namespace, .object.name, .replicas, .requests.cpu]] == [["Deployment", "shop", "web", 3, "500m"]]'
ask check . | holds 'all(.findings[]; .severity != "error")'
sed -i 's/"1Gi"/"128Mi"/' main.tf
ask check . | holds 'any(.findings[]; .code == "request-above-limit" and .severity == "error" and .line == 24)'
