resource "azurerm_kubernetes_cluster_node_pool" "web" {
  name                 = "web"
  vm_size              = "Standard_D4s_v5"
  auto_scaling_enabled = true
  min_count            = 1
  max_count            = 5
  node_count           = 2
}
