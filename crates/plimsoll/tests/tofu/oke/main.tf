terraform {
  required_providers {
    oci = { source = "oracle/oci" }
  }
}

variable "system_size" { default = 3 }
variable "web_min" { default = 1 }
variable "team" { default = "a" }

module "oke" {
  source = "./oke"
  team   = var.team
  worker_pools = {
    system = { size = var.system_size }
    web    = { size = 2, autoscale = true }
  }
}

resource "oci_containerengine_addon" "autoscaler" {
  addon_name                       = "ClusterAutoscaler"
  cluster_id                       = "demo"
  remove_addon_resources_on_delete = true
  configurations {
    key   = "nodes"
    value = "${var.web_min}:10:${module.oke.ids["web"]}"
  }
}
